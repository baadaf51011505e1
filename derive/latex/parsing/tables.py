"""Environments with rows and cells: matrices and cases."""

import re
from collections.abc import Iterable
from itertools import zip_longest

from derive.latex.parsing.grammar import Grammar
from derive.latex.parsing.tokens import Token, outermost
from derive.latex.parsing.vocabulary import ROW
from derive.latex.syntax import EMPTY, Syntax, node

Cell = list[Token]

_CASES = ("cases", "dcases")
_FENCES = {"vmatrix": "|", "Vmatrix": "‖"}
_MATRICES = {"matrix", "bmatrix", "Bmatrix", "pmatrix", "smallmatrix", "bsmallmatrix", "psmallmatrix", *_FENCES}
_WORDS = r"if|for|when|(if )?otherwise|else|elsewhere|o\.?w|若|如果|当|其他|其它|否则|если|иначе"
_FILLER = re.compile(rf"[,.;:]|\\quad|\n|,? ?({_WORDS})\b[.,]?", re.IGNORECASE)


def environment(p: Grammar, begin: Token) -> Syntax:
    if begin.text not in (*_CASES, *_MATRICES, "array", "aligned"):
        raise begin.error(f"unknown environment {begin.text}")
    if begin.text == "array":
        p.skip_group()
    rows = [row for row in _rows(p, begin) if any(row)]
    is_cases = begin.text in _CASES or p.next.side == "none"
    rows = list(map(_case, rows)) if is_cases else _without_rules(rows)
    parsed = [node("row", *(part for cell in row for part in _cell(p, cell))) for row in rows]
    matrix = node("matrix", *parsed, text="cases" if is_cases else begin.text)
    return node("bracket", matrix, text=_FENCES[begin.text]) if begin.text in _FENCES else matrix


def _rows(p: Grammar, begin: Token) -> list[list[Cell]]:
    """Take the tokens up to the end of the environment."""
    rows: list[list[Cell]] = [[[]]]
    depth = 0
    while (token := p.take()).kind != "end" or depth:
        if not token.text:
            raise begin.error(f"this {begin.text} is never closed")
        depth = max(depth + token.nesting, 0)
        if depth == 0 and token.text == ROW:
            rows.append([[]])
        elif depth == 0 and token.text == "&":
            rows[-1].append([])
        elif token.text != r"\hline":
            rows[-1][-1].append(token)
    return rows


def _without_rules(rows: list[list[Cell]]) -> list[list[Cell]]:
    """Drop rows of bars and columns of dashes, which only show which way the vectors between them lie."""

    def is_rule(cells: Iterable[Cell]) -> bool:
        return bool(re.fullmatch("[-|—]+", "".join(token.text for cell in cells for token in cell)))

    rows = [row for row in rows if not is_rule(row)]
    rules = {place for place, column in enumerate(zip_longest(*rows, fillvalue=[])) if is_rule(column)}
    return [[cell for place, cell in enumerate(row) if place not in rules] for row in rows]


def _cell(p: Grammar, tokens: Cell) -> list[Syntax]:
    """Parse a cell. It gives several items if it has commas or bars."""
    inner = type(p)(tokens, p.depth)
    items = [item for item in inner.items() if not item.is_sign("|")]
    inner.finish()
    return items or [EMPTY]


def _case(row: list[Cell]) -> list[Cell]:
    """Split a row of cases into its value and its condition, without "if", "otherwise" and punctuation."""
    value, *others = filter(None, row)
    condition = [token for cell in others for token in cell]
    if not others:
        outside = (place for place, token in outermost(value) if token.kind == "text" or token.text == ",")
        cut = next(outside, len(value))
        value, condition = value[:cut], value[cut:]
    return [_trimmed(value), _trimmed(condition)]


def _trimmed(cell: Cell) -> Cell:
    kept = [place for place, token in enumerate(cell) if not _FILLER.fullmatch(token.text)]
    return cell[kept[0] : kept[-1] + 1] if kept else []
