"""Seeded random losses, built so that many are convex and many nearly so."""

from fractions import Fraction
from random import Random

from derive.formula import nodes as n
from derive.formula.objective import Objective
from derive.formula.tree import free

x, y, c, p, M, N, j = map(n.Symbol, "xycpMNj")
w, u, X = n.Symbol("w", (n.upto(N),)), n.Symbol("u", (n.upto(N),)), n.Symbol("X", (n.upto(M), n.upto(N)))
A = n.Symbol("A", (n.upto(N), n.upto(N)))
FACTS = (n.Compare(">", p, n.ZERO), n.Has(A, "positive semidefinite"))
FUNCTIONS = ("exp", "log", "sqrt", "abs", "abs", "relu", "cosh", "softplus", "sigmoid", "tanh", "sign", "normcdf")
POWERS = (2, 2, 2, 3, 4, -1, -2, Fraction(1, 2), Fraction(3, 2), p)


def formula(random, depth, leaves):
    if depth <= 0:
        return random.choice(leaves)

    def part():
        return formula(random, depth - random.choice((1, 1, 2)), leaves)

    def constant():
        return n.lift(random.choice((1, 1, 2, 3, Fraction(1, 2), c, p)))

    def cases():
        condition = n.Compare(random.choice(("<", "<=", ">")), random.choice(leaves), random.choice((n.ZERO, n.ONE, p)))
        return n.Cases((part(), part()), (condition,))

    forms = [
        lambda: part() + part(),
        lambda: part() + part(),
        lambda: part() - part(),
        lambda: -part(),
        lambda: part() * part(),
        lambda: part() / part(),
        lambda: constant() * part(),
        lambda: part() + constant(),
        lambda: part() - constant(),
        lambda: part() ** random.choice(POWERS),
        lambda: part() ** random.choice(POWERS),
        lambda: n.call(random.choice(FUNCTIONS), part()),
        lambda: n.call(random.choice(FUNCTIONS), part()),
        lambda: -n.call(random.choice(("log", "sqrt")), part()),
        lambda: n.call(random.choice(("max", "min")), part(), random.choice((constant, part))()),
        cases,
    ]
    return random.choice(forms)()


def loss(seed, depth=3):
    """A function of one scalar, of two, or of a vector, by turns."""
    random = Random(seed)
    if seed % 3 < 2:
        parameters = (x, y)[: 1 + seed % 3]
        body = formula(random, depth, parameters)
    else:
        parameters, score = (w,), n.Dot(w, n.Entry(X, (j,)))
        rows = n.Sum(formula(random, depth - 1, [score]), j, n.upto(M))
        leaves = [rows, rows, n.Dot(w, u), n.Norm(w - u, n.TWO), n.Transpose(w) @ A @ w]
        body = formula(random, depth - 1, leaves)
    return Objective("L", parameters, body, tuple(fact for fact in FACTS if free(fact).keys() & free(body).keys()))
