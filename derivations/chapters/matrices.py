"""Matrix arithmetic, entry by entry."""

from collections.abc import Iterator

from derivations.parts import Part, Title, display, matrix, worked_out

_SQUARE, _SWAP, _WIDE = matrix("1 & 2", "3 & 4"), matrix("0 & 1", "1 & 0"), matrix("1 & 0 & 2", "-1 & 3 & 1")
_WEIGHTS, _FEATURES = matrix("w_1", "w_2"), matrix("x_1", "x_2")


def chapter() -> Iterator[Part]:
    yield Title("Matrices", 1)
    yield Title("Sums, multiples and transposes")
    yield "Matrices of one shape are added place by place, and a number multiplies every place."
    yield from worked_out(f"{_SQUARE} + 3 {_SWAP}")
    yield "The transpose mirrors a matrix in its diagonal."
    yield from worked_out(rf"{_WIDE}^\top")
    yield Title("Products")
    yield """Each entry of a product pairs a row of the first factor with a column of the second, so the two must be
        equally long."""
    yield from worked_out(_SQUARE + _WIDE)
    yield "Order matters. The same matrix swaps columns from the right, and rows from the left."
    yield from worked_out(_SQUARE + _SWAP)
    yield from worked_out(_SWAP + _SQUARE)
    yield r"""Grouping does not matter. For $A \in \mathbb{R}^{K \times L}$, $B \in \mathbb{R}^{L \times M}$ and
        $C \in \mathbb{R}^{M \times N}$,"""
    yield display("(A B) C = A (B C)")
    yield Title("Rows and columns")
    yield "A row times a column is one number, the dot product. It is the weighted sum of a neuron."
    yield from worked_out(rf"{_WEIGHTS}^\top {_FEATURES}")
    yield "A column times a row is a whole matrix, the outer product. ADALINE's Hessian has one for each sample."
    yield from worked_out(rf"{_FEATURES} {_FEATURES}^\top")
    yield """Between a row and the same column, an outer product gives a square, which cannot be negative.
        A symmetric matrix that never gives a negative number in this way is called positive semidefinite."""
    yield from worked_out(rf"{_WEIGHTS}^\top ({_FEATURES} {_FEATURES}^\top) {_WEIGHTS}")
