"""Inverses and determinants of a square matrix, given as its entry at a row index and a column index."""

from derive.algebra.normal.bounds import signs
from derive.algebra.normal.contractions import IMPLIED, Pattern
from derive.algebra.normal.elementary import power, zero
from derive.algebra.normal.polynomials import ONE, Atom, Poly, added, gathered, merge, raw, work
from derive.algebra.normal.substitution import Leaves, binder, entry, new_leaf, released, substitute
from derive.algebra.normal.sums import lifted, product, summation, written_out

_MAX_COFACTORS = 4  # the size up to which a determinant is expanded
_PLAIN, _SYMMETRIC = "inverse of", "symmetric inverse of"


def determinant(indices: Leaves, body: Poly) -> Poly:
    if cells := _cells(indices, body):
        return _expanded(cells)
    if diagonal := _diagonal(indices, body):
        return product(indices[:1], diagonal)
    scale, matrix, transposed = _scaled(indices, body)
    first, last, _ = indices[0].args
    return power(scale, last - first + 1) * Atom("determinant", min(matrix, transposed)).poly


def inverse(indices: Leaves, body: Poly, row: Poly, column: Poly) -> Poly:
    if cells := _cells(indices, body):
        places = list(enumerate(written_out(*indices[0].args[:2]) or ()))
        weights = [(i, j, zero(row - a) * zero(column - b)) for i, a in places for j, b in places]
        adjugate = added(_cofactor(cells, j, i) * weight for i, j, weight in weights if weight)
        return adjugate * power(_expanded(cells), -1)
    if diagonal := _diagonal(indices, body):
        return zero(row - column) * power(substitute(diagonal, {indices[0]: row}), -1)
    scale, matrix, transposed = _scaled(indices, body)
    work().qualities.add((_SYMMETRIC, "symmetric"))
    place = (row, column) if matrix <= transposed else (column, row)
    return entry(_SYMMETRIC if matrix == transposed else _PLAIN, min(matrix, transposed), place) * power(scale, -1)


def _cells(indices: Leaves, body: Poly) -> list[list[Poly]] | None:
    """Return the entries, if the matrix has a numeric size that is small enough for cofactor expansion."""
    values = written_out(*indices[0].args[:2])
    if not values or len(values) > _MAX_COFACTORS:
        return None
    return [[substitute(body, dict(zip(indices, (i, j), strict=True))) for j in values] for i in values]


def _expanded(cells: list[list[Poly]]) -> Poly:
    return added(cell * _cofactor(cells, 0, j) for j, cell in enumerate(cells[0]) if cell) if cells else ONE


def _cofactor(cells: list[list[Poly]], i: int, j: int) -> Poly:
    return _expanded([row[:j] + row[j + 1 :] for row in cells[:i] + cells[i + 1 :]]) * (-1 if (i + j) % 2 else 1)


def _diagonal(indices: Leaves, body: Poly) -> Poly | None:
    """Return the general diagonal entry, if the matrix is diagonal."""
    row, column = (index.poly for index in indices)
    return substitute(body, {indices[1]: row}) if body * zero(row - column) == body else None


def _scaled(indices: Leaves, body: Poly) -> tuple[Poly, Poly, Poly]:
    """Write the matrix as c M, and return the scalar c and the atoms for M and Mᵀ."""
    if not body:
        raise ZeroDivisionError
    common = tuple(pair for pair in body[0][0] if not pair[0].touches(indices) and all(pair in m for m, _ in body))
    rest = gathered((merge(monomial, common, -1), weight) for monomial, weight in body).over(body[0][1])
    return raw(common) * body[0][1], binder("array", indices, rest), binder("array", indices[::-1], rest)


def pattern(slots: Leaves, summed: Leaves, body: Poly, known: Poly, value: Poly) -> Pattern | None:
    """Solve Σ body · known = value for the largest term of the body that has no delta, and return that as a pattern."""
    for monomial, weight in sorted(body, key=lambda term: -sum(atom.size for atom, _ in term[0])):
        scalars = tuple(pair for pair in monomial if not pair[0].touches(slots + summed))
        inner, opened = lifted(merge(monomial, scalars, -1), slots + summed)
        divisible = all(exponent < 0 or 0 not in signs(raw([(atom, 1)])) for atom, exponent in scalars)
        if divisible and (summed or inner) and all(atom.kind != "zero" for atom, _ in monomial):
            others = summation(summed, (body - raw(monomial) * weight) * known)
            return Pattern(slots, summed + inner, opened * known, (value - others) * power(raw(scalars) * weight, -1))
    return None


def _inverts(atom: Atom, side: int) -> Pattern | None:
    """Σₖ Aᵢₖ (A⁻¹)ₖⱼ = δᵢⱼ or, on the other side, Σₖ (A⁻¹)ⱼₖ Aₖᵢ = δᵢⱼ."""
    if atom.name not in (_PLAIN, _SYMMETRIC):
        return None
    name, matrix, _ = atom.args
    memory, key = work().memory, (name, matrix, side)
    if key not in memory:
        memory[key] = None  # the other terms of the pattern hold this inverse too
        indices, body = released(matrix.atom)
        (i, k), j = indices[::side], new_leaf("index", *indices[0].args[:2])
        memory[key] = pattern((i, j), (k,), body, entry(name, matrix, (k.poly, j.poly)[::side]), zero(i.poly - j.poly))
    return memory[key]  # type: ignore[no-any-return]


IMPLIED.extend([lambda atom: _inverts(atom, 1), lambda atom: _inverts(atom, -1)])
