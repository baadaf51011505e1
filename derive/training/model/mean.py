"""The mean of the target under a likelihood, from the likelihood's own equation.

Let u be a number that the fit computes for a row. Under the model, ∂ℓ/∂u has mean zero. So if ∂ℓ/∂u = a y + b, the mean
of y is −b/a. That covers every exponential family, with any link, and terms of ℓ without u play no part.
"""

import numpy as np
import sympy as sp

from derive.formula import nodes as n
from derive.formula.nodes import Formula, Symbol
from derive.formula.symbolic import Algebra
from derive.formula.tree import walk
from derive.training.model.curve import simplest
from derive.training.model.probe import Probe, agree
from derive.training.model.rows import Supervised, replaced

_TARGETS = np.array([0.3, 0.7, 0, 0.5, 1, 2, 5, 40])[:, None]


def find_mean(loss: Supervised) -> Formula | None:
    """The mean at the indices of the target, if the outputs that give one all give the same."""
    u = loss.stand_in
    found = [_mean(loss, term, u, output) for output, term in loss.outputs.items() if _is_affine(loss, term, u)]
    means, probe = list(filter(None, found)), Probe()
    return means[0] if means and all(agree(probe(means[0]), probe(other)).all() for other in means[1:]) else None


@np.errstate(all="ignore")
def _is_affine(loss: Supervised, term: Formula, u: Symbol) -> bool:
    """Whether a change in u changes the term by an affine function of the target, at 0 too."""
    probe, targets = Probe(), {loss.roles.target.name: _TARGETS}
    before, after = (probe(term, targets | probe.redrawn([u.name])) for _ in range(2))
    change = after - before
    line = change[0] + (change[1] - change[0]) * (_TARGETS - _TARGETS[0]) / (_TARGETS[1] - _TARGETS[0])
    errors = (abs(change - line) / (1 + abs(before) + abs(after)))[2:]
    return bool(np.isfinite(errors).any() and (errors[np.isfinite(errors)] < 1e-7).all())


def _mean(loss: Supervised, term: Formula, u: Symbol, output: Formula) -> Formula | None:
    """The root in y of ∂ℓ/∂u. The target is taken as positive, which settles the cases that deal with y = 0."""
    algebra = Algebra([n.Compare(">", loss.roles.target, n.ZERO)])
    y = algebra.write(loss.observed)
    slope = sp.diff(sp.expand_log(algebra.write(term), force=True), algebra.write(u))
    match [factor for factor in sp.Mul.make_args(sp.factor(sp.expand(slope))) if factor.has(y)]:
        case [factor] if not (coefficient := sp.diff(factor, y)).has(y) and coefficient != 0:
            root = simplest(-factor.subs(y, 0) / coefficient)
        case _:
            return None
    switches = [algebra.read(part) for part in sp.Mul.make_args(sp.factor(coefficient)) if part.is_zero is None]
    if any(loss.reads_inputs(part) and not loss.parameters(part) and u not in walk(part) for part in switches):
        return None  # a row's data can take its target out of the loss, as censoring does
    mean = replaced(algebra.read(root), {u: output})
    return mean if loss.is_output(mean, loss.indices) else None
