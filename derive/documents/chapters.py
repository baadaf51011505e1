"""Find the main files that may include a chapter."""

import os
import re
from collections.abc import Container, Iterator
from functools import cached_property
from pathlib import Path

from derive.documents.project import content, files_under, first_file, project_of

_ROOT = re.compile(r"(?:% ?! ?TeX root ?=|\\documentclass\[(?=[^]\n]*\]\{subfiles))(?P<name>[^]\n]+)", re.IGNORECASE)
_PAGES = {".md", ".markdown", ".qmd", ".rmd", ".myst", ".rst"}
_INCLUDE = re.compile(r"(?:\{\{< *include|\.\. include::|\{include\}|\bchild *=).*")
_SUBFILE = re.compile(r"\\documentclass\[[^]\n]*\]\{subfiles")
_BODY = re.compile(r"^[^%\n]*\\begin\s*\{document\}", re.MULTILINE)


def named_main(chapter: Path, text: str) -> Path | None:
    """The file that a `% !TeX root` comment or the option of the subfiles class names."""
    if not (root := _ROOT.search(text)):
        return None
    name, project = root["name"].strip(), project_of(chapter)
    return first_file(
        (folder / file for file in (name + ".tex", name) for folder in (chapter.parent, project)), project
    )


class Project:
    """The files of a project, read when they are first needed."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def _files(self, suffixes: Container[str]) -> Iterator[Path]:
        """Yield the project's files. Outside a checkout skip subfolders, whose files can include nothing from above."""
        return files_under(self._folder, suffixes, recursive=(self._folder / ".git").exists())

    @cached_property
    def _latex(self) -> dict[Path, str]:
        return {path: content(path) for path in self._files({".tex"})}

    @cached_property
    def _page_includes(self) -> dict[Path, str]:
        found = {path: "\n".join(_INCLUDE.findall(content(path))) for path in self._files(_PAGES)}
        return {path: lines for path, lines in found.items() if lines}

    def mains(self, chapter: Path) -> Iterator[Path]:
        """Yield the files that may include a chapter, likeliest first. Only reading one shows whether it does."""
        if chapter.suffix.lower() in _PAGES:
            yield from reversed(_leading_to(chapter, self._page_includes, ()))
        elif chapter.suffix.lower() == ".tex":
            text = content(chapter)
            if named := named_main(chapter, text):
                yield named.resolve()
            if named or not _BODY.search(text):
                whole = {
                    path for path, other in self._latex.items() if _BODY.search(other) and not _SUBFILE.search(other)
                }
                found = _leading_to(chapter, self._latex, whole)
                mains = (path for path in found if path in whole or r"\documentclass" in self._latex[path])
                yield from sorted(mains, key=lambda path: (path not in whole, _distance(path, chapter)))


def _leading_to(chapter: Path, texts: dict[Path, str], whole: Container[Path]) -> list[Path]:
    """The files that mention a chapter's name, then those that mention theirs, and so on up to whole documents."""
    reached = [chapter]
    for path in reached:
        if path not in whole:
            mention = re.compile(rf"(?<![\w-]){re.escape(path.stem)}(?![\w-])")
            reached += [other for other, text in texts.items() if other not in reached and mention.search(text)]
    return reached[1:]


def _distance(main: Path, chapter: Path) -> int:
    return len(Path(os.path.relpath(chapter, main.parent)).parts)
