"""Minimise piecewise linear-quadratic row losses with kinks, by the method of multipliers.

Such a loss is a quadratic plus Σₖ Jₖ (z − tₖ)₊ + ½ Qₖ (z − tₖ)₊², with knots tₖ from the formula. Each hinge is
max u·(z − t) over 0 ≤ u ≤ 1. A stage rounds it off around the last multiplier u, minimises the differentiable
result by Newton's method, and takes the maximising u. The rounding need not vanish for this to converge
(Bertsekas, Constrained Optimization and Lagrange Multiplier Methods, chapter 3), and the duality gap ends it.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from derive.arrays import Array, Vector
from derive.codegen.calculator import Calculator, calculator
from derive.optimize.fit import Ending, Outcome, Run
from derive.optimize.linear import passes
from derive.optimize.linear.blocks import Block, Columns
from derive.optimize.linear.breakpoints import breakpoints
from derive.optimize.linear.hessian_policy import HessianLevel, HessianPolicy
from derive.optimize.linear.newton import Newton
from derive.optimize.linear.rowloss import DerivedLoss, RowFormula
from derive.optimize.linear.rowsum import RowSum
from derive.optimize.linear.uniqueness import level_shift

_STAGES, _ITERATIONS = 200, 2000
_GAP = 1e-10  # relative to the loss
_ROUNDING = 1e-13


class _Piece(NamedTuple):
    """A quadratic, given by its value, slope and curvature at one point."""

    at: Array
    value: Array
    slope: Array
    curvature: Array

    def moved(self, to: Array) -> "_Piece":
        step = to - self.at
        return _Piece(
            to,
            self.value + step * (self.slope + self.curvature * step / 2),
            self.slope + self.curvature * step,
            self.curvature,
        )


class _Knot(NamedTuple):
    at: Array
    jump: Array  # in the slope
    curvature: Array  # the jump in the curvature
    multiplier: Array


class _Gaps(NamedTuple):
    """Sums over all knots, weighted by their jumps."""

    gap: float  # the duality gap
    distance: float  # of the scores from the knots
    jumps: float
    magnitude: float  # of the terms that the scores add up


class Shape(NamedTuple):
    """Whether, with these data, every row's loss is convex, and whether any has a kink."""

    is_convex: bool
    has_kinks: bool


def shape_of(problem: RowSum, loss: DerivedLoss) -> Shape | None:
    """Return the shape of the row losses, or None unless they are piecewise linear-quadratic with known knots."""
    if _knots(loss.formula) is None:
        return None
    flaws, kinks = problem.data.total(partial(_check_pieces, loss))
    return Shape(not flaws, bool(kinks))


def minimise(problem: RowSum, loss: DerivedLoss, theta: Vector, run: Run) -> Ending:
    table, coefficients = problem.data.with_columns(partial(_table, loss)), problem.embedding.coefficients

    def measured(width: float) -> _Gaps:
        return _Gaps(*table.total(partial(_gaps, width, coefficients(theta))))

    gaps = measured(1.0)
    width, tolerance, last_gap, noise, spent = gaps.distance / gaps.jumps or 1.0, 1e-4, np.inf, 0.0, 0
    for _ in run.iterations(_STAGES):
        rounded = problem.over(_SmoothedLoss(width), table)
        start = rounded.at(theta)
        policy = HessianPolicy(rounded, start, passes=spent)
        newton = Newton(policy, start, tolerance)
        outcome, theta = newton.run(range(_ITERATIONS)), newton.point.theta
        point = problem.at(theta)
        value = point.value
        run.record(value)
        if outcome is Outcome.NO_OPTIMUM:
            return Ending(theta, outcome)
        gaps = measured(width)
        noise = max(noise, 1e-14 * gaps.magnitude)  # or no test would end an approach to θ = 0
        is_closed = gaps.gap <= _GAP * abs(value) + noise
        if is_closed and tolerance <= _GAP and (outcome is Outcome.OPTIMUM or newton.decrement <= noise):
            return Ending(
                theta, Outcome.OPTIMUM, level_shift(problem, policy, point._replace(gradient=newton.point.gradient))
            )
        table = table.with_columns(partial(_with_new_multipliers, width, coefficients(theta)))
        # A narrower rounding speeds the stages up, but slows down a descent that has no Hessian.
        if outcome is not Outcome.OPTIMUM:
            width *= 4
        elif (policy.level is HessianLevel.EXACT and policy.passes - spent < 30) or gaps.gap > 0.8 * last_gap:
            width = _narrowed(width, gaps)
        tolerance = _GAP / 10 if is_closed else min(0.1 * gaps.gap / (abs(value) or gaps.gap), tolerance)
        last_gap, spent = gaps.gap, policy.passes
    return Ending(theta, Outcome.UNFINISHED)


def _narrowed(width: float, gaps: _Gaps) -> float:
    narrowest = (1e-6 * gaps.distance + 1e-10 * gaps.magnitude) / gaps.jumps
    return max(min(width / 4, gaps.distance / gaps.jumps), width / 32, narrowest)


