- id: derive-check
  name: derive check
  description: Check the formulas in Markdown, LaTeX, notebooks and reStructuredText
  entry: derive check
  language: python
  files: (?i)\.(md|markdown|qmd|rmd|myst|mdx|tex|ipynb|rst)$
  require_serial: true
