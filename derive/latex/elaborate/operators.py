"""The functions that need no definition: the table's, and the operators of linear algebra."""

from collections.abc import Sequence

from derive.formula import nodes as n
from derive.formula.functions import FUNCTIONS
from derive.formula.nodes import Formula, Symbol
from derive.formula.shapes import as_matrix, length
from derive.formula.tree import free, fresh
from derive.latex.elaborate import names, typed
from derive.latex.elaborate.reader import Reader
from derive.latex.syntax import Syntax

SPELLINGS = {spelling: function.name for function in FUNCTIONS.values() for spelling in function.spellings}
_OF_MATRICES_TOO = ("exp", "log", "sqrt")


def operator(r: Reader, word: Syntax, arguments: Sequence[Formula]) -> Formula:
    """Apply a built-in function such as log, max or tr to its arguments."""
    text, first = word.text, arguments[0]
    if text in ("max", "min"):
        return _extreme(r, word, arguments)
    if text.lower() == "diag" and len(arguments) > 1:
        return n.Diag(typed.grid(r, word, [[argument] for argument in arguments]))
    wanted = FUNCTIONS[SPELLINGS[text]].arity if text in SPELLINGS else 1
    if len(arguments) != wanted:
        raise word.error(f"{text} takes {wanted} argument(s), not {len(arguments)}")
    if text == "log" and word.parts:
        return n.call("log", first) / n.call("log", r.scalar(word.parts[0]))
    if text == "softmax":
        return typed.index(r, word, _soft(r, word, first), names.indices_of(r, word.parts))
    if word.parts:
        raise word.error(f"a subscript on {text} has no fixed meaning")
    if text in SPELLINGS and wanted == 1:
        return typed.elementary(r, word, SPELLINGS[text], first)
    if text in SPELLINGS:
        return n.Call(SPELLINGS[text], typed.entrywise(r, word, arguments))
    return _soft(r, word, first) if text == "logsumexp" else _of_matrix(r, word, first)


def _of_matrix(r: Reader, word: Syntax, matrix: Formula) -> Formula:
    if isinstance(matrix, n.Call) and matrix.name in _OF_MATRICES_TOO and (len(matrix.shape) == 2 or r.run.strict):
        if r.run.strict or matrix.name != "exp":
            raise word.error(f"{matrix.name} under {word.text} is a matrix function, which is not supported")
        matrix = n.Opaque("exponential", matrix.arguments, matrix.shape)
    match word.text.lower():
        case "tr" | "trace":
            if not matrix.shape and any(symbol.shape for symbol in free(matrix).values()):
                return matrix
            return n.Trace(matrix) if typed.square(r, word, matrix) else matrix
        case "det" | "logdet" as text:
            determinant = n.Det(matrix) if typed.square(r, word, matrix) else matrix
            return determinant if text == "det" else n.call("log", determinant)
        case "diag":
            vector = n.Transpose(matrix) if typed.is_row(matrix) else matrix
            return n.Diag(vector) if len(vector.shape) == 1 or typed.square(r, word, matrix) else matrix
        case "rank" | "vec" as text:
            if len(matrix.shape) != 2:
                r.fault("{} is not a matrix", word, matrix)
            rows, columns = map(length, as_matrix(matrix.shape))
            if text == "rank":
                return n.Opaque("rank", (matrix,), ())
            return n.Opaque("vec", (matrix,), (n.upto(rows * columns),))
    raise word.error(f"{word.text} cannot be read here")


def _extreme(r: Reader, word: Syntax, arguments: Sequence[Formula]) -> Formula:
    if len(arguments) > 1:
        return typed.extreme(r, word, arguments)
    if len(arguments[0].shape) != 1:
        r.fault(f"{word.text} needs several arguments, a vector or an index, not {{}}", word, arguments[0])
        return arguments[0]
    index = fresh(free(arguments[0]), "k")
    binder = n.Maximum if word.text == "max" else n.Minimum
    return binder(n.Entry(arguments[0], (index,)), index, arguments[0].shape[0])


def _soft(r: Reader, word: Syntax, scores: Formula) -> Formula:
    """Return softmax(z) or logsumexp(z) as a call of a function that carries its definition."""
    if len(scores.shape) != 1:
        r.fault(f"{word.text} needs a vector, not {{}}", word, scores)
        return scores
    z, k, c = Symbol("z", scores.shape), Symbol("k"), Symbol("c")
    total = n.Sum(n.call("exp", n.Entry(z, (c,))), c, scores.shape[0])
    shares = n.Array(n.call("exp", n.Entry(z, (k,))) / total, k, scores.shape[0])
    body = shares if word.text == "softmax" else n.call("log", total)
    return n.Apply(n.Function(word.text, (z,), body, (), n.Look(rf"\mathrm{{{word.text}}}")), (scores,))
