"""Find and open the files that a document includes, within its project and within limits."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from os.path import normpath
from pathlib import Path

from derive.documents.pieces import Math, Piece
from derive.documents.project import first_file, is_inside, project_of
from derive.documents.source import MAX_CHARACTERS, Source, load
from derive.errors import DeriveError, LimitError

MAX_INPUT_DEPTH = 30
MAX_INPUTS = 2_000


class Inputs:
    """The files that one document includes. Without a `path` it has no project, and includes nothing.

    `named` maps the resolved paths of files that may be included to the names by which the user asked for them.
    """

    def __init__(self, path: Path | None, named: Mapping[Path, str] | None = None) -> None:
        self.named = named or {}
        self.read: set[Path] = set()
        self._open = [path] if path else []
        self._requests = self._characters = 0

    def count(self) -> None:
        """Count a request for a file."""
        self._requests += 1
        if self._requests > MAX_INPUTS:
            raise LimitError(f"more than the limit of {MAX_INPUTS:,} files")

    def find(self, *names: str, innermost_first: bool = False) -> Path | None:
        """Look beside the document, beside the files being read, and at the top of the project."""
        if not self._open:
            return None
        project, inner = project_of(self._open[0]), [path.parent for path in reversed(self._open)]
        folders = *([] if innermost_first else inner[-1:]), *inner, project
        paths = [folder / name for name in names for folder in folders]
        found = first_file(paths, project)
        if not found and not is_inside(paths[0], project):
            raise DeriveError(f"{names[-1]} is outside the document's project folder")
        return found

    @contextmanager
    def opened(self, path: Path) -> Iterator[Source]:
        if any(path.samefile(other) for other in self._open):
            raise LimitError(f"{path.name} draws itself in")
        if len(self._open) > MAX_INPUT_DEPTH:
            raise LimitError(f"files are nested past the limit of {MAX_INPUT_DEPTH}")
        if self._characters > MAX_CHARACTERS:
            raise LimitError(f"the files together are longer than the limit of {MAX_CHARACTERS:,} characters")
        source = Source(load(path), self.named.get(path.resolve(), normpath(path)))
        self._characters += len(source.text)
        self.read.add(path.resolve())
        self._open.append(path)
        try:
            yield source
        finally:
            self._open.pop()

    def page(
        self, name: str, read: Callable[[Source], Iterator[Piece]], source: Source, start: int, end: int
    ) -> Iterator[Piece]:
        """Read a page that `source[start:end]` includes in Markdown or reStructuredText, if there is such a file."""
        try:
            self.count()
            if path := self.find(name.lstrip("/"), innermost_first=True):
                with self.opened(path) as page:
                    yield from read(page)
        except DeriveError as error:
            yield Math.refused(source, start, end, str(error))
