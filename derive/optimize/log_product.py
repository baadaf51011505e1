"""A product that is to be made large, such as a likelihood, is fitted through its logarithm, which cannot underflow."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from derive.algebra.arithmetic import unfolded
from derive.algebra.monomials import monomial
from derive.formula import nodes as n
from derive.formula.linear_combination import rational
from derive.formula.nodes import Formula
from derive.formula.objective import Objective
from derive.formula.tree import free
from derive.optimize.fit import Fit


@lru_cache(maxsize=256)
def negative_logarithm(objective: Objective) -> Formula | None:
    """Return −log P as a sum, if the loss is −P for a product P over rows, or of exponentials and powers."""
    product, varies = monomial(unfolded(objective.body)), objective.varies
    if product.coefficient >= 0 or not any(varies(base) and _can_underflow(base) for base, _ in product.powers):
        return None
    return -_logarithm(product.scaled(-1).formula, varies)


def as_written(fit: Fit) -> Fit:
    """Return a fit of −log P as one of −P."""
    history = tuple(replace(epoch, value=-float(np.exp(-epoch.value))) for epoch in fit.history)
    message = f"{fit.message}; the product was fitted through its logarithm, which is {-fit.value:.10g}"
    return replace(fit, value=-float(np.exp(-fit.value)), history=history, message=message)


def _can_underflow(factor: Formula) -> bool:
    match factor:
        case n.Pow(_, exponent):
            return bool(free(exponent))
        case n.Call("exp" | "normpdf") | n.Product():
            return True
    return False


def _logarithm(formula: Formula, varies: Callable[[Formula], bool]) -> Formula:
    """Expand the logarithm by its laws. It then has a value where every factor is positive, or an even power."""

    def log(part: Formula) -> Formula:
        return _logarithm(part, varies)

    match formula := unfolded(formula):
        case _ if not varies(formula):
            pass
        case n.Call("exp", (exponent,)):
            return exponent
        case n.Call("normpdf", (z,)):
            return -(z**2 + n.call("log", 2 * n.Constant("pi"))) / 2
        case n.Call("sqrt", (base,)):
            return log(base) / 2
        case n.Mul(factors):
            return n.add(map(log, factors))
        case n.Div(numerator, denominator):
            return log(numerator) - log(denominator)
        case n.Pow(base, exponent) if (rational(exponent) or 1) % 2:
            return exponent * log(base)
        case n.Product(body, index, axis, where):
            return n.Sum(log(body), index, axis, where)
    return n.call("log", formula)
