"""Elaborate brackets and bars: norms, determinants, lists, matrices and cases."""

from dataclasses import replace

from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.tree import fresh, names, walk
from derive.latex.elaborate import costs, typed
from derive.latex.elaborate.binders import dotted_list
from derive.latex.elaborate.reader import Reader
from derive.latex.ellipsis import has_dots, is_dots
from derive.latex.syntax import EMPTY, TWO, Syntax, core, name, node

_INDUCED = "matrix norms are operator norms"


def read_bracket(r: Reader, syntax: Syntax) -> Formula:
    items = tuple(item for item in syntax.parts if not item.is_sign(";"))
    if not items:
        raise syntax.error("this bracket holds no expression")
    if any(item.is_sign("|", "‖") for item in items):
        raise syntax.error("conditional notation is not supported")
    match syntax.text, len(items):
        case "‖", _:
            return _stated_norm(r, syntax)
        case "|", _ if items[0].kind == "name" and items[0].text in r.usage.subsets:
            return _members_of(r, items[0])
        case "|", _:
            return _bars(r, syntax, r.value(items[0]))
        case "ket", 1:
            return _ket(r, syntax, items[0])
        case r"\langle", 1 if not r.run.strict:
            r.doubt("⟨·⟩ may be an average")
            r.guess("⟨·⟩ only groups, and is no average")
            return r.value(items[0])
        case r"\langle", 2:
            return typed.inner(r, syntax, r.value(items[0]), r.value(items[1]))
        case r"\lfloor" | r"\lceil", 1:
            return n.call("floor" if syntax.text == r"\lfloor" else "ceiling", r.value(items[0]))
        case "[", 1 if items[0].kind == "relation":
            return n.Indicator(r.value(items[0]))
        case "" | "(" | "[" | r"\{", 1:
            return r.value(items[0])
        case "(" | "[" | r"\langle", _:
            listed = column(r, syntax, items)
            is_likely = (len(listed.shape) == 2 or syntax.text == "[") and items == syntax.parts
            is_row = r.prefer(("list", syntax.span), is_likely, costs.UNLIKELY_ROW_OR_COLUMN)
            return n.Transpose(listed) if is_row else listed
    raise syntax.error("sets and intervals have no value")


def _ket(r: Reader, syntax: Syntax, label: Syntax) -> Formula:
    """Read |x⟩ as the vector x. |0⟩ and |i⟩ are refused, since their labels only tell basis vectors apart."""
    vector = r.value(label) if label.kind != "number" and label.text not in r.bound else n.ZERO
    if len(vector.shape) != 1:
        r.fault("the label of this ket is {}, not a vector", syntax, vector)
    r.doubt("Dirac's brackets may hold complex vectors")
    return vector


def _members_of(r: Reader, subset: Syntax) -> Formula:
    """Read the cardinality |S| as the sum of the array that marks the members of S."""
    rank = r.usage.subsets[subset.text] - len(subset.parts)
    letters = [name(n.Look(letter)) for letter in "ijklmpqr" if letter not in r.bound][:rank]
    below = node("bracket", *letters)
    return r.value(Syntax("big", "sum", (below, EMPTY, subset.holding(*subset.parts, *letters)), subset.span))


def _bars(r: Reader, syntax: Syntax, inner: Formula) -> Formula:
    """Read |x| as an absolute value, the length of a vector, or a determinant."""
    if not inner.shape:
        return inner if isinstance(inner, n.Symbol) and inner.name in r.usage.sizes else n.call("abs", inner)
    options = {"determinant": 0.0} if len(inner.shape) == 2 else {}
    meant = r.choose(("bars", syntax.span), options | costs.BARS_AROUND_ARRAY)
    if meant == "determinant":
        return n.Det(inner) if typed.square(r, syntax, inner) else n.ONE
    return n.Norm(inner, n.TWO) if meant == "norm" else n.call("abs", inner)


def norm(r: Reader, bars: Syntax, kind: Syntax, *more: Syntax) -> Formula:
    """Read a norm whose subscript is an order, F, or a matrix of weights. A repeated order means entrywise."""
    if kind.is_sign("*") or any(other != kind for other in more):
        raise node("row", kind, *more).error("this norm is not supported; write it out as a sum, if it is one")
    kind = _order_in(kind)
    inner, is_frobenius = r.value(bars.parts[0]), kind.text in ("F", "Fro", "fro")
    is_matrix = len(inner.shape) == 2 and not typed.is_row(inner)
    order = n.TWO if is_frobenius else r.value(kind)
    if order.shape or (core(kind).text[:1].isupper() and not is_frobenius):
        return n.call("sqrt", typed.times(r, bars, [typed.transpose(r, bars, inner), order, inner]))
    is_entrywise = is_frobenius or bool(more)
    is_residual = isinstance(inner, n.Add) and any(isinstance(part, n.MatMul | n.Dot) for part in walk(inner))
    if is_entrywise != is_matrix or not (inner.shape or (r.run.strict and is_residual)):  # ‖y − wᵀx‖ may be |y − wᵀx|
        r.penalise(costs.VECTOR_NORM_OF_MATRIX if is_matrix else costs.NORM_OF_TOO_FEW_AXES, bars, inner)
    if is_matrix and not is_entrywise:
        return _matrix_norm(r, inner, kind, order)
    return n.Norm(inner, order) if inner.shape else n.call("abs", inner)


