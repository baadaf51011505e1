"""Tell code from text in the directives of MyST and reStructuredText, and in the chunks of Quarto and R Markdown.

A directive holds text unless it is known to hold code, so that no formula is lost in one that is not known.
"""

import re

_CODE = re.compile(
    r"code\S*|\S*(?:-code|cell|repl)|sourcecode|literalinclude|raw|include|doctest|test(?:code|output|setup|cleanup)"
    r"|i?python3?|pyodide|plot|jupyter\S*|nb(?:input|output)|program-output|command-output|toctree|bibliography"
    r"|tikz|graphviz|(?:di)?graph|dot|mermaid|(?:plant)?uml|d2|meta|index|comment"
    r"|r|webr\S*|rcpp|rscript|julia|stan|sql|ojs|js|node|css|s[ac]ss|[bz]a?sh|sh|powershell|c|cc|cpp|fortran\d*|go|perl"
    r"|ruby|scala|haskell|octave|matlab|sas|stata|awk|sed|cat|embed|verbatim|markdown|html|json|yaml|text",
    re.IGNORECASE,
)


def is_code(directive: str) -> bool:
    return _CODE.fullmatch(directive) is not None
