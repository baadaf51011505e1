"""The options of a fit, the record of its iterations, and its result."""

import html
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import Enum
from itertools import starmap
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from derive.arrays import Array, Layout, Vector
from derive.errors import DeriveError

DESCENTS = ("gd", "sgd")
SOLVERS = ("auto", "newton", "lbfgs", *DESCENTS)
PATIENCE = 1.0  # seconds before a progress bar appears
_MOST_NAMED = 12  # entries of one parameter in a message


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
    maximize: bool = False  # the solver is given the negated loss

    def __post_init__(self) -> None:
        if self.solver not in SOLVERS:
            raise DeriveError(f"there is no solver {self.solver!r}; choose one of {', '.join(SOLVERS)}")
        for name, value in (("rate", self.rate), ("min_change", self.min_change), ("min_step", self.min_step)):
            if value is None:
                continue
            if not (isinstance(value, Real) and 0 < float(value) < np.inf):
                raise DeriveError(f"{name} must be a positive number, not {value!r}")
            if self.solver not in DESCENTS:
                raise DeriveError(f"{name} applies only to the solvers gd and sgd; choose one, or leave {name} out")
        for name, value in (("epochs", self.epochs or 0), ("seed", self.seed)):
            if not (isinstance(value, int | np.integer) and value >= 0):
                raise DeriveError(f"{name} must be a whole number, 0 or more, not {value!r}")


class Outcome(Enum):
    """A solver's termination status. Each value is a message that says what to do next."""

    OPTIMUM = "reached an optimum"
    NO_OPTIMUM = (
        "found no optimum: the loss keeps improving as the parameters grow without bound; add a penalty or a "
        "bound, or try another start"
    )
    SEPARATION = (
        "found no optimum: the classes are separable, wholly or in part, so the weights grow without bound; "
        "add a penalty"
    )
    PLATEAU = (
        "stopped on a plateau, where some parameters have no measurable effect on the loss; pass a start nearer to "
        "the optimum, rescale the data, or add a penalty"
    )
    SADDLE = "stopped at a saddle or an inflection, not at an optimum; try another start"
    SHORT = "stalled short of an optimum; rescale the data, add a penalty, or try another start"
    UNFINISHED = "was still improving at the limit on iterations; fit again from these parameters, or add a penalty"
    UNDEFINED = "stopped where the loss or its derivatives are not finite; state the domain, or try another start"
    EDGE = "found no optimum under a strict inequality: the loss improves up to the edge; allow equality"
    SINGULARITY = "found no optimum: the loss improves as parameters near 0, where it is undefined; add a penalty"
    INFEASIBLE = "found no point that meets the constraints; check that they agree, or try another start"


class Ending(NamedTuple):
    """A solver's final point and status. `shift` is a move to an equally good optimum, if one was found."""

    theta: Vector
    outcome: Outcome
    shift: Vector | None = None


@dataclass(frozen=True)
class Epoch:
    """The state after some iterations. Only gd and sgd keep the parameters."""

    value: float
    params: dict[str, Any] | None = None


@dataclass(frozen=True)
class Fit:
    """Where a solver ended. `converged` means a verified optimum; `message` says what happened.

    If the optimum is not unique, `unidentified` maps each parameter concerned to a Boolean array of its shape, which
    is true for the entries that differ between equally good optima.
    """

    params: dict[str, Any]
    value: float
    converged: bool
    message: str
    solver: str
    history: tuple[Epoch, ...] = field(repr=False)
    finished: bool = False  # gd or sgd ran all the epochs asked for, or met a stopping rule, without diverging
    unidentified: dict[str, Array] = field(default_factory=dict, repr=False)

    @property
    def iterations(self) -> int:
        return len(self.history) - 1

    def negated(self) -> "Fit":
        history = tuple(replace(epoch, value=-epoch.value) for epoch in self.history)
        return replace(self, value=-self.value, history=history)

    def rejected(self, message: str) -> "Fit":
        """Return the same result marked as not converged, with this message."""
        return replace(self, converged=False, message=message, unidentified={})

    def __str__(self) -> str:
        with np.printoptions(threshold=50, edgeitems=3):
            shown = [
                f"{name} = {np.array2string(np.asarray(v), prefix=f'{name} = ')}" for name, v in self.params.items()
            ]
        return "\n".join([f"{self.solver}: {self.message}", f"loss = {self.value:.10g}", *shown])

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self))}</pre>"


class Run:
    """A fit in progress: records the history, shows a progress bar on a terminal, and builds the `Fit`."""

    def __init__(self, layout: Layout, options: Options) -> None:
        self.layout, self.options = layout, options
        self.history: list[Epoch] = []
        self._bar: Any = None

    @property
    def steps(self) -> int:
        """The iterations made so far."""
        return len(self.history) - 1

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
        self,
        theta: Vector,
        value: float,
        *,
        solver: str,
        converged: bool,
        message: str,
        finished: bool = False,
        shift: Vector | None = None,
    ) -> Fit:
        """Build the `Fit`. `shift` is a move to an equally good optimum; the entries it changes are unidentified."""
        if self._bar is not None:
            self._bar.close()
        params = self.layout.split(theta)
        moved = self.layout.split(shift != 0) if converged and shift is not None else {}
        unidentified = {name: entries for name, entries in moved.items() if entries.any()}
        if unidentified:
            names = ", ".join(starmap(_entry_names, unidentified.items()))
            message += f"; the optimum is not unique, and these are not identified: {names}"
        history = tuple(self.history)
        return Fit(params, float(value), bool(converged), message, solver, history, finished, unidentified)


def _entry_names(name: str, chosen: Array) -> str:
    """The chosen entries as NumPy indexes them, or the bare name if all are chosen."""
    if chosen.all():
        return name
    places = np.argwhere(chosen)
    listed = ", ".join(f"{name}{place}" for place in places[:_MOST_NAMED].tolist())
    return listed + f" and {len(places) - _MOST_NAMED:,} more of {name}" * (len(places) > _MOST_NAMED)
