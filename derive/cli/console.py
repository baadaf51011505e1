"""Output to a console that is not UTF-8: what it cannot encode is spelled out, as in -Sigma_j e_j x_jk."""

import codecs
import io
import unicodedata
from itertools import groupby
from typing import TextIO

_SPELLINGS = {
    "−": "-", "─": "-", "·": ".", "×": "x", "⁄": "/", "∂": "d", "∇": "grad ", "√": "sqrt ", "∞": "inf", "∫": "integral",
    "≤": "<=", "≥": ">=", "≠": "!=", "≻": ">>", "⪰": ">>=", "∈": "in", "←": "<-", "→": "->", "‖": "||", "′": "'",
    "⊙": ".*", "⊘": "./", "⊗": "kron", "⊤": "T", "°": ".", "⟨": "<", "⟩": ">", "⌊": "floor(", "⌋": ")", "⌈": "ceil(",
    "⌉": ")", "\u0302": "hat", "\u0303": "tilde", "\u0304": "bar", "\u0307": "dot",
}  # fmt: skip
_MARKS = {"<sub>": "_", "<super>": "^"}


def spell_out_unencodable(*streams: TextIO) -> None:
    codecs.register_error("spelled", _spell)
    for stream in streams:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="spelled")


def _spell(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    runs = groupby(error.object[error.start : error.end], _mark)
    spelled = (mark + "".join(map(_plain, unicodedata.normalize("NFKD", "".join(run)))) for mark, run in runs)
    return "".join(spelled), error.end


def _mark(character: str) -> str:
    return _MARKS.get(unicodedata.decomposition(character).partition(" ")[0], "")


def _plain(character: str) -> str:
    name = unicodedata.name(character, "")
    if name.startswith("GREEK"):
        letter = name.split()[-1].replace("LAMDA", "LAMBDA")
        return letter.capitalize() if character.isupper() else letter.lower()
    return _SPELLINGS.get(character) or character.encode("ascii", "backslashreplace").decode()
