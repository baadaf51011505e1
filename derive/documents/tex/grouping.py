"""Open and close TeX's groups as the tokens of a document go by."""

import re

from derive.documents.tex.save_stack import SaveStack
from derive.documents.tex.standard import COMMANDS, MATH_ENVIRONMENTS, TEXT_BOX
from derive.documents.tex.tex_tokens import is_command

_EDGE = re.compile(r"\\(?P<edge>begin|end)(?P<group>group)?(?:\{(?P<name>.*)\})?")
_ALIGNMENT = re.compile(r"align|tabular|array|matrix|cases|gather|split")
_OPENERS = {"}": "{", r"\)": r"\(", r"\]": r"\[", r"\par": "$"}


class Grouping:
    def __init__(self, scopes: SaveStack, is_latex: bool) -> None:
        self._scopes, self._is_latex = scopes, is_latex
        self._command = ""  # whose argument a brace would open here
        self._commands: list[str] = []  # the same for each open brace

    def see(self, text: str) -> None:
        if text == " " or not (self._is_latex or text in (r"\begingroup", r"\endgroup")):
            return
        scopes, innermost = self._scopes, self._scopes.groups[-1]
        command, self._command = self._command, ""
        if text == "{":
            self._open_brace(command)
        elif text in _OPENERS:
            scopes.close(_OPENERS[text])
            self._command = self._commands.pop() if text == "}" and self._commands else ""
        elif text in ("$", "$$") and innermost.opener == text:
            scopes.close(text)
        elif text in ("$", "$$", r"\(", r"\["):
            scopes.open(text, is_math=True)
        elif text in ("&", "\\\\") and _ALIGNMENT.search(innermost.opener):  # each cell is a group
            scopes.close(innermost.opener)
            scopes.open(innermost.opener, innermost.is_math)
        elif is_command(text):
            self._see_command(text)

    def _open_brace(self, command: str) -> None:
        """Open a group. It is in doubt after an unknown command, which may run its argument ungrouped, or never."""
        is_text = re.fullmatch(TEXT_BOX, command)
        is_unknown = command and command not in COMMANDS and not is_text
        doubt = f"what {command} does with its argument" if is_unknown else ""
        self._scopes.open("{", False if is_text else None, doubt)
        self._commands.append(command if is_unknown or command.endswith("colorbox") else "")

    def _see_command(self, text: str) -> None:
        edge = _EDGE.fullmatch(text)
        if not edge:
            self._command = text
        elif edge["edge"] == "end":
            self._scopes.close(edge["name"] or "group")
        else:
            is_math = not edge["group"] and re.fullmatch(MATH_ENVIRONMENTS, edge["name"] or "")
            self._scopes.open(edge["name"] or "group", True if is_math else None)
