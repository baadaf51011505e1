"""Typed arithmetic: build the node that an operation denotes for its operands' shapes, and check that they fit."""

from collections.abc import Sequence
from functools import reduce

from derive.formula import nodes as n
from derive.formula.nodes import SINGLE, Formula
from derive.formula.shapes import as_matrix, collected
from derive.formula.tree import free, fresh, names
from derive.latex.elaborate import costs
from derive.latex.elaborate.reader import Reader
from derive.latex.elaborate.size_inference import is_unknown
from derive.latex.syntax import Syntax

MAX_WRITTEN_POWER = 6


def is_row(value: Formula) -> bool:
    return len(value.shape) == 2 and value.shape[0] == SINGLE


def entrywise(r: Reader, syntax: Syntax, operands: Sequence[Formula], verb: str = "combine") -> tuple[Formula, ...]:
    """Broadcast the operands, so that each is a scalar or has the common shape. A vector repeats along a matrix."""
    widest = max(operands, key=lambda operand: (len(operand.shape), not is_row(operand)))
    fitted = []
    for operand in operands:
        if operand.shape and not r.equate(operand.shape, widest.shape):
            vector = n.Transpose(operand) if is_row(operand) else operand
            if len(widest.shape) == 2 and not is_row(widest) and r.equate(vector.shape, widest.shape[1:]):
                r.penalise(costs.BROADCAST_VECTOR, syntax, *operands)
                operand = n.Array(vector, fresh(names(vector)), widest.shape[0])
            elif len(widest.shape) == 2 and not r.run.strict and r.equate(operand.shape, widest.shape[:1]):
                r.penalise(costs.BROADCAST_VECTOR, syntax, *operands)
                operand = n.Transpose(n.Array(operand, fresh(names(operand)), widest.shape[1]))
            else:
                r.fault(f"cannot {verb} {{}} and {{}}", syntax, widest, operand)
                operand = widest
        fitted.append(operand)
    return tuple(fitted)


def plus(r: Reader, syntax: Syntax, terms: Sequence[Formula]) -> Formula:
    unsigned = [term.operand if isinstance(term, n.Neg) else term for term in terms]
    rank = max(len(term.shape) for term in terms)
    spread = [term for term in unsigned if not term.shape and term != n.ZERO]
    if r.run.strict and (biases := _biases(r, unsigned)):
        is_misfit = any(len(bias.shape) != rank - 1 for bias in biases)
        r.penalise(costs.BIAS_OF_WRONG_RANK if is_misfit else 0, syntax, *biases)
        spread = [term for term in spread if term not in biases]
    if rank and spread:
        is_plain = rank == 1 and all(isinstance(term, n.Number) for term in spread)
        cost = costs.BROADCAST_SCALARS + costs.BROADCAST_PER_SCALAR * len(spread)
        r.penalise(costs.BROADCAST_NUMBER if is_plain else cost, syntax, *terms)
    return n.add(entrywise(r, syntax, terms, "add"))


def _biases(r: Reader, terms: Sequence[Formula]) -> list[Formula]:
    """Return the parameters that are added to a product Xw as a bias. The z of ‖Xw - z‖ is a target, and no bias."""
    parameters = r.run.parameters
    products = [term for term in terms if isinstance(term, n.MatMul) and not parameters.isdisjoint(free(term))]
    tables = [product.factors[0] for product in products if len(product.factors[0].shape) == 2]
    if not any(parameters.isdisjoint(free(table)) and not is_row(table) for table in tables):
        return []
    open_names = parameters - r.usage.targets - r.run.declared
    return [term for term in terms if isinstance(term, n.Symbol) and term.name in open_names]


def times(r: Reader, syntax: Syntax, factors: Sequence[Formula]) -> Formula:
    """Multiply juxtaposed factors: scalars by ordinary multiplication, and arrays as a chain of matrix products."""
    scalars: list[Formula] = []
    chains: list[Formula] = []
    for factor in factors:
        if factor.shape and chains and not (is_row(factor) and len(chains[-1].shape) == 2):
            factor = _chained(r, syntax, chains.pop(), factor)
        elif chains and isinstance(factor, n.Symbol | n.Entry) and not factor.shape:
            is_odd = isinstance(factor, n.Symbol) or is_row(chains[-1])
            r.penalise(costs.SCALAR_AFTER_ARRAY if is_odd else 0, syntax, factor)
        (chains if factor.shape else scalars).append(factor)
    while len(chains) > 1:
        chains.append(_chained(r, syntax, chains.pop(-2), chains.pop()))
    return n.multiply([*scalars, *chains])


