"""Seeded random identities, true and false, each as a short document with its declarations.

A true one is a law of algebra or calculus over random parts. A false one is a common slip in that law, or the law
off by a billionth. The slip is used only if the two trees differ at a point, so the label owes nothing to the
reader, the sampler or the prover. `KINDS` adds the same laws in other letters, and the generators in `claims`.
"""

from contextlib import suppress
from functools import partial
from random import Random

import numpy as np

from derive import DeriveError, check_text
from derive.evaluate.evaluator import evaluate
from derive.formula import nodes as n
from derive.formula.tree import free, substitute
from derive.latex.printer import Letters, latex
from derive.latex.printer.operator_notation import REALS, member
from tests import formulas
from tests.checking import claims
from tests.formulas import COLUMNS, A, s, t, u, w

SIZES = {"M": 4, "N": 3}
OTHER_LETTERS = (*"abcfghpqrvxyzBCDEFGHKLPRSUVWXYZ", "alpha", "beta", "gamma", "delta", "theta", "mu", "phi", "Sigma")


def laws(random):
    """Triples of a left side, a right side that equals it, and a slip."""

    def two(generate, depth, **options):
        return [generate(random.getrandbits(32), depth, **options) for _ in range(2)]

    i, k = n.Symbol("i"), n.Symbol("k")
    (f, g), (p, q), (x, z) = two(formulas.scalar, 2), two(formulas.matrix, 1), two(formulas.vector, 1)
    a, b = random.choice(
        (two(formulas.scalar, 2, kinks=True), two(formulas.indexed, 1), two(formulas.matrix_scalar, 1))
    )
    w_i, w_k, u_k, A_ik, A_ki = (
        n.Entry(w, (i,)),
        n.Entry(w, (k,)),
        n.Entry(u, (k,)),
        n.Entry(A, (i, k)),
        n.Entry(A, (k, i)),
    )
    h = formulas.scalar(random.getrandbits(32), 2, symbols=(w_k, u_k))
    T, call = n.Transpose, n.call

    def d(body):
        return n.Derivative(body, s)

    def over(body, *indices):
        return over(n.Sum(body, indices[-1], COLUMNS), *indices[:-1]) if indices else body

    return [
        ((a + b) ** 2, a**2 + 2 * a * b + b**2, a**2 + a * b + b**2),
        ((a - b) * (a + b), a**2 - b**2, a**2 + b**2),
        (call("sqrt", a**2), call("abs", a), a),
        (call("max", a, b), (a + b + call("abs", a - b)) / 2, (a + b - call("abs", a - b)) / 2),
        (call("exp", f + g), call("exp", f) * call("exp", g), call("exp", f) + call("exp", g)),
        (call("log", (1 + a**2) ** 3), 3 * call("log", 1 + a**2), call("log", 1 + a**2) ** 3),
        (call("sin", 2 * f), 2 * call("sin", f) * call("cos", f), call("sin", f) * call("cos", f)),
        (call("sigmoid", -f), 1 - call("sigmoid", f), -call("sigmoid", f)),
        (d(f * g * s), f * g + s * (d(f) * g + f * d(g)), f * g + s * d(f) * d(g)),
        (d(call("sin", f + s)), call("cos", f + s) * (d(f) + 1), call("cos", f + s)),
        (over(f * h + u_k, k), f * over(h, k) + over(u_k, k), f * (over(h, k) + over(u_k, k))),
        (over(h * w_i * A_ik, i, k), over(h * over(w_i * A_ik, i), k), over(h * over(w_i * A_ki, i), k)),
        (over(w_i, i) * over(h, k), over(w_i * h, i, k), over(w_k * h, k)),
        (T(p @ q), T(q) @ T(p), T(p) @ T(q)),
        (n.Trace(p @ q @ A), n.Trace(A @ p @ q), n.Trace(q @ p @ A)),
        (n.Det(p @ A), n.Det(p) * n.Det(A), n.Det(p) + n.Det(A)),
        ((p + q) @ (p - q), p @ p - p @ q + q @ p - q @ q, p @ p - q @ q),
        (n.Dot(x, p @ z), n.Dot(T(p) @ x, z), n.Dot(p @ x, z)),
        (n.Norm(x - z, n.TWO) ** 2, n.Dot(x, x) - 2 * n.Dot(x, z) + n.Dot(z, z), n.Dot(x, x) - n.Dot(z, z)),
        (n.Derivative(f * (T(w) @ A @ w), w), f * ((A + T(A)) @ w), 2 * f * (A @ w)),
    ]


def differ(left, right, seed):
    random = np.random.default_rng(seed)
    values = dict(SIZES)
    for name, symbol in free(n.Compare("=", left, right)).items():
        values.setdefault(name, random.normal(size=[SIZES[axis.last.name] for axis in symbol.axes]))
    with suppress(DeriveError):
        return not np.allclose(*(np.array(evaluate(side, values), dtype=float) for side in (left, right)))
    return False


def identity(seed, renamed=False):
    """A document, and whether its last link is true, as it is for an even seed. A chain shows that it is asserted."""
    random = Random(seed)
    left, right, slip = random.choice(laws(random))
    if seed % 2:
        nudge = t / 10**9 * n.Filled(n.ONE, right.shape) if right.shape else t / 10**9
        right = slip if random.random() < 0.8 and differ(left, slip, seed) else right + nudge
    claim = n.Compare("=", left, right)
    if renamed:
        symbols = [each for name, each in free(claim).items() if name not in SIZES]
        pairs = zip(symbols, random.sample(OTHER_LETTERS, len(symbols)), strict=True)
        claim = substitute(claim, {old.name: n.Symbol(new, old.axes) for old, new in pairs})
    letters = Letters(claim)
    declarations = [member(each, REALS, letters).latex for name, each in free(claim).items() if name not in SIZES]
    declared = ", ".join(f"${each}$" for each in [*declarations, r"\sigma(z) = \frac{1}{1 + e^{-z}}"])
    return f"Let {declared}. Then\n\n$$\nQ = {latex(claim)}\n$$\n", not seed % 2


def stated(generate, seed):
    """A document with a generated claim, which is true for an even seed. Its premises stand in one of three places."""
    random = Random(seed // 2)
    true, false, *premises = generate(random)
    claim = false if seed % 2 else true
    in_prose = "".join(f"Let ${each}$. " for each in premises)
    in_hints = "".join(f"<!-- derive: given {each} -->\n" for each in premises)
    beside = "".join(f",\n\\quad {each}" for each in premises)
    before, after = random.choice(((in_prose, ""), (in_hints, ""), ("", beside)))
    return f"{before}\nWe have the identity\n\n$$\n{claim}{after}\n$$\n", not seed % 2


GENERATORS = (claims.expectations, claims.premises, claims.parity, claims.limits, claims.decimals, claims.precision)
KINDS = {"laws": identity, "renamed": partial(identity, renamed=True)}
KINDS |= {generate.__name__: partial(stated, generate) for generate in GENERATORS}


def verdict_on(document):
    """Of the last link in the display's first line. Premises may follow in later lines."""
    line = document.splitlines().index("$$") + 2
    return [each.verdict for each in check_text(document).claims if each.line == line][-1]


def is_unsound(verdict, is_true):
    return verdict in (("wrong",) if is_true else ("proved", "tested"))
