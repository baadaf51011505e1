"""Macros that are defined outside the body of a page."""

import pytest

from derive.documents import Math, read_document

DEFINITION = r"\newcommand{\f}[1]{#1^2}"
USE = r"$\f{x}$"


def formulas(folder, files):
    (folder / ".git").mkdir()
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    pieces = read_document(folder / next(iter(files))).pieces
    return [piece.source for piece in pieces if isinstance(piece, Math)]


SITES = {
    "front matter": {"a.Rmd": f"---\nheader-includes:\n  - {DEFINITION}\n---\n\n{USE}"},
    "raw block": {"a.qmd": f"```{{=latex}}\n{DEFINITION}\n```\n\n{USE}"},
    "Quarto include": {"a.qmd": "{{< include _m.qmd >}}\n\n" + USE, "_m.qmd": f"$$\n{DEFINITION}\n$$"},
    "Quarto project": {"b/a.qmd": USE, "_quarto.yml": "  include-in-header:\n    - file: m.tex", "m.tex": DEFINITION},
    "rst include": {"a.rst": ".. include:: m.txt\n\n:math:`\\f{x}`", "m.txt": f".. math:: {DEFINITION}"},
    "Sphinx preamble": {"b/a.rst": r":math:`\f{x}`", "conf.py": f"latex_elements = {{'preamble': r'{DEFINITION}'}}"},
    "MathJax in Sphinx": {"a.md": USE, "conf.py": "mathjax3_config = {'tex': {'macros': {'f': ['#1^2', 1]}}}"},
    "TeX root": {"b/a.tex": f"% !TeX root = ../main.tex\n{USE}", "main.tex": r"\input{m} $y$", "m.tex": DEFINITION},
    "subfiles": {"a.tex": r"\documentclass[main]{subfiles}" + USE, "main.tex": DEFINITION + r"\begin{document}$y$"},
    "document command": {"a.tex": r"\NewDocumentCommand{\f}{O{2} m}{#2^#1}" + USE},
}


@pytest.mark.parametrize("files", SITES.values(), ids=SITES)
def test_the_macro_is_found(tmp_path, files):
    assert formulas(tmp_path, files) == ["x^2"]


def test_nothing_is_taken_from_outside_the_project_or_from_a_broken_file(tmp_path):
    (tmp_path / "m.qmd").write_text(DEFINITION)
    (tmp_path / "book").mkdir()
    files = {"a.qmd": "{{< include ../m.qmd >}} {{< include gone.qmd >}}\n\n" + USE, "conf.py": "def ("}
    assert formulas(tmp_path / "book", files) == ["{{< include ../m.qmd >}}", r"\f{x}"]  # the refusal, and the use