def _chained(r: Reader, syntax: Syntax, left: Formula, right: Formula) -> Formula:
    if isinstance(left, n.Entry) and len(left.shape) == 1 and any(name[0].isupper() for name in free(left.base)):
        left = n.Transpose(left) if not is_row(right) and None not in left.indices else left  # X_i is a row of X
    if len(left.shape) == 1 and (loose := _vector_times(r, syntax, left, right)):
        return loose
    are_matrices = max(len(left.shape), len(right.shape)) <= 2
    if not (are_matrices and r.equate(as_matrix(left.shape)[1:], as_matrix(right.shape)[:1])):
        r.fault("cannot multiply {} by {}", syntax, left, right)
        return right
    return left @ right


def _vector_times(r: Reader, syntax: Syntax, vector: Formula, right: Formula) -> Formula | None:
    """Return what an author may mean by a column vector before a vector or a matrix, or None if nothing fits."""
    arrays = [name for side in (vector, right) for name, each in free(side).items() if each.shape]
    are_declared = r.run.declared.issuperset(arrays)
    if len(right.shape) == 2 and not is_row(right) and not r.run.strict:
        rows, columns = map(r.run.sizes.known, right.shape)
        if not (are_declared and rows == columns) and r.equate(vector.shape, right.shape[:1]):
            r.penalise(costs.VECTOR_TIMES_MATRIX, syntax, vector, right)  # it is taken as a row
            return n.Transpose(n.Transpose(vector) @ right)
    if len(right.shape) != 1 or are_declared or not r.equate(vector.shape, right.shape):
        return None
    r.penalise(costs.VECTOR_TIMES_VECTOR, syntax, vector, right)
    products = {"dot": n.Dot(vector, right), "entrywise": vector * right, "outer": vector @ n.Transpose(right)}
    return products[r.choose(("vector times vector", syntax.span), costs.VECTOR_PRODUCTS)]


def extreme(r: Reader, word: Syntax, operands: Sequence[Formula]) -> Formula:
    """Return the entrywise max or min of several operands."""
    return reduce(lambda left, right: n.call(word.text, left, right), entrywise(r, word, operands))


def dot(r: Reader, syntax: Syntax, left: Formula, right: Formula) -> Formula:
    """Read a · b: the dot product of vectors, and otherwise the usual product."""
    if len(left.shape) == len(right.shape) == 1 or (is_row(left) and is_row(right)):
        (*first, left), (*second, right) = _scalars_first(left), _scalars_first(right)
        return n.multiply([*first, *second, inner(r, syntax, left, right)])
    if any(_may_be_vector(r, factor) for factor in (_scalars_first(left)[-1], right)):
        r.penalise(costs.DOT_WITH_SCALAR_WEIGHT, syntax, left, right)
    return times(r, syntax, [left, right])


def _scalars_first(value: Formula) -> tuple[Formula, ...]:
    is_multiple = isinstance(value, n.Mul) and not any(factor.shape for factor in value.factors[:-1])
    return value.factors if isinstance(value, n.Mul) and is_multiple else (value,)


def _may_be_vector(r: Reader, factor: Formula) -> bool:
    """Return whether a factor is an undeclared w, θ or β read as a scalar, though a dot suggests a vector."""
    is_weight = isinstance(factor, n.Symbol) and factor.name in ("w", "theta", "beta")
    return is_weight and not factor.shape and free(factor).keys().isdisjoint(r.run.declared)


def inner(r: Reader, syntax: Syntax, left: Formula, right: Formula) -> Formula:
    if is_row(left) != is_row(right):
        left, right = (n.Transpose(side) if is_row(side) else side for side in (left, right))
    if not r.equate(left.shape, right.shape):
        r.fault("cannot take the dot product of {} and {}", syntax, left, right)
    if left.shape:
        return n.Dot(left, right)
    r.penalise(costs.INNER_PRODUCT_OF_SCALARS, syntax, left, right)
    return left * right


