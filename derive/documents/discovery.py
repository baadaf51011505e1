"""Choose the reader for a file, and find the documents in folders."""

import os
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import groupby
from pathlib import Path

from derive.documents.chapters import Project, named_main
from derive.documents.inputs import Inputs
from derive.documents.latex_reader import LatexReader
from derive.documents.markdown_reader import read_markdown
from derive.documents.notebook_reader import read_notebook
from derive.documents.pieces import Document, Heading, Math, Piece, Prose
from derive.documents.project import content, files_under, project_of
from derive.documents.running_text import Scanner
from derive.documents.site import site_macros
from derive.documents.source import Source, load
from derive.documents.tex.macros import Macros
from derive.errors import DeriveError

KINDS = {
    **dict.fromkeys([".md", ".markdown", ".qmd", ".rmd", ".myst", ".mdx"], "markdown"),
    ".tex": "latex",
    ".ipynb": "notebook",
    ".rst": "rst",
    ".txt": "text",
}


def read_document(path: str | os.PathLike[str]) -> Document:
    """Read a file as the kind that its suffix names, or else as plain text."""
    path = Path(path)
    return _read(load(path), _kind(path), str(path), path)


def read_text(text: str, kind: str = "markdown", name: str = "<text>") -> Document:
    """Read a string as "markdown", "latex", "notebook", "rst" or "text". It cannot include other files."""
    return _read(text, kind, name, None)


def read_formula(latex: str, name: str = "<formula>") -> Document:
    """Read LaTeX as one display. It may come with its delimiters."""
    if re.match(r"\s*(\$|\\[(\[])", latex):
        pieces = read_text(latex, "text", name).pieces
        return Document(name, tuple(replace(each, display=True) if isinstance(each, Math) else each for each in pieces))
    source = Source(latex, name)
    return Document(name, tuple(Macros().formula(source, source.text, 0, display=True)))


def read_documents(paths: Iterable[str | os.PathLike[str]]) -> list[Document]:
    """Read the files named and the documents under the folders named, except those that another one includes.

    A chapter whose main file is not among them is read in its place in that file.
    """
    documents: dict[Path, Document] = {}
    for path in map(Path, paths):
        if path.is_dir():
            documents |= {_real(file): _read_or_refuse(file) for file in files_under(path, KINDS)}
        else:
            documents[_real(path)] = read_document(path)
    for name, document in sorted(documents.items(), key=lambda item: -len(item[1].includes)):
        for included in document.includes if name in documents else ():
            documents.pop(included, None)
    return list(_with_main_files(documents))


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _with_main_files(documents: dict[Path, Document]) -> Iterator[Document]:
    named = {path: document.name for path, document in documents.items()}
    project, read_main = cache(Project), cache(lambda main: _read_main(main, named))
    placed: set[Path] = set()
    for path, document in documents.items():
        if path in placed:
            continue
        mains = map(read_main, project(project_of(path)).mains(path))
        if whole := next((main for main in mains if path in main.includes), None):
            own = (whole.includes & named.keys()) - placed
            placed |= own
            files = own.union(*(documents[chapter].includes for chapter in own))
            document = _narrowed(whole, files)
        yield document


def _read_main(main: Path, named: dict[Path, str]) -> Document:
    path = Path(os.path.relpath(main)) if main.is_relative_to(project_of(Path("."))) else main
    with suppress(DeriveError):
        return _read(load(path), _kind(path), str(path), path, named)
    return Document(str(path), ())


def _kind(path: Path) -> str:
    return KINDS.get(path.suffix.lower(), "text")


def _narrowed(whole: Document, files: frozenset[Path]) -> Document:
    """Restrict a document's report to these files, and cut it at the first heading after their last formula."""
    formulas = {place: piece.origin.file for place, piece in enumerate(whole.pieces) if isinstance(piece, Math)}
    only = frozenset(name for name in set(formulas.values()) if _real(Path(name)) in files)
    last = max((place for place, name in formulas.items() if name in only), default=0)
    end = next((place for place, piece in enumerate(whole.pieces) if place > last and isinstance(piece, Heading)), None)
    return replace(whole, pieces=whole.pieces[:end], only=only)


def _read_or_refuse(path: Path) -> Document:
    """Read a file of a folder. An error becomes an unreadable formula, so that the other files are still checked."""
    try:
        return read_document(path)
    except DeriveError as error:
        return Document(str(path), (Math.refused(Source(" ", str(path)), 0, 1, str(error)),))


def _read(text: str, kind: str, name: str, path: Path | None, named: dict[Path, str] | None = None) -> Document:
    inputs = Inputs(path, named)
    return Document(name, _joined(_pieces(text, kind, name, path, inputs)), frozenset(inputs.read))


def _pieces(text: str, kind: str, name: str, path: Path | None, inputs: Inputs) -> Iterator[Piece]:
    match kind:
        case "markdown":
            return read_markdown(Source(text, name), site_macros(text, path), inputs)
        case "text":
            source = Source(text, name)
            return Scanner(source, Macros()).span(0, len(source.text))
        case "notebook":
            return read_notebook(text, name, site_macros("", path), inputs)
        case "rst":
            from derive.documents.rst_reader import read_rst  # docutils is slow to import

            return read_rst(Source(text, name), site_macros(text, path), inputs)
        case "latex":
            return LatexReader(_preamble_macros(text, path), inputs).read(Source(text, name))
    raise DeriveError(f"unknown kind of document {kind!r}; choose from {', '.join(sorted(set(KINDS.values())))}")


def _preamble_macros(text: str, path: Path | None) -> Macros:
    """Return the macros that a LaTeX file starts with: those in the preamble of the main file that it names, if any."""
    macros = Macros(is_latex=True)
    if path and (main := named_main(path, text)):
        with suppress(DeriveError):
            preamble = Source(content(main).partition(r"\begin{document}")[0], str(main))
            deque(LatexReader(macros, Inputs(main)).read(preamble), maxlen=0)
    return macros


def _joined(pieces: Iterable[Piece]) -> tuple[Piece, ...]:
    """Merge neighbouring prose, with one blank line between paragraphs."""
    joined: list[Piece] = []
    for is_prose, run in groupby(pieces, key=lambda piece: isinstance(piece, Prose)):
        if not is_prose:
            joined += run
        elif text := "".join(piece.text for piece in run if isinstance(piece, Prose)):
            joined.append(Prose(re.sub(r"\n(?:[ \t]*+\n)+", "\n\n", text)))
    return tuple(joined)
