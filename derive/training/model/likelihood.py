"""What the loss of one row says about classes, found by computing it over a range of scores.

If e^(−loss) adds up to 1 over the classes at every score, the loss is a negative log-likelihood, and those terms are
the probabilities. That holds, up to a constant factor, for the logistic, probit and softmax losses however written.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from derive.errors import DeriveError
from derive.formula.tree import free
from derive.training.model.design import Design
from derive.training.problem import Array
from derive.training.trainer import evaluate

_SCORES = np.linspace(-5, 5, 21)


@dataclass(frozen=True)
class ClassLosses:
    """The loss that a row would have in each class. `examples` holds each class's target."""

    design: Design
    examples: Array
    constants: Mapping[str, Any]

    def at(self, scores: Array) -> Array:
        """A row for each row of scores. Any further data that a row has is taken as 1."""
        function, roles = self.design.row_loss, self.design.roles
        assert function
        data = {**self.constants, **{s.name: np.ones(len(scores)) for s in roles.bound if len(s.axes) == 1}}
        targets = (np.broadcast_to(example, (len(scores), *np.shape(example))) for example in self.examples)
        return np.column_stack([function.at([scores], {}, data | roles.as_data({roles.target: y})) for y in targets])

    @cached_property
    def probed(self) -> Array | None:
        """The losses as the score rises: the only one, or the last class's. None if they cannot be computed."""
        function = self.design.row_loss
        if function is None:
            return None
        scores = _SCORES
        if function.structure.score.axes:
            scores = np.column_stack([np.outer(scores, np.cos(np.arange(len(self.examples) - 1)) / 3), scores])
        try:
            return self.at(scores)
        except DeriveError:
            return None

    @property
    def is_likelihood(self) -> bool:
        return self._factor is not None

    @property
    def direction(self) -> int:
        """1 if a higher score speaks for the last class, and −1 if it speaks against it."""
        return -1 if self.probed is not None and self.probed[-1, -1] > self.probed[0, -1] else 1

    @property
    def imbalance(self) -> float:
        """How far apart the least losses of the classes are; infinite if that cannot be told."""
        least = np.array([np.nan]) if self.probed is None else self.probed.min(axis=0)
        return float(np.ptp(least)) if np.isfinite(least).all() else np.inf

    def log_probabilities(self, scores: Array) -> Array:
        assert self._factor
        return self.at(scores) / -self._factor

    @cached_property
    def _factor(self) -> float | None:
        """The c of a loss −c log p: 1, or what makes the classes equally likely where all scores are zero."""
        function, losses = self.design.row_loss, self.probed
        if function is None or losses is None or any(s.name in free(function.formula) for s in self.design.roles.bound):
            return None
        factors = (1.0, float(losses[len(losses) // 2].mean() / np.log(losses.shape[1])))
        with np.errstate(all="ignore"):
            return next((c for c in factors if c > 0 and abs(np.exp(-losses / c).sum(axis=1) - 1).max() < 1e-9), None)


@lru_cache(maxsize=256)
def admits(design: Design, value: float) -> bool:
    """Whether the text's assumptions allow this value of the target."""
    target = design.roles.target
    try:
        evaluate(design.written, target, {}, {target.name: np.full((1,) * len(target.axes), value)})
    except DeriveError:
        return False
    return True