def divide(r: Reader, syntax: Syntax, top: Formula, bottom: Formula) -> Formula:
    if bottom.shape:
        r.penalise(costs.DIVISION_BY_VECTOR if len(bottom.shape) == 1 else costs.DIVISION_BY_MATRIX, syntax, bottom)
    return n.Div(*entrywise(r, syntax, [top, bottom], "divide"))


def transpose(r: Reader, syntax: Syntax, value: Formula) -> Formula:
    if len(value.shape) > 2:
        r.fault("cannot transpose {}", syntax, value)
    elif not value.shape and r.run.strict and not any(each.shape for each in free(value).values()):
        r.fault("{} is transposed", syntax, value)
    elif not value.shape:
        r.penalise(costs.TRANSPOSED_SCALAR, syntax, value)
    return n.Transpose(value) if value.shape else value


def square(r: Reader, syntax: Syntax, value: Formula) -> bool:
    """Require a square matrix. Return whether the value is one, and record a fault or a penalty if not."""
    if len(value.shape) == 2 and r.equate(value.shape[:1], value.shape[1:]):
        return True
    if value.shape or r.run.strict:
        r.fault("{} is not a square matrix", syntax, value)
    else:
        r.penalise(costs.SCALAR_AS_SQUARE_MATRIX, syntax, value)
    return False


def power(r: Reader, syntax: Syntax, base: Formula, exponent: Formula) -> Formula:
    if exponent.shape:
        r.penalise(costs.ARRAY_AS_EXPONENT, syntax, exponent)
    if len(base.shape) != 2 or is_row(base):
        if base.shape:
            r.penalise(costs.POWER_OF_VECTOR, syntax, base)
        may_be_a_dot = len(base.shape) == 1 and exponent == n.TWO and not r.run.strict
        if may_be_a_dot and r.prefer(("squared vector", syntax.span), False, costs.SQUARED_VECTOR_AS_DOT):
            return n.Dot(base, base)
        return n.Pow(*entrywise(r, syntax, [base, exponent]))
    if not square(r, syntax, base):
        return base
    if collected(exponent) == -n.ONE:
        return n.Inverse(base)
    if isinstance(exponent, n.Number) and exponent.value in range(2, MAX_WRITTEN_POWER + 1):
        return n.MatMul((base,) * int(exponent.value))
    return n.Opaque("power", (base, exponent), base.shape)


def elementary(r: Reader, syntax: Syntax, function: str, argument: Formula) -> Formula:
    """Apply a function of one argument. In a document, exp, log and √ of a square matrix may be matrix functions."""
    if r.run.strict or function not in ("exp", "log", "sqrt") or len(argument.shape) != 2 or is_row(argument):
        return n.call(function, argument)
    r.doubt(f"{function} of a matrix may or may not act on each entry")
    rows, columns = map(r.run.sizes.known, argument.shape)
    is_likely = rows == columns and syntax.kind == "power"  # e^A; the printer writes exp(A) and √A for each entry
    is_of_matrix = r.prefer(("of the matrix", function), is_likely, costs.UNLIKELY_MATRIX_FUNCTION)
    if not is_of_matrix or not square(r, syntax, argument):
        if is_likely:
            r.guess(f"{function} acts on each entry of a matrix")
        return n.call(function, argument)
    if function == "sqrt":
        return n.Opaque("power", (argument, n.ONE / 2), argument.shape)
    return n.Opaque("exponential" if function == "exp" else "logarithm", (argument,), argument.shape)