def _stated_norm(r: Reader, bars: Syntax) -> Formula:
    """Read ‖x‖ without a subscript as the norm that the text names, or else as the Euclidean norm."""
    kind = r.run.context.norm or TWO
    if kind.text == "F":  # of a vector, it is the Euclidean norm
        inner = r.value(bars.parts[0])
        r.penalise(0 if inner.shape else costs.NORM_OF_TOO_FEW_AXES, bars, inner)
        return n.Norm(inner, n.TWO) if inner.shape else n.call("abs", inner)
    if kind != TWO:
        r.doubt("the text names another norm than the Euclidean one")
    if kind == EMPTY:
        r.guess("the norm is the Euclidean one")
    return norm(r, bars, TWO if kind == EMPTY else kind)


def _order_in(kind: Syntax) -> Syntax:
    """Return the p of a subscript ℓ_p, L_p or L^p. Any other subscript is returned unchanged."""
    match kind:
        case Syntax("name", "ell" | "L", (order,)) | Syntax("power", parts=(Syntax("name", "ell" | "L"), order)):
            return kind if order.kind == "negative" else order
    return kind


def _matrix_norm(r: Reader, matrix: Formula, kind: Syntax, order: Formula) -> Formula:
    """Read the p-norm of a matrix. It is taken over the entries, unless the search chooses the operator norm."""
    if r.run.strict:
        if kind is not TWO and order != n.ONE:
            r.fault("this is an operator norm of {}, which is not supported; Frobenius's is written _F", kind, matrix)
        return n.Norm(matrix, order)
    induced = _operator_norm(r, matrix, order)
    if induced and r.prefer(_INDUCED, False, costs.OPERATOR_NORM):
        r.guess("the norm of a matrix is the operator norm", {_INDUCED: False})
        return induced
    if not induced:
        r.doubt("the norm of a matrix may be an operator norm")
    meaning = "Frobenius's, which is written _F" if order == n.TWO else "taken over its entries"
    r.guess(f"the norm of a matrix is {meaning}", {_INDUCED: True} if induced else None)
    return n.Norm(matrix, order)


def _operator_norm(r: Reader, matrix: Formula, order: Formula) -> Formula | None:
    """Return the induced 2-, 1- or ∞-norm, or None for other orders, which have no closed form."""
    if order == n.TWO:
        squares = n.Opaque("singular values", (n.Transpose(matrix) @ matrix,), matrix.shape[1:])  # one for each column
        return n.call("sqrt", n.Entry(squares, (n.ONE,)))
    if order not in (n.ONE, n.Constant("infinity")):
        return None
    k = fresh({*names(matrix), *r.usage.mentions})
    line, axis = ((None, k), matrix.shape[1]) if order == n.ONE else ((k,), matrix.shape[0])
    return n.Maximum(n.Norm(n.Entry(matrix, line), n.ONE), k, axis)


def column(r: Reader, syntax: Syntax, items: tuple[Syntax, ...]) -> Formula:
    """Stack the items into a column. Vectors of one length become the rows of a matrix."""
    blocks = dotted_list(r, items) if has_dots(items) else [r.value(item) for item in items]
    are_vectors = not has_dots(items) and len(blocks) > 1 and all(len(block.shape) == 1 for block in blocks)
    is_alike = len({block.shape for block in blocks}) == 1
    if are_vectors and is_alike and r.prefer(("side by side", syntax.span), True, costs.LISTED_VECTORS_END_TO_END):
        blocks = [n.Transpose(block) for block in blocks]
    return typed.grid(r, syntax, [[block] for block in blocks])


def matrix(r: Reader, syntax: Syntax, rows: list[tuple[Syntax, ...]]) -> Formula:
    if not rows:
        raise syntax.error("the matrix is empty")
    if not any(map(has_dots, rows)):
        return typed.grid(r, syntax, [[n.ZERO if cell is EMPTY else r.value(cell) for cell in row] for row in rows])
    if len(rows) == 1:
        return n.Transpose(column(r, syntax, rows[0]))
    if all(len(row) == 1 for row in rows):
        blocks = dotted_list(r, [row[0] for row in rows])
        return typed.grid(r, syntax, [[_stacked(r, syntax, block)] for block in blocks])
    lines = tuple(node("row", *row) for row in rows)
    is_dotted = any(map(is_dots, lines))
    blocks = dotted_list(r, lines) if is_dotted else [n.Transpose(r.value(line)) for line in lines]
    return typed.grid(r, syntax, [[block] for block in blocks])


def _stacked(r: Reader, syntax: Syntax, block: Formula) -> Formula:
    """Read x_1ᵀ over ... over x_nᵀ as the matrix with those rows."""
    if isinstance(block, n.Array) and typed.is_row(block.body):
        return replace(block, body=n.Transpose(block.body))
    if isinstance(block, n.Array) and block.body.shape:
        r.penalise(costs.STACKED_COLUMNS, syntax, block)
    return block


def cases(r: Reader, syntax: Syntax) -> Formula:
    values, conditions = [], []
    for number, row in enumerate(syntax.parts, 1):
        value, condition = row.parts if len(row.parts) == 2 else (row, row)
        if condition.kind != "relation" and not (condition is EMPTY and number == len(syntax.parts)):
            raise (row if condition is EMPTY else condition).error("each case needs a condition, such as x > 0")
        values.append(r.value(value))
        if condition is not EMPTY:
            conditions.append(r.value(condition))
    if not values:
        raise syntax.error("there are no cases")
    fitted = typed.entrywise(r, syntax, [*values, *conditions])
    return n.Cases(fitted[: len(values)], fitted[len(values) :])
