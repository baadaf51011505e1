"""Read a LaTeX document, with the files that it includes from its own project.

Macros are expanded before formulas are looked for, since they may hide the delimiters.
"""

import re
from collections import deque
from collections.abc import Iterator
from os.path import join
from pathlib import Path

from derive.documents.delimiters import ESCAPE, OPENING, enclosed
from derive.documents.inputs import Inputs
from derive.documents.pieces import Heading, Hint, Math, Piece, Prose, hints_in, in_heading
from derive.documents.source import MASK, Source, mask
from derive.documents.tex.expansion import Expansion
from derive.documents.tex.macros import Macros
from derive.documents.tex.meanings import template
from derive.documents.tex.tex_tokens import HINT, Token, Tokens
from derive.errors import DeriveError, LimitError

_PACKAGES = {r"\usepackage": ".sty", r"\RequirePackage": ".sty", r"\documentclass": ".cls", r"\LoadClass": ".cls"}
_IMPORTS = {r"\import", r"\subimport", r"\inputfrom", r"\subinputfrom", r"\includefrom", r"\subincludefrom"}
_INPUTS = {r"\input", r"\include", r"\subfile", r"\subfileinclude", r"\InputIfFileExists", r"\includeonly", *_IMPORTS}
_ENDINGS = {r"\endinput", r"\end{document}"}
_STOPS = {*_PACKAGES, *_INPUTS, *_ENDINGS}
_LEVELS = {"chapter": 1, "section": 2, "subsection": 3, "subsubsection": 4}
_UNREAD = re.compile(
    r"(?P<escape>\\[\\%])"
    r"|^[ \t]*+%+(?P<line>.*)\n?|%+(?P<comment>.*)"  # a whole line of comment leaves no blank line behind
    r"|\\begin\{(?P<code>[BL]?[vV]erbatim\*?|lstlisting|minted|comment|alltt|filecontents\*?)\}"
    r"(?s:.*?)(?:\\end\{(?P=code)\}|\Z)"
    r"|\\(?:[vV]erb\*?|lstinline(?:\[[^]\n]*\])?|mintinline\{\w+\})"
    r"(?:(?P<mark>[^A-Za-z\s{\[]).{0,300}?(?P=mark)|\{[^{}\n]*\})|\\(?:url|href)\{[^{}\n]*\}",
    re.MULTILINE,
)
_BRACED = r"\{(?P<title>(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*+\})*+)\}"
_LANDMARK = re.compile(rf"{ESCAPE}|{OPENING}|\\(?P<level>{'|'.join(_LEVELS)})\*?(?:\[[^\[\]]*\])?\s?{_BRACED}")
_BREAK = re.compile(r"\\(?:begin|end)\{[\w*]+\}|\\(?:item|par|paragraph)\b")
_MARKUP = re.compile(r"\\(?:label|\w*ref|cite\w*)\*?(?:\[[^\[\]]*\])?\{[^{}]*\}|\\[A-Za-z@]+|\\.|[{}]")