def grid(r: Reader, syntax: Syntax, rows: Sequence[Sequence[Formula]]) -> Formula:
    """Build a matrix of cells or blocks. A bare 0 takes the size that its row and column leave for it."""
    if len({len(row) for row in rows}) != 1:
        raise syntax.error("the rows of the matrix differ in length")
    for cell in (cell for row in rows for cell in row if len(cell.shape) > 2):
        r.fault("{} has too many axes to be a block", syntax, cell)
    if len(rows) == len(rows[0]) == 1:
        return rows[0][0]
    heights = [_common(row, 0) for row in rows]
    widths = [_common(column, 1) for column in zip(*rows, strict=True)]

    def fitted(cell: Formula, i: int, j: int) -> Formula:
        shape = (heights[i], widths[j])
        if cell == n.ZERO and shape != (SINGLE, SINGLE):
            return n.Filled(n.ZERO, shape[:1] if widths[j] == SINGLE else shape)
        if not r.equate(as_matrix(cell.shape), shape):
            neighbour = rows[i][0] if not r.equate(as_matrix(cell.shape)[:1], shape[:1]) else rows[0][j]
            r.fault("the blocks {} and {} do not line up", syntax, neighbour, cell)
        return cell

    return n.Grid(tuple(tuple(fitted(cell, i, j) for j, cell in enumerate(row)) for i, row in enumerate(rows)))


def _common(cells: Sequence[Formula], axis: int) -> n.Range:
    return next((as_matrix(cell.shape)[axis] for cell in cells if cell != n.ZERO), SINGLE)


def index(r: Reader, syntax: Syntax, base: Formula, indices: Sequence[Formula | None]) -> Formula:
    """Select an entry, a row or a column, and record what each index implies about the length of its axis."""
    if is_row(base) and len(indices) == 1:
        base = n.Transpose(base)
    if len(indices) > len(base.shape):
        r.fault("{} has too many indices", syntax, base)
        return base
    for axis, position in zip(base.shape, indices, strict=False):
        if position is not None:
            _reaches(r, syntax, base, axis, position)
    if isinstance(base, n.Entry) and None not in base.indices:
        return n.Entry(base.base, (*base.indices, *indices))
    return n.Entry(base, tuple(indices)) if indices else base


def _reaches(r: Reader, syntax: Syntax, base: Formula, axis: n.Range, position: Formula) -> None:
    """Note what an index says about the length of its axis."""
    symbols, sizes = free(position), r.run.sizes
    running = [symbol for name, symbol in symbols.items() if name in r.ranges]
    shift = collected(position - running[0]) if running and position != running[0] else n.ZERO
    if isinstance(position, n.Entry) and isinstance(position.base, n.Symbol):  # a label
        r.run.facts.append(n.Member(position.base, axis))
        sizes.cover(axis)
    elif len(running) == 1 and not free(shift):
        _runs_along(r, syntax, base, axis, r.ranges[running[0].name], shift)
    elif symbols:
        if isinstance(position, n.Symbol) and position.name not in r.usage.sizes:
            r.equate([r.axis(f"along {position.name}", 0)], [axis])
        is_size = symbols.keys() <= r.usage.sizes and not running
        sizes.cover(axis, last=position if is_size else None)
    else:
        sizes.cover(axis, collected(position), collected(position))


def _runs_along(r: Reader, syntax: Syntax, base: Formula, axis: n.Range, over: n.Range, shift: Formula) -> None:
    if not is_unknown(over):
        ends = [end if shift is n.ZERO else collected(end + shift) for end in (over.first, over.last)]
        r.run.sizes.cover(axis, *(None if free(end).keys() & r.ranges else end for end in ends))
    elif shift != n.ZERO:
        raise syntax.error(r"a shifted index needs its range: give the sum its bounds, or add t = 1, \dots, T - 1")
    elif not r.equate([over], [axis]):
        r.fault("the index runs over axes of different lengths; one is in {}", syntax, base)


def compare(r: Reader, syntax: Syntax, relation: n.Relation, left: Formula, right: Formula) -> Formula:
    """Build a relation between sides of one shape. A row may stand for a column, and a number for each entry."""
    if is_row(left) != is_row(right) and 1 in (len(left.shape), len(right.shape)):
        r.penalise(costs.ROW_COMPARED_WITH_COLUMN, syntax)
        right = n.Transpose(right)
    scalar = right if left.shape else left
    if not r.equate(left.shape, right.shape) and not (scalar == n.ZERO or (relation != "=" and not scalar.shape)):
        r.fault("the left side is {} and the right side is {}", syntax, left, right)
    return n.Compare(relation, left, right)
