"""Pieces of Python source. What comes from the user's text goes into docstrings only, escaped."""

import ast
import inspect
import textwrap
from collections.abc import Callable, Iterable, Sequence
from typing import Any

WIDTH = 100


def spaced(code: str) -> str:
    """Return an expression with the customary spaces, and no brackets that it does not need."""
    return ast.unparse(ast.parse(code, mode="eval")).replace("'", '"')


def docstring(paragraphs: Iterable[str]) -> str:
    """Return an escaped docstring of the paragraphs, with each of their lines wrapped separately."""
    blocks = [
        "\n".join(textwrap.fill(line, WIDTH - 7, subsequent_indent="    ") for line in paragraph.splitlines())
        for paragraph in paragraphs
        if paragraph
    ]
    printable = "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in "\n\n".join(blocks))
    escaped = printable.replace("\\", "\\\\").replace('"', '\\"')
    return f'"""{escaped}\n"""' if "\n" in escaped else f'"""{escaped}"""'


def function(name: str, arguments: Iterable[str], body: Sequence[str]) -> str:
    return f"def {name}({', '.join(arguments)}):\n" + textwrap.indent("\n".join(body), "    ")


def bracketed(opening: str, items: Sequence[str], closing: str) -> str:
    """Return the items in brackets: on one line if that fits, and else one to a line."""
    line = f"{opening}{', '.join(items)}{closing}"
    return line if len(line) <= WIDTH - 4 else "\n".join([opening, *(f"    {item}," for item in items), closing])


def copied(original: Callable[..., Any]) -> str:
    """Return the source of a function whose signature is on one line, without its annotations."""
    _, _, body = inspect.getsource(original).partition("\n")
    parameters = inspect.signature(original).parameters.values()
    plain = inspect.Signature([parameter.replace(annotation=parameter.empty) for parameter in parameters])
    return f"def {original.__name__}{plain}:\n{body.rstrip()}"


def names_in(code: str) -> set[str]:
    """Return the names that the code reads."""
    nodes = ast.walk(ast.parse(code))
    return {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
