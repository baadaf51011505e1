"""An outline as LaTeX, for pdflatex with its base packages alone. No line is wider than the page."""

import re
import unicodedata
from collections.abc import Iterable

from derive.render.aligned import Page
from derive.render.outline import Display, Heading, Item, Paragraph

_PREAMBLE = r"""\documentclass{article}
\usepackage[a4paper, margin=2.4cm]{geometry}
\usepackage{amsmath, amssymb, graphicx}
\setcounter{MaxMatrixCols}{200}
\allowdisplaybreaks
\raggedright
\setlength{\parskip}{0.5em}
"""


def document(body: str) -> str:
    return f"{_PREAMBLE}\\begin{{document}}\n\n{body}\n\\end{{document}}\n"


def latex(items: Iterable[Item]) -> str:
    """The body of a document."""
    return "".join(map(_item, items)).lstrip()


def _item(item: Item) -> str:
    match item:
        case Heading(title):
            return f"\n\\section*{{{escaped(title)}}}\n"
        case Paragraph(parts):
            return "\n" + "".join(escaped(p) if isinstance(p, str) else f"${p.latex}$" for p in parts) + "\n"
        case Display() if line := _PAGE.one_line(item):
            return f"\\[\n{line}\n\\]\n"
    return f"\\begin{{align*}}\n{_PAGE.aligned(item)}\n\\end{{align*}}\n"


def escaped(prose: str) -> str:
    """Escape text so that LaTeX prints it literally."""
    from pylatexenc.latexencode import unicode_to_latex

    def spelled(character: re.Match[str]) -> str:
        kind, plain = unicodedata.decomposition(character[0]), unicodedata.normalize("NFKC", character[0])
        if kind.startswith(("<sub>", "<super>")):
            return rf"\text{'sub' if kind.startswith('<sub>') else 'super'}script{{{escaped(plain)}}}"
        return str(unicode_to_latex(character[0], unknown_char_policy="replace", unknown_char_warning=False))

    return re.sub(r"[^A-Za-z0-9 .,;:!?()'/+=-]", spelled, prose)


# The preamble's lines are 46 em wide.
_PAGE = Page(45, escaped, shrink=r"\resizebox{{{room:.1f}em}}{{!}}{{$\displaystyle {latex}$}}", tie=r"\\*")
