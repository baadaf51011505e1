"""For each type of node, a scalar function of t that holds it, and a point at which all of them are smooth."""

from fractions import Fraction

import numpy as np

from derive.formula import nodes as n

AXIS = n.upto(n.Symbol("N"))
t, s, j = n.Symbol("t"), n.Symbol("s"), n.Symbol("j")
v, A = n.Symbol("v", (AXIS,)), n.Symbol("A", (AXIS, AXIS))
POINT = {"t": 0.75, "N": 3, "v": np.array([2.0, -1.0, 0.5]), "A": np.array([[3.0, 1, 0], [-1, 2, 1], [0.5, 0, 4]])}

_term, _moved, _matrix = t * n.Entry(v, (j,)), t * v, A + t * n.Identity(AXIS)
_is_small, _cube = n.Compare("<", t, n.ONE), n.Function("f", (s,), s**3)


def _where(condition):
    return t * n.Indicator(condition)


HOLDING = {
    n.Number: t * n.Number(Fraction(1, 3)),
    n.Constant: t * n.Constant("pi"),
    n.Symbol: t,
    n.Named: n.Named("r", t - 1) ** 2,
    n.Function: n.Apply(_cube, (t,)),
    n.Apply: n.Apply(_cube, (2 * t,), (0,)),
    n.Add: t + 1,
    n.Neg: -t,
    n.Mul: t * t,
    n.Div: 1 / t,
    n.Pow: t**t,
    n.Call: n.call("tanh", t),
    n.Entry: t * n.Dot(n.Entry(A, (None, n.TWO)), v),
    n.Sum: n.Sum(_term, j, AXIS, n.Compare("!=", j, n.TWO)),
    n.Product: n.Product(_term, j, AXIS),
    n.Maximum: n.Maximum(_term, j, AXIS),
    n.Minimum: n.Minimum(_term, j, AXIS),
    n.Array: n.Dot(n.Array(_term, j, AXIS), v),
    n.Delta: n.Sum(_term * n.Delta(j, n.ONE), j, AXIS),
    n.Grid: n.Trace(n.Grid(((t, n.ONE), (n.TWO, t**2)))),
    n.Filled: n.Dot(n.Filled(t, (AXIS,)), v),
    n.Identity: n.Trace(_matrix),
    n.MatMul: n.Dot(v, A @ _moved),
    n.Dot: n.Dot(_moved, _moved),
    n.Transpose: n.Transpose(v) @ n.Transpose(_matrix) @ v,
    n.Inverse: n.Trace(n.Inverse(_matrix)),
    n.Trace: n.Trace(t * A),
    n.Det: n.Det(_matrix),
    n.Diag: n.Dot(n.Diag(_matrix), n.Diag(_moved) @ v),
    n.Norm: n.Norm(_moved, n.lift(3)),
    n.Opaque: n.Trace(n.Opaque("pseudoinverse", (_matrix,), A.shape)),
    n.Compare: _where(_is_small),
    n.Logic: _where(n.Logic("or", (_is_small, n.Compare(">", t, n.TWO)))),
    n.Member: n.Sum(_term, j, AXIS, n.Member(j, (n.ONE, n.TWO))),
    n.Has: _where(n.Has(A, "invertible")),
    n.Indicator: _where(n.Compare(">", t, n.ZERO)),
    n.Cases: n.Cases((t**2, t), (_is_small,)),
    n.Derivative: n.Derivative(t**3, t),
    n.At: n.At(s**2, (s,), (t + 1,)),
    n.Limit: n.Limit(n.call("sin", s * t) / s, s, n.ZERO),
    n.Integral: n.Integral(s * t, s, n.ZERO, t),
    n.Expectation: n.Expectation(t**2, ()),
}
