"""The files around a document. Nothing is read from outside its project."""

import os
import re
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from os.path import isfile, realpath
from pathlib import Path

from derive.documents.source import load
from derive.errors import DeriveError


def project_of(document: Path) -> Path:
    """The git checkout that holds the document, or else its own folder."""
    folder = document.parent.resolve()
    return next((above for above in (folder, *folder.parents) if (above / ".git").exists()), folder)


def is_inside(path: Path, project: Path) -> bool:
    return Path(realpath(path)).is_relative_to(project)


def first_file(paths: Iterable[Path], project: Path) -> Path | None:
    return next((path for path in paths if is_inside(path, project) and isfile(path)), None)


def files_under(folder: Path, suffixes: Container[str], recursive: bool = True) -> Iterator[Path]:
    """Yield the files with these suffixes, except hidden ones, installed packages and symbolic links."""
    for parent, folders, names in os.walk(folder):
        wanted = (name for name in folders if not re.fullmatch(r"\..*|node_modules|site-packages", name))
        folders[:] = sorted(wanted) if recursive else []
        files = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        yield from (
            file for file in files if file.suffix.lower() in suffixes and file.is_file() and not file.is_symlink()
        )


def content(path: Path | None) -> str:
    """The text of a file that the user did not ask for. It is empty if the file cannot be read."""
    with suppress(DeriveError):
        return load(path) if path else ""
    return ""
