"""Find a classifier's decision rule, and whether it is a likelihood, by evaluating its loss over a range of scores.

If e^(−loss) adds up to 1 over the classes at every score, the loss is a negative log-likelihood, and those terms are
the probabilities. Each class's loss may carry a weight, and each row's.
"""

import pickle
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from derive.analysis.summands import reads_other_rows
from derive.arrays import Array
from derive.errors import DeriveError
from derive.formula import nodes as n
from derive.formula.nodes import Formula, Symbol
from derive.formula.tree import free
from derive.models.design import Design
from derive.models.prediction.class_loss import RowLoss
from derive.models.prediction.rule import Prediction, undefined
from derive.optimize.trainer import evaluate

Data = Mapping[str, Any]

_SCORES = np.linspace(-5, 5, 21)


@dataclass(frozen=True, eq=False)
class ClassLosses:
    """The loss that a row would have in each class. `examples` holds each class's target.

    Before a fit there are no `params`, nor `widths` of the inputs, and only a loss that can do without them is probed.
    """

    design: Design
    examples: Array
    constants: Data
    params: Data = field(default_factory=dict)
    widths: Mapping[str, int] = field(default_factory=dict)

    def for_fit(self, params: Data) -> "ClassLosses":
        """Return the class losses at fitted parameters. Fits that agree in all that is probed share a cached result."""
        read = free(self._row_loss.total)
        kept = {name: each if name in read else np.broadcast_to(0.0, np.shape(each)) for name, each in params.items()}
        return _first_like(replace(self, params=kept))

    def __hash__(self) -> int:
        return hash(self._identity)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ClassLosses) and self._identity == other._identity

    @cached_property
    def _identity(self) -> tuple[Design, bytes]:
        read = free(self._row_loss.total)
        params = {name: each if name in read else np.shape(each) for name, each in self.params.items()}
        return self.design, pickle.dumps((self.examples, dict(self.constants), params, self.widths))

    @property
    def score(self) -> Prediction | None:
        """The score, if there is just one: a number, or a number for each class."""
        return self._row_loss.scores[0][1] if len(self._row_loss.scores) == 1 else None

    @cached_property
    def prediction(self) -> Prediction | None:
        """The score or estimate that decides the class. None if the class is the one with the least loss."""
        if self.is_likelihood:
            return self.score if self.slope else None
        if self.design.estimate:
            return self.design.estimate
        if not self._is_split_at_zero:
            return self.design.prediction
        if self.score and (self._width or 2) >= len(self.examples):
            return self.score
        if self.is_comparable:
            return None
        raise undefined(self.design.roles.target, "no rule for the class")

    @property
    def is_comparable(self) -> bool:
        """Whether a row's loss in each class can be computed without the other rows."""
        by_class = self._row_loss.by_class
        is_of_row = isinstance(by_class, n.Array) and not reads_other_rows(by_class.body, self.design.roles.rows)
        return is_of_row and self._probed is not None

    @property
    def is_likelihood(self) -> bool:
        return self.factors is not None

    @cached_property
    def direction(self) -> int:
        """1 if a class is fitted better by a high score, and −1 if by a low one. Of two, the class is the second."""
        ((z, _),), count = self._row_loss.scores, len(self.examples)
        high = np.eye(count, self._width) if self._width else np.linspace(-1, 1, count)
        given = {**self._inputs(count), self._row_loss.examples.name: self.examples}
        rising, falling = (self._computed(self._row_loss.total, given | {z.name: sign * high}) for sign in (1, -1))
        if not (rising < falling or falling < rising):
            raise DeriveError("the loss does not show which class a high score stands for")
        return 1 if rising < falling else -1

    @property
    def imbalance(self) -> float:
        """How far apart the least losses of the classes are; infinite if that cannot be told."""
        least = np.array([np.nan]) if self._probed is None else self._probed.min(axis=0)
        return float(np.ptp(least)) if np.isfinite(least).all() else np.inf

    @cached_property
    def slope(self) -> float | None:
        """The multiple of the score that a likelihood's log-odds are, as in a logistic or a softmax loss."""
        if self.factors is None or self._probed is None or self.score is None:
            return None
        (scores,), logarithms = self._trial_scores.values(), -self._probed / self.factors
        odds = logarithms[:, 1:] - logarithms[:, :1]
        gaps = scores[:, 1:] - scores[:, :1] if scores.ndim > 1 else scores[:, None]
        if odds.shape != gaps.shape or not np.isfinite(odds).all():
            return None
        slope = float(odds[-1, -1] / gaps[-1, -1])
        if abs(odds - slope * gaps).max() > 1e-7:
            return None
        return float(round(slope)) if abs(slope - round(slope)) < 1e-8 else slope

    @property
    def _is_split_at_zero(self) -> bool:
        """False if the losses of two classes do not slope opposite ways at a score of 0, as under z² − 2yz."""
        if self._probed is None or self.score is None or self._width or len(self.examples) > 2:
            return True
        middle = len(_SCORES) // 2
        rises = self._probed[middle + 1] - self._probed[middle - 1]
        return not rises.prod() >= 0

    @property
    def _row_loss(self) -> RowLoss:
        return self.design.row_loss

    @cached_property
    def _width(self) -> int:
        """The length of a score that is a vector; otherwise 0."""
        function = self.score and self.score.formula.body.shape and self.score.function
        if not function:
            return 0
        return len(function.coefficients(self.params)[0][0]) if self.params else len(self.examples)

    def _at(self, data: Data) -> Array:
        assert self._row_loss.by_class
        return self._computed(self._row_loss.by_class, {**data, self._row_loss.examples.name: self.examples})

    def _computed(self, formula: Formula, data: Data) -> Array:
        """Evaluate a formula. Before a fit, scalar parameters such as thresholds take small values in rising order."""
        objective, inputs = self._row_loss.objective, {symbol.name for symbol in self.design.roles.inputs}
        scalars = {each.name: k / 100 for k, each in enumerate(objective.parameters, 1) if not each.axes}
        params = {name: value for name, value in (self.params or scalars).items() if name in free(formula)}
        read = {name: value for name, value in data.items() if name in free(formula) or name not in inputs}
        return np.asarray(evaluate(objective, formula, params, {**self.constants, **read}))

    @cached_property
    def _trial_scores(self) -> dict[str, Array]:
        """The scores to probe at. The first, or its entry for the last class, rises; the others vary differently."""
        trial = {}
        for k, (z, _) in enumerate(self._row_loss.scores):
            rates = np.append(np.cos(np.arange(self._width - 1)) / 3, 1) if self._width else 1
            trial[z.name] = np.multiply.outer(np.cos(k * _SCORES) / 2 if k else _SCORES, rates)
        return trial

    def _inputs(self, count: int) -> dict[str, Array]:
        """Return `count` rows of trial inputs: random features, and 1 for all other data."""
        roles, random = self.design.roles, np.random.default_rng(0)
        arrays = {}
        for symbol in roles.inputs:
            shape = (count, self.widths.get(symbol.name, 1))[: len(symbol.axes)]
            arrays[symbol] = random.normal(size=shape) if symbol == roles.features else np.ones(shape)
        return roles.as_data(arrays)

    def _trial(self, changed: Data) -> Array | None:
        if self._row_loss.by_class is None:
            return None
        try:
            return self._at({**self._inputs(len(_SCORES)), **self._trial_scores, **changed})
        except DeriveError:
            return None

    @cached_property
    def _probed(self) -> Array | None:
        """The losses at the trial scores. None if they cannot be computed."""
        return self._trial({})

    @cached_property
    def _halved(self) -> dict[Symbol, Array | None]:
        """For each further data column, the losses at the trial scores with that column set to ½."""
        read = [s for s in self.design.roles.bound if len(s.axes) == 1 and s.name in free(self._row_loss.total)]
        return {symbol: self._trial({symbol.name: np.full(len(_SCORES), 0.5)}) for symbol in read}

    @cached_property
    @np.errstate(all="ignore")
    def weights(self) -> list[Symbol]:
        """The further data that only scales the loss of each class."""
        ratios = {s: losses / self._probed for s, losses in self._halved.items() if losses is not None}
        return [s for s, ratio in ratios.items() if (np.nan_to_num(abs(ratio - ratio[len(ratio) // 2])) < 1e-6).all()]

    @cached_property
    def factors(self) -> Array | None:
        """For each class, the c of a loss −c log p."""
        if not self.is_comparable:
            return None
        others = [losses for symbol, losses in self._halved.items() if symbol not in self.weights]
        return _normalising_factors(np.vstack([each for each in (self._probed, *others) if each is not None]))


@lru_cache(maxsize=64)
def _first_like(losses: ClassLosses) -> ClassLosses:
    """Return the first equal instance, so that its cached properties are reused."""
    return losses


@np.errstate(all="ignore")
def _normalising_factors(losses: Array) -> Array | None:
    """Return the c for which e^(−losses/c) adds up to 1 in every row, by Gauss-Newton steps on log c.

    There is a factor for each class if the rows are enough to test that many, and otherwise one for all.
    """
    rows, classes = losses.shape
    basis = np.eye(classes) if 2 * classes < rows else np.ones((classes, 1))
    for rates in (np.ones(classes), np.log(classes) / losses[len(_SCORES) // 2]):
        previous = np.inf
        while (rates > 0).all():
            terms = np.exp(-losses * rates)
            misses = np.log(terms.sum(axis=1))
            if (error := float(np.linalg.norm(misses))) < 1e-9:
                highest = terms.max(axis=1)  # factors can fit any losses that are constant, or leave no doubt
                is_tested = (rates == 1).all() or len(np.unique(highest[highest < 0.999].round(6))) > basis.shape[1]
                return np.asarray(1 / rates) if is_tested else None
            if not error < 0.9 * previous:
                break
            slopes = np.nan_to_num(terms * losses * rates) / terms.sum(axis=1, keepdims=True)
            rates, previous = rates * np.exp(basis @ np.linalg.lstsq(slopes @ basis, misses)[0]), error
    return None


@lru_cache(maxsize=256)
def admits(design: Design, value: float) -> bool:
    """Return whether the text's assumptions allow this value of the target."""
    target = design.roles.target
    try:
        evaluate(design.written, target, {}, {target.name: np.full((1,) * len(target.axes), value)})
    except DeriveError:
        return False
    return True