class LatexReader:
    def __init__(self, macros: Macros, inputs: Inputs) -> None:
        self._macros, self._inputs = macros, inputs
        self._class_options = self._options = ""  # of the document, and of the package being read
        self._selected: list[Path | None] | None = None  # by \includeonly

    def read(self, source: Source, start: int = 0, end: int | None = None, is_package: bool = False) -> Iterator[Piece]:
        hints: dict[int, Hint] = {}

        def hide(match: re.Match[str]) -> str:
            for hint in hints_in(match["line"] or match["comment"] or "", source.position(start + match.start())):
                hints[start + match.start()] = hint
                return HINT.ljust(len(match[0]), MASK)
            return match["escape"] or mask(match)

        tokens = Tokens(_UNREAD.sub(hide, source.text[start:end]), start)
        with self._macros.file(is_package):
            while True:
                expansion = self._macros.expand(source, tokens, stop=_STOPS)
                yield from _pieces(expansion, hints, "".join(expansion.characters))
                command = expansion.stopped_at
                if not command or (command.text in _ENDINGS and self._macros.ends_file()):
                    return
                if command.text not in _ENDINGS:
                    yield from self._input(command, tokens, source)

    def _input(self, command: Token, tokens: Tokens, source: Source) -> Iterator[Piece]:
        try:
            folder = self._macros.spelled_out(tokens.group()) if command.text in _IMPORTS else ""
            options = self._macros.spelled_out(tokens.optional() or [])
            if command.text == r"\documentclass":
                self._class_options = options
            names = [join(folder, name) for name in self._file_names(tokens)]
            self._inputs.count()
            if command.text == r"\includeonly":
                self._selected = [self._inputs.find(name + ".tex", name) for name in names]
            elif command.text in _PACKAGES:
                for name in names:
                    self._load_package(name, _PACKAGES[command.text], options)
            else:
                for name in names:
                    yield from self._read_file(command.text, name)
        except DeriveError as error:
            if isinstance(error, LimitError):
                tokens.pending.clear()  # a macro may be asking for ever
            yield Math.refused(source, command.start, max(command.end, tokens.reached), f"{command.text}: {error}")

    def _file_names(self, tokens: Tokens) -> list[str]:
        written = tokens.group() if tokens.peek() == "{" else tokens.word()
        return [name.strip().strip('"') for name in self._macros.spelled_out(written).split(",") if name.strip()]

    def _load_package(self, name: str, suffix: str, options: str) -> None:
        """Read the macros of a package or a class that is in the project, and discard its text."""
        path = self._inputs.find(name + suffix)
        if path and path.resolve() not in self._inputs.read:
            outer = self._options
            passed = self._macros.spelled_out(list(Tokens(rf"\ifcsdef{{opt@{name}}}{{\csuse{{opt@{name}}}}}{{}}")))
            self._set_options(f"{self._class_options},{options},{passed}")
            with self._inputs.opened(path) as source:
                deque(self.read(source, is_package=True), maxlen=0)
            self._set_options(outer)

    def _set_options(self, options: str) -> None:
        self._options = options
        self._macros.define({r"\@options": template(options)})

    def _read_file(self, command: str, name: str) -> Iterator[Piece]:
        path = self._inputs.find(name + ".tex", name, innermost_first=command.startswith(r"\sub"))
        if path is None and command != r"\InputIfFileExists":
            raise DeriveError(f"there is no file {name}")
        is_left_out = command == r"\include" and self._selected is not None and path not in self._selected
        if path and (not is_left_out or path.resolve() in self._inputs.named):
            with self._inputs.opened(path) as source:
                yield from self.read(source)


def _pieces(expansion: Expansion, hints: dict[int, Hint], text: str, offset: int = 0) -> Iterator[Piece]:
    """The pieces of the expansion's `text` from an offset on."""
    done = offset
    while match := _LANDMARK.search(text, offset):
        offset = match.end()
        if re.fullmatch(ESCAPE, match[0]):
            continue
        yield Prose(_words(text[done : match.start()]))
        if match["level"]:
            yield Heading(_LEVELS[match["level"]], _words(match["title"]).strip())
            title = _pieces(expansion, hints, text[: match.end("title")], match.start("title"))
            yield from in_heading(title if re.search(OPENING, match["title"]) else ())
        elif found := enclosed(match, len(text)):
            offset = found.after
            yield from _hints_up_to(expansion, hints, offset - 1)
            yield from expansion.formula(found.start, found.end, found.display)
        else:
            start, end = expansion.starts[match.start()], expansion.ends[offset - 1]
            yield Math.refused(expansion.origin, start, max(end, start + 1), f"{match[0]} is never closed")
        done = offset
    yield Prose(_words(text[done:]))
    yield from _hints_up_to(expansion, hints, len(text))


def _hints_up_to(expansion: Expansion, hints: dict[int, Hint], offset: int) -> Iterator[Hint]:
    """Remove and yield the hints up to an offset of the expansion."""
    while expansion.hints and expansion.hints[0][0] <= offset:
        if hint := hints.pop(expansion.hints.popleft()[1], None):
            yield hint


def _words(latex: str) -> str:
    return _MARKUP.sub("", _BREAK.sub("\n\n", re.sub(r"~|\\[ \\,]", " ", latex)))
