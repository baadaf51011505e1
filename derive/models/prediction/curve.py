"""The curve of a loss of residuals: the value of the target at which its residual vanishes.

A residual is where the target meets the fit: a difference such as log y − f or y/f − 1, a comparison, or the logarithm
of a ratio. It counts only if the loss rises as the target leaves the curve.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import sympy as sp

from derive.analysis.summands import summands, unified, varying_terms
from derive.errors import DeriveError
from derive.formula import nodes as n
from derive.formula.nodes import Formula, Symbol
from derive.formula.symbolic import Algebra
from derive.formula.symbolic.scalars import Expr
from derive.formula.tree import children, substitute, walk
from derive.models.prediction.probe import Probe, agree
from derive.models.prediction.row_terms import Supervised

_STEPS = np.geomspace(0.01, 30, 8)[:, None]  # how far the target is moved off the curve, relative to the curve's size


@dataclass(frozen=True)
class Curve:
    formula: Formula  # at the indices of the target
    is_symmetric: bool  # the loss is the same at equal distances on either side
    has_noise_model: bool  # further parameters, such as a scale, shape the loss around the curve
    is_tilted: bool  # a term without the target depends on the curve, as in a truncated or censored likelihood

    @property
    def is_centre(self) -> bool:
        """Whether the curve is also the mean, if the loss is a likelihood."""
        return self.is_symmetric and not self.is_tilted


def find_curve(loss: Supervised, relative: bool = True) -> Curve | None:
    """Return the fitted curve of a loss of residuals, or None. `relative` admits residuals such as y/f − 1."""

    def varies(formula: Formula) -> bool:
        return loss.reads_target(formula) or loss.is_fitted(formula)

    terms = [term for term in summands(loss.body, varies) if varies(term.formula)]
    residuals = []
    for term in terms:
        for residual in _residuals(loss, term.formula):
            if residual is None or residual == term.core:
                return None
            residuals.append(residual)
    meetings = (part for residual in residuals for part in walk(residual) if _meets(loss, part))
    is_relative = any(isinstance(part, n.Mul | n.Div | n.Pow) for part in meetings)
    formula = _common_root(loss, residuals) if relative or not is_relative else None
    if formula is None:
        return None
    with_target = n.add(filter(loss.reads_target, (term.formula for term in terms)))
    has_noise_model = not loss.parameters(with_target) <= loss.parameters(formula)
    without_penalty = varying_terms(loss.body, varies, loss.roles.rows)
    return _tested(loss, without_penalty, formula, is_relative, has_noise_model)


@np.errstate(all="ignore")
def find_match(loss: Supervised) -> Formula | None:
    """Return the output f if the loss is a divergence of y from f: least where y = f, at a value independent of y."""
    u, probe = loss.stand_in, Probe(loss.body)
    for output, term in loss.outputs.items():
        if loss.parameters(term):
            continue
        values = np.geomspace(0.1, 0.9, 5)[:, None]
        losses = probe(term, {u.name: values, loss.roles.target.name: values[:, None]})  # targets × outputs × points
        is_match = np.eye(len(values), dtype=bool)
        matched = losses[is_match]
        is_least = (losses[~is_match] > matched[0]).all()
        if np.isfinite(matched).all() and agree(matched, matched[0]).all() and is_least:
            return output
    return None


def _meets(loss: Supervised, formula: Formula) -> bool:
    return loss.reads_target(formula) and loss.is_fitted(formula)


def _residuals(loss: Supervised, formula: Formula) -> Iterator[Formula | None]:
    """Yield the innermost candidates for residuals, and None where target and fit are combined outside of any."""
    if not _meets(loss, formula):
        return
    inner = [residual for child in children(formula) for residual in _residuals(loss, child)]
    if inner and all(inner):
        yield from inner
    else:
        match formula:
            case n.Compare(_, left, right):
                yield left - right
            case n.Add() | n.Call("log"):
                yield formula
            case _:
                yield None


def _common_root(loss: Supervised, residuals: list[Formula]) -> Formula | None:
    """Return the target at which all residuals vanish, up to margins without parameters, as in y − f ± ε."""
    algebra = Algebra(loss.objective.facts, lambda part: not (loss.reads_target(part) or _may_cancel(part)))
    general = []
    for residual in residuals:
        entries = [part for part in walk(residual) if isinstance(part, n.Entry) and part.base == loss.roles.target]
        if len(entries) != 1:
            return None
        names = [index.name for index in entries[0].indices if isinstance(index, Symbol)]
        if len(names) == len(loss.indices):  # a lagged residual only repeats another
            general.append(substitute(residual, dict(zip(names, loss.indices, strict=True))))
    roots = {_solved(algebra.write(each), algebra.write(loss.observed), sp.S.Zero) for each in unified(*general)}
    if not roots or None in roots:
        return None
    shared = sp.Add(*set.intersection(*(set(sp.Add.make_args(root)) for root in roots)))
    try:
        formula, *margins = map(algebra.read, (shared, *(root - shared for root in roots)))
    except DeriveError:  # a root that is not real
        return None
    return formula if not any(map(loss.parameters, margins)) and loss.is_output(formula, loss.indices) else None


def _may_cancel(formula: Formula) -> bool:
    is_arithmetic = isinstance(formula, n.Number | n.Add | n.Neg | n.Mul | n.Div)
    return is_arithmetic or (isinstance(formula, n.Call) and formula.name in ("exp", "log"))


def _solved(side: Expr, y: Expr, value: Expr) -> Expr | None:
    """Solve side = value for y by inverting one operation at a time. Return None if that fails."""
    if side == y:
        return value
    holders = [part for part in side.args if part.has(y)]
    if side.is_Add and (parts := side.as_independent(y))[0] != 0:
        return _solved(parts[1], y, value - parts[0])
    if side.is_Mul and (parts := side.as_independent(y))[0] != 1:
        return _solved(parts[1], y, value / parts[0])
    if len(holders) > 1:  # as in the logit, log y − log(1 − y)
        if (combined := sp.logcombine(side, force=True)).func == sp.log:
            return _solved(combined, y, value)
        unknown, root = sp.solve_linear(side, value, [y]) if side.is_rational_function(y) else (None, None)
        return simplest(root) if unknown == y else None
    if side.is_Pow and holders == [side.base]:
        is_ambiguous = side.exp.is_even and not side.base.is_nonnegative
        return None if is_ambiguous else _solved(side.base, y, value ** (1 / side.exp))
    if side.is_Function and len(side.args) == 1 and hasattr(side, "inverse"):
        return _solved(side.args[0], y, side.inverse()(value))
    return None


def simplest(expr: Expr) -> Expr:
    """Return the form with the fewest exponentials, in which they are least likely to overflow against each other."""
    stand_ins = {power: sp.Dummy(positive=True) for power in sorted(expr.atoms(sp.exp), key=sp.default_sort_key)}
    flipped = sp.factor(expr.xreplace({power: 1 / symbol for power, symbol in stand_ins.items()}))
    forms = (sp.factor(expr), flipped.xreplace({symbol: 1 / power for power, symbol in stand_ins.items()}))
    return min(map(sp.powsimp, forms), key=lambda form: (form.count(sp.exp), sp.count_ops(form)))


@np.errstate(all="ignore")
def _tested(
    loss: Supervised, body: Formula, formula: Formula, is_relative: bool, has_noise_model: bool
) -> Curve | None:
    """Return the curve if the loss rises as the target leaves it. A one-sided loss of y·f is a margin loss: None."""
    probe = Probe(loss.body)
    centre = probe(formula)
    offsets = np.stack([-_STEPS, 0 * _STEPS, _STEPS]) * (1 + abs(centre))
    below, at, above = losses = probe(body, {loss.roles.target.name: centre + offsets})
    lower, higher = np.minimum(below, above), np.maximum(below, above)
    if not (lower > at if is_relative else (lower >= at) & (higher > at)).any():
        return None
    moved = probe.redrawn(loss.parameters(formula))
    change = probe(body, {**moved, loss.roles.target.name: probe(formula, moved) + offsets}) - losses
    near, far = change[2, 0], change[2, len(_STEPS) // 2]
    is_tilted = (agree(near, far) & np.isfinite(near) & (abs(near) > 1e-3)).any()
    is_symmetric = (agree(below, above) | np.isinf(higher)).all()
    return Curve(formula, bool(is_symmetric), has_noise_model, bool(is_tilted))
