"""What the loss of one row says about classes, found by computing it over a range of scores.

If e^(−loss) adds up to 1 over the classes at every score, the loss is a negative log-likelihood, and those terms are
the probabilities. That holds for the logistic, probit and softmax losses however they are written.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from derive.errors import DeriveError
from derive.formula.tree import free
from derive.training.model.design import Design
from derive.training.problem import Array
from derive.training.trainer import evaluate

_SCORES = np.linspace(-5.3, 5.3, 16)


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
        named = ({roles.target.name: roles.oriented(roles.target, target)} for target in targets)
        return np.column_stack([function.at([scores], {}, data | target) for target in named])

    @cached_property
    def probed(self) -> Array | None:
        """The losses as the score rises: the only one, or the last class's. None if they cannot be computed."""
        function = self.design.row_loss
        if function is None:
            return None
        scores = _SCORES
        if function.structure.score.axes:
            scores = np.column_stack([np.tile(np.cos(np.arange(len(self.examples) - 1)), (len(scores), 1)), scores])
        try:
            return self.at(scores)
        except DeriveError:
            return None

    @cached_property
    def is_likelihood(self) -> bool:
        function, losses = self.design.row_loss, self.probed
        if function is None or losses is None or any(s.name in free(function.formula) for s in self.design.roles.bound):
            return False
        return bool(np.all(losses >= -1e-12) and np.allclose(np.exp(-losses).sum(axis=1), 1, rtol=0, atol=1e-9))

    @property
    def direction(self) -> int:
        """1 if a higher score speaks for the last class, and −1 if it speaks against it."""
        return -1 if self.probed is not None and self.probed[-1, -1] > self.probed[0, -1] else 1


def is_never_negative(design: Design, codes: Sequence[float], constants: Mapping[str, Any]) -> bool:
    losses = ClassLosses(design, np.array(codes, dtype=float), constants).probed
    return losses is not None and bool(np.all(losses >= -1e-12))


@lru_cache(maxsize=256)
def admits(design: Design, value: float) -> bool:
    """Whether the text's assumptions allow this value of the target."""
    target = design.roles.target
    try:
        evaluate(design.written, target, {}, {target.name: np.full((1,) * len(target.axes), value)})
    except DeriveError:
        return False
    return True
