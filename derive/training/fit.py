"""What a fit is asked for, the bookkeeping of its iterations, and its result."""

import html
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from derive.training.problem import Layout, Vector

PATIENCE = 1.0  # seconds before a progress bar appears


@dataclass(frozen=True)
class Options:
    """The arguments of `Trainer.fit` that steer a solver."""

    solver: str = "auto"
    rate: float | None = None
    epochs: int | None = None  # for gd and sgd, how many to run; for other solvers, a limit on iterations
    min_change: float | None = None  # gd and sgd stop once an epoch changes the loss by less
    min_step: float | None = None  # gd and sgd stop once an epoch moves the parameters by less
    shuffle: bool = False
    seed: int = 0


@dataclass(frozen=True)
class Epoch:
    """The state after some iterations. Only gd and sgd keep the parameters."""

    value: float
    params: dict[str, Any] | None = None


@dataclass(frozen=True)
class Fit:
    """Where a solver ended. `converged` means a verified optimum; `message` says what happened."""

    params: dict[str, Any]
    value: float
    converged: bool
    message: str
    solver: str
    history: tuple[Epoch, ...] = field(repr=False)
    finished: bool = False  # gd or sgd ran all the epochs asked for, or met a stopping rule, without diverging

    @property
    def iterations(self) -> int:
        return len(self.history) - 1

    def __str__(self) -> str:
        with np.printoptions(threshold=50, edgeitems=3):
            shown = [
                f"{name} = {np.array2string(np.asarray(v), prefix=f'{name} = ')}" for name, v in self.params.items()
            ]
        return "\n".join([f"{self.solver}: {self.message}", f"loss = {self.value:.10g}", *shown])

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self))}</pre>"


class Run:
    """One fit under way: it keeps the history, shows progress on a terminal and makes the `Fit`."""

    def __init__(self, layout: Layout, options: Options) -> None:
        self.layout, self.options = layout, options
        self.history: list[Epoch] = []
        self._bar: Any = None

    def iterations(self, limit: int) -> Iterator[int]:
        """Count from 1 to the epochs asked for, or else to `limit`."""
        counter = range(1, 1 + (limit if self.options.epochs is None else self.options.epochs))
        if sys.stderr.isatty():
            from tqdm import tqdm

            counter = self._bar = tqdm(counter, desc="fitting", delay=PATIENCE, leave=False)
        return iter(counter)

    def record(self, value: float, theta: Vector | None = None) -> None:
        """Note the start, and then the state after each iteration."""
        self.history.append(Epoch(float(value), None if theta is None else self.layout.split(theta.copy())))
        if self._bar is not None:
            self._bar.set_postfix(loss=value, refresh=False)

    def finish(
        self, theta: Vector, value: float, *, solver: str, converged: bool, message: str, finished: bool = False
    ) -> Fit:
        if self._bar is not None:
            self._bar.close()
        params = self.layout.split(theta)
        return Fit(params, float(value), bool(converged), message, solver, tuple(self.history), finished)
