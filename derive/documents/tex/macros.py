"""Run a text as TeX would: expand its macros, carry out its definitions and keep track of its groups.

A macro that cannot be expanded stays as it is, and the formula around it gets a `problem`. So does a formula that
depends on a conditional that cannot be decided.
"""

import re
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from functools import cache

from derive.documents.pieces import Math
from derive.documents.source import Source
from derive.documents.tex.definitions import DEFINERS, GLOBAL_DEFINERS, Table
from derive.documents.tex.expander import MAX_TOKENS_PER_USE, Expander
from derive.documents.tex.expansion import Expansion
from derive.documents.tex.grouping import Grouping
from derive.documents.tex.meanings import Macro, Meaning, Unknown
from derive.documents.tex.primitives import primitive
from derive.documents.tex.save_stack import SaveStack
from derive.documents.tex.standard import PRELUDE
from derive.documents.tex.tex_tokens import Token, Tokens, is_command, spelling
from derive.errors import DeriveError, LimitError

MAX_TOKENS_PER_DOCUMENT = 1_000_000  # and ten more for each character read

_UNSEEN = re.compile(r"\\((begin|end)group(\{.*)?|relax|protect|long|protected|outer|noexpand)")


class Macros:
    """The macros of one document, as defined so far.

    In a LaTeX document, braces, formulas and environments are groups. Elsewhere, as in MathJax, only `\\begingroup`
    opens one, and all that is expanded is a formula.
    """

    def __init__(self, is_latex: bool = False, table: Table | None = None) -> None:
        self._scopes = SaveStack(_prelude() if table is None else table, is_math=not is_latex)
        if not is_latex:
            self._scopes.table.pop(r"\empty", None)  # KaTeX's empty set
        self._grouping = Grouping(self._scopes, is_latex)
        self._tex = Expander(self._scopes, primitive)
        self._is_global = False  # \global has been read, and waits for its definition
        self._endless: set[str] = set()  # commands that have passed the limit, and get less room from then on
        self._allowance = MAX_TOKENS_PER_DOCUMENT

    def formula(self, origin: Source, text: str, start: int, display: bool) -> Iterator[Math]:
        """Expand `text`, which stands at `start` in `origin` and may be partly masked."""
        with self.file():
            expansion = self.expand(origin, Tokens(text, start))
        return expansion.formula(0, len(expansion.characters), display)

    def learn(self, text: str) -> None:
        """Carry out the definitions in a text, and pass over the rest."""
        source = Source(text, "")
        with self.file():
            self.expand(source, Tokens(re.sub(r"(?<!\\)%.*\n?[ \t]*", "", source.text)))

    def define(self, macros: Mapping[str, Meaning], globally: bool = False) -> None:
        for name, meaning in macros.items():
            self._endless.discard(name)
            self._scopes.assign(name, meaning, globally, self._tex.doubt)

    @contextmanager
    def file(self, is_package: bool = False) -> Iterator[None]:
        """Enter a file.

        Its conditionals end with it, and so do the groups of a package, which may have been misread.
        """
        branches, groups = len(self._tex.branches), len(self._scopes.groups)
        self._tex.branches.append(None)
        try:
            yield
        finally:
            del self._tex.branches[branches:]
            if is_package:
                for group in self._scopes.groups[groups:]:
                    group.doubt = "a group that its package leaves open"
                self._scopes.close_to(groups)

    def ends_file(self) -> bool:
        """Whether TeX surely reaches this command that ends the file. If it may not, mark the rest as in doubt."""
        branches = self._tex.branches
        first = len(branches) - branches[::-1].index(None)
        if doubt := next(filter(None, branches[first:]), ""):
            branches.insert(first, doubt)
        return not doubt

    def spelled_out(self, argument: list[Token]) -> str:
        """The text of an argument such as a file name, with its macros expanded."""
        self._tex.room = MAX_TOKENS_PER_USE
        return spelling(self._tex.fully(argument))

    def expand(self, origin: Source, tokens: Tokens, stop: Container[str] = ()) -> Expansion:
        """Carry out definitions and expand macros, up to the end or to a command in `stop`."""
        expansion = Expansion(origin)
        while not expansion.stopped_at and (token := next(tokens, None)):
            self._allowance += 10 * (not tokens.pending)
            if is_command(token.text):
                self._run_or_refuse(token, tokens, expansion, stop)
                continue
            self._typeset(token, tokens, expansion)
            if (
                token.text.isalnum()
                and not (self._tex.doubt or expansion.awaits_argument)
                and (run := tokens.plain_run())
            ):
                expansion.add_plain(run)
                self._allowance += 10 * len(run.text)
        return expansion

    def _run_or_refuse(self, command: Token, tokens: Tokens, expansion: Expansion, stop: Container[str]) -> None:
        offset, pending, length, taken = tokens.offset, tokens.pending[:], len(expansion.characters), tokens.taken
        branches, groups = self._tex.branches[:], len(self._scopes.groups)
        try:
            if self._allowance < 0 and (command.text in self._scopes.table or primitive(command.text)):
                raise LimitError(f"the document's macros expand past the limit of {MAX_TOKENS_PER_DOCUMENT:,} tokens")
            self._run(command, tokens, expansion, stop)
        except (DeriveError, RecursionError) as error:
            if self._tex.room < 0:
                self._endless.add(command.text)
            self._allowance -= len(tokens.pending)
            tokens.offset, tokens.pending, self._tex.branches = offset, pending, branches
            self._scopes.close_to(groups)
            cause = error if isinstance(error, DeriveError) else "it is nested too deeply"
            expansion.refuse(command, length, f"cannot expand {command.text}: {cause}")
            self._grouping.see(command.text)
        self._allowance -= tokens.taken - taken + len(pending)

    def _run(self, command: Token, tokens: Tokens, expansion: Expansion, stop: Container[str]) -> None:
        """Execute a command of the source, and every token that it expands to."""
        tex = self._tex
        tex.command, tex.room = command.text, MAX_TOKENS_PER_USE // (100 if command.text in self._endless else 1)
        tokens.push([command])
        while tokens.pending and not expansion.stopped_at:
            token = next(tokens)
            if not is_command(token.text):
                self._typeset(token, tokens, expansion)
            elif not tex.expand(token, tokens, braced=expansion.awaits_argument):
                self._execute(token, tokens, expansion, stop)

    def _execute(self, token: Token, tokens: Tokens, expansion: Expansion, stop: Container[str]) -> None:
        """Act on a command that cannot be expanded."""
        meaning = self._tex.meaning(token.text)
        name = meaning if isinstance(meaning, str) and meaning != r"\relax" else token.text
        is_global, self._is_global = self._is_global, False
        if isinstance(meaning, Unknown):
            self._typeset(token, tokens, expansion, f"the meaning of {name} depends on {meaning.reason}")
        elif name in stop:
            expansion.stopped_at = token._replace(text=name)
        elif name in DEFINERS:
            self.define(DEFINERS[name](self._tex, tokens), is_global or name in GLOBAL_DEFINERS)
        elif name == r"\global" or _UNSEEN.fullmatch(name):
            self._is_global = is_global or name == r"\global"
            self._grouping.see(name if "group" in name else r"\relax")
        else:
            self._typeset(token._replace(text=name), tokens, expansion)
            if isinstance(unrun := self._scopes.meaning(token.text), Macro):
                unknown = Unknown(f"{name}, which cannot be run")
                self.define({each: unknown for each in unrun.assigned if each in self._scopes.table})

    def _typeset(self, token: Token, tokens: Tokens, expansion: Expansion, problem: str = "") -> None:
        if doubt := self._tex.doubt:
            problem = f"it depends on {doubt}"
        expansion.add(token, problem)
        if token.text == "$" and self._scopes.groups[-1].opener != "$" and tokens.peek(past_spaces=False) == "$":
            expansion.add(next(tokens), problem)
            self._grouping.see("$$")
        elif not token.ignored:
            self._grouping.see(token.key)


@cache
def _prelude() -> Table:
    macros = Macros(table={})
    macros.learn(PRELUDE)
    return macros._scopes.table
