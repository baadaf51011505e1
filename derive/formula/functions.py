"""The table of elementary functions.

One record makes a function parse, print, differentiate, evaluate, compile and take part in proofs.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf, pi
from typing import Any, Literal, NamedTuple

import sympy as sp
from mpmath import mp
from sympy.polys import polyconfig

from derive.formula.nodes import ONE, TWO, ZERO, Compare, Constant, Formula, Indicator, call

# SymPy factors by Wang's algorithm, from the best of a few random points. Its usual three can all be unlucky,
# and lifting their spurious factors then takes minutes. More points change no result.
polyconfig.setup("eez_number_of_configs", 10)

PI = Constant("pi")


class Pieces(NamedTuple):
    """The smooth formulas that a function equals where its `kink` is positive, negative and zero."""

    above: Formula
    below: Formula
    at: Formula


@dataclass(frozen=True)
class Elementary:
    name: str
    spellings: tuple[str, ...]  # the operator names that denote it in LaTeX; the first is printed
    numeric: Callable[..., Any]  # on mpmath numbers
    symbolic: Callable[..., Any]  # on SymPy expressions
    partials: Callable[..., tuple[Formula, ...]]  # the derivative by each argument
    arity: int = 1
    domain: tuple[float, float] = (-inf, inf)
    values: tuple[float, float] = (-inf, inf)  # bounds, not necessarily attained
    slope: Literal["increasing", "decreasing"] | None = None  # weakly, in every argument
    curvature: Literal["convex", "concave"] | None = None
    log_curvature: Literal["convex", "concave"] | None = None  # of its logarithm
    positive: bool = False  # it never attains 0, which `values` and `slope` may leave open
    kink: Callable[..., Formula] | None = None  # vanishes where the function has a kink or a jump
    pieces: Callable[..., Pieces] | None = None  # if the sign of `kink` tells them apart
    continuous: bool = True
    principal: bool = False  # it is one branch of a many-valued inverse, and so can hide a kink, as in √(x²)
    expansion: Callable[..., Formula] | None = None  # the same function in terms of more basic ones


def _step(left: Formula, right: Formula = ZERO) -> Formula:
    return Indicator(Compare(">", left, right))


def _not_below(left: Formula, right: Formula) -> Formula:
    return Indicator(Compare(">=", left, right))


def _binomial_slopes(top: Formula, bottom: Formula) -> tuple[Formula, Formula]:
    whole, chosen, rest = (call("polygamma", 0, count + 1) for count in (top, bottom, top - bottom))
    return call("binomial", top, bottom) * (whole - rest), call("binomial", top, bottom) * (rest - chosen)


# At a kink, |z| has slope 0, and max and min follow their first argument, so that max(0, z) has slope 0 too.
# fmt: off
_TABLE = (
    Elementary("exp", ("exp",), mp.exp, sp.exp, lambda z: (call("exp", z),),
               values=(0, inf), slope="increasing", curvature="convex"),
    Elementary("log", ("log", "ln"), mp.log, sp.log, lambda z: (1 / z,),
               domain=(0, inf), slope="increasing", curvature="concave"),
    Elementary("sqrt", ("sqrt",), mp.sqrt, sp.sqrt, lambda z: (1 / (2 * call("sqrt", z)),),
               domain=(0, inf), values=(0, inf), slope="increasing", curvature="concave", principal=True,
               expansion=lambda z: z ** (ONE / TWO)),
    Elementary("sin", ("sin",), mp.sin, sp.sin, lambda z: (call("cos", z),), values=(-1, 1)),
    Elementary("cos", ("cos",), mp.cos, sp.cos, lambda z: (-call("sin", z),), values=(-1, 1)),
    Elementary("tan", ("tan", "tg"), mp.tan, sp.tan, lambda z: (1 + call("tan", z) ** 2,), continuous=False,
               expansion=lambda z: call("sin", z) / call("cos", z)),
    Elementary("cot", ("cot",), mp.cot, sp.cot, lambda z: (-(1 + call("cot", z) ** 2),), continuous=False,
               expansion=lambda z: call("cos", z) / call("sin", z)),
    Elementary("sec", ("sec",), mp.sec, sp.sec, lambda z: (call("sec", z) * call("tan", z),), continuous=False,
               expansion=lambda z: 1 / call("cos", z)),
    Elementary("csc", ("csc",), mp.csc, sp.csc, lambda z: (-(call("csc", z) * call("cot", z)),), continuous=False,
               expansion=lambda z: 1 / call("sin", z)),
    Elementary("arcsin", ("arcsin", "asin"), mp.asin, sp.asin, lambda z: (1 / call("sqrt", 1 - z**2),),
               domain=(-1, 1), values=(-pi / 2, pi / 2), slope="increasing", principal=True),
    Elementary("arccos", ("arccos", "acos"), mp.acos, sp.acos, lambda z: (-(1 / call("sqrt", 1 - z**2)),),
               domain=(-1, 1), values=(0, pi), slope="decreasing", principal=True,
               expansion=lambda z: PI / 2 - call("arcsin", z)),
    Elementary("arctan", ("arctan", "atan"), mp.atan, sp.atan, lambda z: (1 / (1 + z**2),),
               values=(-pi / 2, pi / 2), slope="increasing", principal=True),
    Elementary("sinh", ("sinh",), mp.sinh, sp.sinh, lambda z: (call("cosh", z),), slope="increasing",
               expansion=lambda z: (call("exp", z) - call("exp", -z)) / 2),
    Elementary("cosh", ("cosh",), mp.cosh, sp.cosh, lambda z: (call("sinh", z),), values=(1, inf), curvature="convex",
               expansion=lambda z: (call("exp", z) + call("exp", -z)) / 2),
    Elementary("tanh", ("tanh",), mp.tanh, sp.tanh, lambda z: (1 - call("tanh", z) ** 2,),
               values=(-1, 1), slope="increasing", expansion=lambda z: call("sinh", z) / call("cosh", z)),
    Elementary("sech", ("sech",), mp.sech, sp.sech, lambda z: (-(call("sech", z) * call("tanh", z)),),
               values=(0, 1), positive=True, expansion=lambda z: 1 / call("cosh", z)),
    Elementary("arsinh", ("arsinh", "arcsinh", "asinh"), mp.asinh, sp.asinh, lambda z: (1 / call("sqrt", 1 + z**2),),
               slope="increasing", expansion=lambda z: call("log", z + call("sqrt", 1 + z**2))),
    Elementary("artanh", ("artanh", "arctanh", "atanh"), mp.atanh, sp.atanh, lambda z: (1 / (1 - z**2),),
               domain=(-1, 1), slope="increasing", expansion=lambda z: (call("log", 1 + z) - call("log", 1 - z)) / 2),
    Elementary("sigmoid", ("sigmoid", "expit", "logistic"), mp.sigmoid, lambda z: 1 / (1 + sp.exp(-z)),
               lambda z: (call("sigmoid", z) * (1 - call("sigmoid", z)),), values=(0, 1), slope="increasing",
               expansion=lambda z: 1 / (1 + call("exp", -z))),
    Elementary("softplus", ("softplus",), lambda z: mp.log1p(mp.exp(z)), lambda z: sp.log(1 + sp.exp(z)),
               lambda z: (call("sigmoid", z),), values=(0, inf), slope="increasing", curvature="convex",
               expansion=lambda z: call("log", 1 + call("exp", z))),
    Elementary("erf", ("erf",), mp.erf, sp.erf, lambda z: (2 / call("sqrt", PI) * call("exp", -(z**2)),),
               values=(-1, 1), slope="increasing"),
    Elementary("erfc", ("erfc",), mp.erfc, sp.erfc, lambda z: (-(2 / call("sqrt", PI) * call("exp", -(z**2))),),
               values=(0, 2), slope="decreasing", log_curvature="concave", expansion=lambda z: 1 - call("erf", z)),
    Elementary("normcdf", (r"\Phi", "normcdf"), mp.ncdf, lambda z: sp.erfc(-z / sp.sqrt(2)) / 2,
               lambda z: (call("normpdf", z),), values=(0, 1), slope="increasing", log_curvature="concave",
               expansion=lambda z: (1 + call("erf", z / call("sqrt", 2))) / 2),
    Elementary("normpdf", ("normpdf",), mp.npdf, lambda z: sp.exp(-(z**2) / 2) / sp.sqrt(2 * sp.pi),
               lambda z: (-(z * call("normpdf", z)),), values=(0, 1), positive=True,
               expansion=lambda z: call("exp", -(z**2) / 2) / call("sqrt", 2 * PI)),
    Elementary("gamma", (r"\Gamma",), mp.gamma, sp.gamma, lambda z: (call("gamma", z) * call("polygamma", 0, z),),
               domain=(0, inf), values=(0, inf), positive=True, curvature="convex", log_curvature="convex"),
    Elementary("polygamma", ("polygamma",), lambda k, z: mp.psi(int(k), z), sp.polygamma,
               lambda k, z: (ZERO, call("polygamma", k + 1, z)), arity=2),
    Elementary("factorial", (), mp.factorial, sp.factorial,
               lambda z: (call("factorial", z) * call("polygamma", 0, z + 1),),
               domain=(0, inf), values=(0, inf), positive=True, log_curvature="convex",
               expansion=lambda z: call("gamma", z + 1)),
    Elementary("binomial", (), mp.binomial, sp.binomial, _binomial_slopes, arity=2),
    Elementary("abs", ("abs",), abs, sp.Abs, lambda z: (call("sign", z),),
               values=(0, inf), curvature="convex", kink=lambda z: z, pieces=lambda z: Pieces(z, -z, z)),
    Elementary("relu", ("ReLU", "relu"), lambda z: max(z, mp.zero), lambda z: sp.Max(0, z), lambda z: (_step(z),),
               values=(0, inf), slope="increasing", curvature="convex", kink=lambda z: z,
               pieces=lambda z: Pieces(z, ZERO, ZERO), expansion=lambda z: call("max", z, 0)),
    Elementary("max", ("max",), max, sp.Max, lambda a, b: (_not_below(a, b), _step(b, a)), arity=2,
               slope="increasing", curvature="convex", kink=lambda a, b: a - b, pieces=lambda a, b: Pieces(a, b, a),
               expansion=lambda a, b: (a + b + call("abs", a - b)) / 2),
    Elementary("min", ("min",), min, sp.Min, lambda a, b: (_not_below(b, a), _step(a, b)), arity=2,
               slope="increasing", curvature="concave", kink=lambda a, b: a - b, pieces=lambda a, b: Pieces(b, a, b),
               expansion=lambda a, b: (a + b - call("abs", a - b)) / 2),
    Elementary("sign", ("sign", "sgn"), mp.sign, sp.sign, lambda z: (ZERO,),
               values=(-1, 1), slope="increasing", kink=lambda z: z, continuous=False,
               pieces=lambda z: Pieces(ONE, -ONE, ZERO)),
    Elementary("floor", ("floor",), mp.floor, sp.floor, lambda z: (ZERO,),
               slope="increasing", kink=lambda z: call("sin", PI * z), continuous=False),
    Elementary("ceiling", ("ceil",), mp.ceil, sp.ceiling, lambda z: (ZERO,),
               slope="increasing", kink=lambda z: call("sin", PI * z), continuous=False),
)
# fmt: on

FUNCTIONS = {function.name: function for function in _TABLE}