class _SmoothedLoss(passes.RowLoss):
    """The loss given by `_table`, with each hinge smoothed over an interval of this width."""

    has_one_score, is_piecewise, is_quadratic = True, True, False

    def __init__(self, width: float) -> None:
        self.width = width

    def derivatives(self, scores: Array, columns: Columns, order: passes.Order) -> Sequence[Array]:
        _, value, slope, curvature = _Piece(*columns[:4]).moved(scores)
        for knot in _knots_in(columns):
            past = scores - knot.at
            if knot.curvature.any():
                rise = knot.curvature * np.maximum(past, 0)
                value, slope, curvature = value + rise * past / 2, slope + rise, curvature + knot.curvature * (past > 0)
            share = _multiplier(knot, scores, self.width)
            value += knot.jump * (share * past - self.width / 2 * (share - knot.multiplier) ** 2)
            slope += knot.jump * share
            if order != "slope":
                curvature = curvature + knot.jump / self.width * ((share > 0) & (share < 1))
        return (value, slope) if order == "slope" else (value, slope, curvature)


def _multiplier(knot: _Knot, z: Array, width: float) -> Array:
    return np.clip(knot.multiplier + (z - knot.at) / width, 0, 1)  # type: ignore[no-any-return]


def _knots_in(columns: Columns) -> list[_Knot]:
    return [_Knot(*columns[start : start + 4]) for start in range(4, len(columns), 4)]


def _scores(coefficients: Array, block: Block) -> Array:
    return np.concatenate([passes.scores_of(tile, coefficients)[:, 0] for tile in passes.pieces(block, coefficients)])


def _gaps(width: float, coefficients: Array, block: Block) -> Array:
    """The fields of `_Gaps`, for one block."""
    z, sums = _scores(coefficients, block), np.zeros(4)
    tiles = block.tiles(coefficients.size)
    sizes = np.concatenate([passes.scores_of(Block(abs(tile.features), ()), abs(coefficients))[:, 0] for tile in tiles])
    for knot in _knots_in(block.columns):
        past = z - knot.at
        gap = np.maximum(past, 0) - _multiplier(knot, z, width) * past
        sums += [(knot.jump * part).sum() for part in (gap, abs(past), 1, sizes)]
    return sums


def _with_new_multipliers(width: float, coefficients: Array, block: Block) -> Columns:
    z = _scores(coefficients, block)
    knots = (knot._replace(multiplier=_multiplier(knot, z, width)) for knot in _knots_in(block.columns))
    return *block.columns[:4], *(column for knot in knots for column in knot)


@np.errstate(all="ignore")
def _table(loss: DerivedLoss, block: Block) -> Columns:
    """Tabulate each row's loss as columns: the leftmost piece, then each knot. A constant column takes no memory."""
    adjacent = list(_adjacent_pieces(loss, block))
    columns = list(adjacent[0][0])
    for left, right in adjacent:
        knot = _Knot(left.at, _jump(left, right), right.curvature - left.curvature, multiplier=np.array([0.5]))
        if knot.jump.any() or knot.curvature.any():
            columns += knot
    return tuple(column if np.ptp(column) else np.broadcast_to(column[0], len(block)) for column in columns)


@np.errstate(all="ignore")
def _check_pieces(loss: DerivedLoss, block: Block) -> Array:
    """Whether some row is not convex, and whether some has a kink."""
    flaws = kinks = False
    for left, right in _adjacent_pieces(loss, block):
        jump, noise = _jump(left, right), 1e3 * _ROUNDING * (1 + abs(left.at)) * (_noise(left) + _noise(right))
        is_continuous = abs(right.value - left.value) <= noise + _ROUNDING * abs(left.value)
        flaws |= not (is_continuous & (jump >= 0) & (left.curvature >= 0) & (right.curvature >= 0)).all()
        kinks |= bool(jump.any())
    return np.array([flaws, kinks])


def _noise(piece: _Piece) -> Array:
    """The size of the terms that make up the slope."""
    return abs(piece.slope) + abs(piece.curvature) * (1 + abs(piece.at))  # type: ignore[no-any-return]


def _jump(left: _Piece, right: _Piece) -> Array:
    jump = right.slope - left.slope
    return np.where(abs(jump) > _ROUNDING * (_noise(left) + _noise(right)), jump, 0)


def _adjacent_pieces(loss: DerivedLoss, block: Block) -> Iterator[tuple[_Piece, _Piece]]:
    """Yield the two pieces that meet at each knot, from left to right. Each is evaluated well inside its interval."""
    compute = _knots(loss.formula)
    assert compute is not None
    symbols = (*loss.formula.columns, *loss.formula.constants)
    values = {symbol.name: value for symbol, value in zip(symbols, (*block.columns, *loss.constants), strict=True)}
    unsorted = np.broadcast_arrays(np.zeros(len(block)), *compute(values))
    knots = np.sort(np.nan_to_num(unsorted[1:] or unsorted, posinf=0, neginf=0), axis=0)

    def piece(at: Array) -> _Piece:
        return _Piece(at, *loss.derivatives(at, block.columns, "diagonal"))

    left = piece(knots[0] - (1 + abs(knots[0])))
    for knot, following in pairwise([*knots, knots[-1] + 2 * (1 + abs(knots[-1]))]):
        right = piece((knot + following) / 2)
        if (is_empty := following - knot <= _ROUNDING * abs(knot)).any():
            right = _Piece(*np.where(is_empty, left, right))
        yield left.moved(knot), right.moved(knot)
        left = right


@lru_cache(maxsize=256)
def _knots(formula: RowFormula) -> Calculator | None:
    knots = breakpoints(formula.body, formula.score) if formula.is_scalar else None
    return None if knots is None else calculator(knots, formula.conventions)
