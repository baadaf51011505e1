"""The built-in losses. A name stands for the text of its file here, and for nothing more."""

import re
from difflib import get_close_matches
from functools import cache
from pathlib import Path

from derive.errors import DeriveError


@cache
def texts() -> dict[str, str]:
    """Each built-in's LaTeX by name. Its first line is a comment that describes it."""
    return {path.stem: path.read_text(encoding="utf-8") for path in sorted(Path(__file__).parent.glob("*.tex"))}


def resolve(source: str) -> str:
    """The LaTeX that a built-in name stands for. Anything that looks like a formula is returned as it is."""
    name = source.strip()
    if not re.fullmatch(r"[\w-]+", name):
        return source
    if name not in texts():
        near = "".join(f" Did you mean {match}?" for match in get_close_matches(name.lower(), texts(), n=1))
        raise DeriveError(f"there is no built-in loss named {name}.{near} The built-in ones: {', '.join(texts())}")
    return texts()[name]
