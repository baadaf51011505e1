"""TeX's save stack: the meanings of commands, and the groups at whose end they are restored."""

from collections import Counter
from dataclasses import dataclass, field, replace

from derive.documents.tex.meanings import Macro, Meaning, Unknown
from derive.documents.tex.standard import COMMANDS, CUSTOMARY, FIXED
from derive.documents.tex.tex_tokens import is_command


@dataclass
class Group:
    opener: str
    is_math: bool
    doubt: str = ""  # why it may be no group at all
    saved: dict[str, Meaning | None] = field(default_factory=dict)


class SaveStack:
    def __init__(self, table: dict[str, Meaning], is_math: bool) -> None:
        self.table = dict(table)
        self.groups = [Group("", is_math)]
        self._open: Counter[str] = Counter()

    def meaning(self, name: str) -> Meaning:
        return self.table.get(name) or CUSTOMARY.get(name, name)

    def is_defined(self, name: str) -> bool | None:
        """Whether a command is defined, by LaTeX or by the document, or None if that cannot be decided."""
        match self.table.get(name, name):
            case str(other):
                return other in COMMANDS or not is_command(other) or other in (r"\iftrue", r"\iffalse")
            case Macro(certain=True):
                return True
        return None

    def assign(self, name: str, meaning: Meaning, globally: bool = False, doubt: str = "") -> None:
        """Give a command a meaning.

        With a `doubt`, TeX may skip the assignment, so record only what both cases share.
        """
        if not is_command(name) or FIXED.fullmatch(name) or (doubt and meaning == self.table.get(name)):
            return
        if doubt and isinstance(meaning, Macro) and self.is_defined(name) is False:
            meaning = replace(meaning, certain=False)  # a document that uses it must have come this way
        elif doubt:
            meaning = Unknown(doubt)
        if globally:
            for group in self.groups:
                group.saved.pop(name, None)
        else:
            self.groups[-1].saved.setdefault(name, self.table.get(name))
        self.table[name] = meaning

    def open(self, opener: str, is_math: bool | None = None, doubt: str = "") -> None:
        self.groups.append(Group(opener, self.groups[-1].is_math if is_math is None else is_math, doubt))
        self._open[opener] += 1

    def close(self, opener: str) -> None:
        """End the innermost group that began with `opener`, if there is one, and any left open within it."""
        count = self._open[opener]
        while 0 < count == self._open[opener]:
            self._pop()

    def close_to(self, depth: int) -> None:
        while len(self.groups) > depth:
            self._pop()

    def _pop(self) -> None:
        group = self.groups.pop()
        self._open[group.opener] -= 1
        for name, before in group.saved.items():
            inner = self.table.pop(name)
            if before is not None:
                self.table[name] = before
            if group.doubt:
                self.assign(name, inner, doubt=group.doubt)
