"""The mean of the target under a likelihood, from the likelihood's own equation.

Let u be a number that the fit computes for a row. Under the model, ∂ℓ/∂u has mean zero. So if ∂ℓ/∂u = a y + b, the mean
of y is −b/a. That covers every exponential family, with any link, and terms of ℓ without u play no part.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import sympy as sp

from derive.analysis.summands import reads_other_rows, row_term, summands
from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.symbolic import Algebra
from derive.formula.tree import free, walk
from derive.models.prediction.curve import simplest
from derive.models.prediction.probe import Probe, agree
from derive.models.prediction.row_terms import Supervised, replaced


def find_mean(loss: Supervised) -> Formula | None:
    """Return the mean at the indices of the target, or None unless all the score equations that give one agree."""
    affine = [pair for pair in loss.outputs.items() if _is_affine(loss, pair[1])]
    affine = affine or [pair for pair in _scalar_parameters(loss) if _is_affine(loss, pair[1])]
    means, probe = list(filter(None, (_mean(loss, output, term) for output, term in affine))), Probe(loss.body)
    return means[0] if means and all(agree(probe(means[0]), probe(other)).all() for other in means[1:]) else None


def _scalar_parameters(loss: Supervised) -> Iterator[tuple[Formula, Formula]]:
    """Yield each unpenalised scalar parameter, such as λ in y log λ − λx, and the row's term with u in its place."""
    rows = loss.roles.rows
    has_sum = partial(reads_other_rows, rows=rows)
    every_term = [term.formula for term in summands(loss.body, has_sum, rows)]
    for parameter in loss.objective.parameters if loss.roles.target.axes == (rows,) else ():
        terms = [term for term in every_term if parameter.name in free(term)]
        is_of_rows = not parameter.axes and all(map(has_sum, terms))
        if is_of_rows and (term := row_term(n.add(terms), has_sum, rows, loss.indices[0])):
            yield parameter, replaced(term, {parameter: loss.stand_in})


@np.errstate(all="ignore")
def _is_affine(loss: Supervised, term: Formula) -> bool:
    """Return whether a change in u changes the term by an affine function of the target, at 0 too."""
    probe = Probe(loss.body)
    y = np.array([0.3, 0.7, 0, 0.5, 1, 2, 5, 2 * probe.largest])[:, None]
    before, after = (probe(term, {loss.roles.target.name: y} | probe.redrawn([loss.stand_in.name])) for _ in range(2))
    change = after - before
    line = change[0] + (change[1] - change[0]) * (y - y[0]) / (y[1] - y[0])
    errors = (abs(change - line) / ((1 + y) * (1 + abs(before) + abs(after))))[2:]
    return bool(np.isfinite(errors).any() and (errors[np.isfinite(errors)] < 1e-7).all())


def _mean(loss: Supervised, output: Formula, term: Formula) -> Formula | None:
    """Solve ∂ℓ/∂u = 0 for y. The target is assumed positive, which removes the cases that deal with y = 0."""
    algebra = Algebra([n.Compare(">", loss.roles.target, n.ZERO)])
    y, u = algebra.write(loss.observed), loss.stand_in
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
