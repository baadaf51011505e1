"""Macros that a book or a site defines outside the page, for Quarto, R Markdown, MyST, Jupyter Book and Sphinx.

A file that cannot be found or read is passed over: a formula that needs it is then reported for its unknown command.
"""

import ast
import re
import warnings
from collections.abc import Iterator
from pathlib import Path

from derive.documents.metadata import learn_from_metadata
from derive.documents.project import content, first_file, project_of
from derive.documents.tex.macros import Macros
from derive.documents.tex.meanings import template

MAX_INCLUDES = 50

_SETTINGS = ("_quarto.yml", "_output.yml", "_config.yml", "myst.yml", "index.Rmd")
_INCLUDE = re.compile(
    r"(?:in[-_]header|before[-_]body):"
    r"""[\s\["'-]*+(?:file: *)?(?P<name>[\w./-]+\.\w+)"""
)


def site_macros(text: str, path: Path | None) -> Macros:
    """The macros that are in force at the top of a page."""
    macros = Macros()
    if path is None:
        return macros
    project = project_of(path)
    folder = path.parent.resolve()
    folders = [above for above in (folder, *folder.parents) if above.is_relative_to(project)]
    nearest = (first_file((each / name for each in folders), project) for name in _SETTINGS)
    settings = {file: content(file) for file in nearest if file and not file.samefile(path)}
    for owner, written in [*settings.items(), (path, text)]:
        for name in list(dict.fromkeys(_INCLUDE.findall(written)))[:MAX_INCLUDES]:
            macros.learn(content(first_file([owner.parent / name, project / name.lstrip("/")], project)))
        if owner.suffix == ".yml":
            learn_from_metadata(macros, written)
        elif owner != path:  # the first chapter of a bookdown book
            macros.learn(written)
    _learn_from_sphinx(macros, content(first_file((each / "conf.py" for each in folders), project)))
    return macros


def _learn_from_sphinx(macros: Macros, configuration: str) -> None:
    """Read macros from conf.py, which is parsed and never run: preambles in its strings, MathJax's in its dicts."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about the backslashes in its strings
            tree = ast.parse(configuration)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return
    for key, value in _entries(tree):
        if key.lower() == "macros":
            macros.define({"\\" + name.lstrip("\\"): template(body) for name, body in _bodies(value)})
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and "\\" in node.value:
            macros.learn(node.value)


def _entries(tree: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    for node in ast.walk(tree):
        for key, value in zip(node.keys, node.values, strict=True) if isinstance(node, ast.Dict) else ():
            if isinstance(key, ast.Constant) and isinstance(key.value, str):
                yield key.value, value


def _bodies(macros: ast.expr) -> Iterator[tuple[str, str]]:
    """Yield each macro's name and body. The value is the body, or a list of the body and the number of arguments."""
    for name, value in _entries(macros):
        match value:
            case ast.Constant(str(body)) | ast.List([ast.Constant(str(body)), ast.Constant(int())]):
                yield name, body
