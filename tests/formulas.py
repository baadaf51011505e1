"""Seeded generators of random formulas, for property tests.

Each takes a seed and a depth. The formulas are smooth and defined at almost every real point, unless `kinks` is set.
"""

from fractions import Fraction
from random import Random

from derive.formula import nodes as n
from derive.formula.objective import Objective
from derive.formula.tree import free

M, N = n.Symbol("M"), n.Symbol("N")
ROWS, COLUMNS = n.upto(M), n.upto(N)
s, t = n.Symbol("s"), n.Symbol("t")
w, u, y = n.Symbol("w", (COLUMNS,)), n.Symbol("u", (COLUMNS,)), n.Symbol("y", (ROWS,))
A, B, X = n.Symbol("A", (COLUMNS, COLUMNS)), n.Symbol("B", (COLUMNS, COLUMNS)), n.Symbol("X", (ROWS, COLUMNS))

SMOOTH = ("sin", "cos", "tanh", "sigmoid", "arctan", "softplus")


def combination(random, depth, leaf, kinks=False):
    """Arithmetic and elementary functions over the scalars that `leaf()` gives."""
    if depth <= 0:
        return leaf()

    def part():
        return combination(random, depth - random.choice((1, 1, 2)), leaf, kinks)

    def number():
        return n.lift(random.choice((2, 3, 5, Fraction(1, 2))))

    forms = [
        lambda: part() + part(),
        lambda: part() - part(),
        lambda: part() * part(),
        lambda: number() * part(),
        lambda: part() + number(),
        lambda: part() ** random.choice((2, 3)),
        lambda: part() / (1 + part() ** 2),
        lambda: n.call(random.choice(SMOOTH), part()),
        lambda: n.call("exp", -(part() ** 2)) if depth < 3 else n.call("exp", leaf()),
        lambda: n.call(random.choice(("log", "sqrt")), 1 + part() ** 2),
    ]
    if kinks:
        forms += [lambda: n.call("abs", part() - 1), lambda: n.call(random.choice(("max", "min")), 1, part())]
    return random.choice(forms)()


def scalar(seed, depth=3, symbols=(s, t), kinks=False):
    """A function of scalar symbols."""
    random = Random(seed)
    return combination(random, depth, lambda: random.choice(symbols), kinks)


def indexed(seed, depth=2, kinks=False):
    """A scalar in index style: sums, some nested, over entries of w, u, y, A and X."""
    random = Random(seed)
    i, j, k = map(n.Symbol, "ijk")

    def at(base, *indices):
        return n.Entry(base, indices)

    def total(index, axis, *leaves):
        body = combination(random, random.randint(1, max(1, depth)), lambda: random.choice(leaves), kinks)
        return n.Sum(body, index, axis)

    score = n.Sum(at(X, j, k) * at(w, k), k, COLUMNS)
    forms = [
        lambda: total(k, COLUMNS, at(w, k), at(w, k), at(u, k), at(A, k, k)),
        lambda: total(j, ROWS, score, score, at(y, j)),
        lambda: n.Sum(total(k, COLUMNS, at(w, i), at(w, k), at(A, i, k)), i, COLUMNS),
    ]
    return combination(random, depth - 1, lambda: random.choice(forms)(), kinks)


def matrix(seed, depth=2):
    """An N × N matrix."""
    return _matrix(Random(seed), depth)


def vector(seed, depth=2):
    """A vector of length N."""
    return _vector(Random(seed), depth)


def matrix_scalar(seed, depth=2):
    """A scalar in matrix style, over w, u, y, A, B and X."""
    random = Random(seed)
    forms = [
        lambda: n.Dot(_vector(random, depth - 1), _vector(random, depth - 1)),
        lambda: n.Transpose(w) @ _matrix(random, depth - 1) @ _vector(random, depth - 1),
        lambda: n.Trace(_matrix(random, depth)),
        lambda: n.Det(_matrix(random, depth - 1)),
        lambda: n.Norm(_vector(random, depth), n.TWO) ** 2,
        lambda: n.Norm(X @ _vector(random, depth - 1) - y, n.TWO) ** 2,
    ]
    return combination(random, depth - 1, lambda: random.choice(forms)())


def objective(seed, depth=2, kinks=False):
    """A loss of w, in index style for an even seed and in matrix style for an odd one."""
    body = matrix_scalar(seed, depth) if seed % 2 else indexed(seed, depth, kinks)
    return Objective("L", (w,), body if "w" in free(body) else body + n.Dot(w, u))


def _vector(random, depth):
    if depth <= 0:
        return random.choice((w, w, u))
    forms = [
        lambda: _vector(random, depth - 1) + _vector(random, depth - 1),
        lambda: _vector(random, depth - 1) - 2 * _vector(random, depth - 1),
        lambda: _matrix(random, depth - 1) @ _vector(random, depth - 1),
        lambda: _vector(random, depth - 1) * _vector(random, depth - 1),
        lambda: n.call(random.choice(SMOOTH), _vector(random, depth - 1)),
        lambda: n.Transpose(X) @ (X @ _vector(random, depth - 1) - y),
    ]
    return random.choice(forms)()


def _matrix(random, depth):
    if depth <= 0:
        return random.choice((A, A, B))
    forms = [
        lambda: _matrix(random, depth - 1) + _matrix(random, depth - 1),
        lambda: _matrix(random, depth - 1) @ _matrix(random, depth - 1),
        lambda: n.Transpose(_matrix(random, depth - 1)),
        lambda: n.Inverse(random.choice((A, B))),
        lambda: _vector(random, depth - 1) @ n.Transpose(_vector(random, depth - 1)),
        lambda: n.Diag(_vector(random, depth - 1)),
        lambda: _matrix(random, depth - 1) + n.Identity(COLUMNS),
        lambda: n.Transpose(X) @ X,
    ]
    return random.choice(forms)()
