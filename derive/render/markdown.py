"""An outline as Markdown.

GitHub applies Markdown's escapes and emphasis inside plain dollars, so formulas go in its `math` fences and $`...`$.
Jupyter knows only plain dollars, and leaves their content alone.
"""

import re
from collections.abc import Iterable

from derive.latex.printer.boxes import Box
from derive.render.aligned import Page
from derive.render.outline import Display, Heading, Item, Paragraph

_ROOM = 54  # em: about the width of a page on GitHub


def markdown(items: Iterable[Item], jupyter: bool = False) -> str:
    return "\n\n".join(_item(item, jupyter) for item in items) + "\n"


def _item(item: Item, jupyter: bool) -> str:
    match item:
        case Heading(title):
            return f"## {_escaped(title)}"
        case Paragraph(parts):
            return "".join(_escaped(part) if isinstance(part, str) else _inline(part, jupyter) for part in parts)
        case Display():
            return ("$$\n{}\n$$" if jupyter else "```math\n{}\n```").format(_formula(item))


def _formula(display: Display) -> str:
    page = Page(_ROOM, _within_formula)
    return page.one_line(display) or f"\\begin{{aligned}}\n{page.aligned(display)}\n\\end{{aligned}}"


def _inline(box: Box, jupyter: bool) -> str:
    fragile = re.search(r"[_*<>&\[]|\\[^A-Za-z]", box.latex)
    return f"$`{box.latex}`$" if fragile and not jupyter else f"${box.latex}$"


def _escaped(prose: str) -> str:
    return re.sub(r"[\\`*_\[\]<>$#|~&]", r"\\\g<0>", " ".join(prose.split("\n")))


def _within_formula(prose: str) -> str:
    return re.sub(r"[_$#%&{}]", r"\\\g<0>", re.sub(r"[\\`^~\n]", " ", prose))
