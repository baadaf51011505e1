"""`Model`: a loss with fitted parameters, which predicts, saves and loads."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from os import PathLike
from typing import Any, Self

import numpy as np

from derive.arrays import Array
from derive.binding.data import check_aligned, is_lazy
from derive.binding.groups import check_seen, groups_seen
from derive.binding.origins import LABELS_FROM, with_origins
from derive.errors import DeriveError
from derive.models import learning, saving, summary
from derive.models.columns import Columns, as_rows, columns_of, header, selected, width
from derive.models.design import design
from derive.models.fitted import Fitted
from derive.models.labels import check_classes, coding_of, label_origins, with_baseline
from derive.models.ordinal import declared_order
from derive.models.prediction import deciding
from derive.models.prediction.likelihood import Data
from derive.models.weighting import weighed
from derive.optimize.fit import Fit
from derive.optimize.trainer import Trainer


class Model(Fitted):
    """A fitted model. To predict, pass the features as an array, or as a frame whose columns are matched by name.

    Further data for each row is passed by its symbol, unless the frame holds it.
    """

    @classmethod
    def train(
        cls,
        loss: Any,
        x: Any,
        y: Any,
        /,
        *,
        constants: Mapping[str, Any] | None = None,
        bind: Mapping[str, Any] | None = None,
        sample_weight: Any = None,
        intercept: bool = True,
        classify: bool | None = None,
        labels: Any = None,
        target: str | None = None,
        columns: Mapping[str, Columns] | None = None,
        start: Any = None,
        maximize: bool = False,
        **options: Any,
    ) -> Self:
        """Fit a `Loss`, its LaTeX or its name to the features `x` and the target `y`.

        `bind` gives further symbols a value for each row. `classify` says whether `y` holds classes, and `labels` lists
        them if `y` may lack some, or to order them for an ordinal loss. `target` names the symbol of `y`, and `columns`
        the columns of any symbol. `start` may be a model to go on from. The other options are those of `Trainer.fit`.
        """
        text, bind = learning.latex_of(loss), bind or {}
        plan = design(text, bind, constants or (), target, intercept, maximize)
        roles, constants = plan.roles, plan.as_constants(constants or {})
        given = {**learning.as_features(roles, x), **bind}
        check_aligned({**given, roles.target.name: y, "sample_weight": sample_weight})
        inputs = {symbol: as_rows(symbol, given[symbol.name]) for symbol in roles.inputs}
        values = learning.as_target(y)
        coding = coding_of(plan, values, constants, classify, labels, declared_order(y))
        starts = learning.starts(plan, start, len(coding.labels) if coding and coding.is_one_vs_rest else 1)
        plan = with_baseline(plan, coding, constants, starts[0])
        earlier = start if isinstance(start, Fitted) else None
        origins = label_origins(plan, coding, constants, earlier.constants if earlier else {})

        objective, data = plan.objective, {**constants, LABELS_FROM: origins, **roles.as_data(inputs)}
        if sample_weight is not None:
            objective, weights = weighed(objective, roles.rows, sample_weight, len(values))
            data |= weights
        targets = coding.targets(values) if coding else [as_rows(roles.target, values)]
        fits = []
        for own_target, own_start in zip(targets, starts, strict=True):
            trainer = Trainer(objective, **data, **roles.as_data({roles.target: own_target}))
            check_classes(plan, coding, trainer.binding)
            fits.append(trainer.fit(start=own_start, maximize=maximize, **options))

        names = {symbol.name: columns_of(given[symbol.name], rows) for symbol, rows in inputs.items()}
        binding = trainer.binding.sized_by(fits[-1].params)
        seen = groups_seen(binding, sample_weight, earlier.groups if earlier else {})
        return cls(
            loss=text,
            design=plan,
            columns={**names, roles.target.name: columns_of(y, values), **(columns or {})},
            constants=with_origins(constants, binding.origins),
            coding=coding,
            params=learning.stacked(fits),
            groups={name: groups for name, groups in seen.items() if name in names},
            unidentified=_unidentified(fits),
            fits=fits,
        )

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        return saving.load(cls, path)

    def save(self, path: str | PathLike[str]) -> None:
        saving.save(self, path)

    def predict(self, x: Any = None, /, **others: Any) -> Any:
        """Predict a class for each row if the target was classes, and otherwise the loss's estimate of the target."""
        return self._applied(deciding.classes if self.coding else deciding.estimates, x, others)

    def decision_function(self, x: Any = None, /, **others: Any) -> Any:
        """Return decision scores: for two classes one, positive for the second; else one each, the highest winning."""
        if self.coding is None:
            raise DeriveError("this model has no classes to decide between")
        return self._applied(deciding.decisions, x, others)

    def predict_proba(self, x: Any = None, /, **others: Any) -> Any:
        """Return the class probabilities, with a column for each of `labels`."""
        if not self.has_probabilities:
            raise DeriveError(
                "this model gives no probabilities: its loss is not the negative log-likelihood of classes"
            )
        return self._applied(deciding.probabilities, x, others)

    def __repr__(self) -> str:
        return summary.as_text(self)

    def _repr_html_(self) -> str:
        return summary.as_html(self)

    def _applied(self, method: Callable[[Fitted, Data], Array], x: Any, others: Mapping[str, Any]) -> Any:
        inputs = self._gathered(x, others)
        compute = partial(self._computed, method, tuple(inputs))
        return (
            _by_blocks(compute, *inputs.values()) if any(map(is_lazy, inputs.values())) else compute(*inputs.values())
        )

    def _computed(self, method: Callable[[Fitted, Data], Array], names: Sequence[str], *arrays: Any) -> Array:
        roles, given = self.design.roles, dict(zip(names, arrays, strict=True))
        check_seen(self.groups, given)
        data = roles.as_data({symbol: given[symbol.name] for symbol in roles.inputs if symbol.name in given})
        return method(self, {**self.constants, **data})

    def _gathered(self, x: Any, others: Mapping[str, Any]) -> dict[str, Any]:
        """Collect and validate the data for each symbol that a prediction reads."""
        symbols, needs = {symbol.name: symbol for symbol in self.design.roles.inputs}, self.needs
        if not needs:
            raise DeriveError("the loss reads no features, so there is nothing to predict from")
        if unknown := others.keys() - symbols.keys():
            raise DeriveError(f"the model takes no {unknown.pop()}; it takes {', '.join(needs)}")
        check_aligned({name: others.get(name, x) for name in needs})
        inputs = {}
        for name in needs:
            columns, given = self.columns[name], others.get(name, x)
            is_meant = name in others or name == self.features or len(needs) == 1
            if header(given) and not isinstance(columns, range):
                given = selected(given, columns)
            elif given is None or not is_meant:
                raise DeriveError(f"the model also needs {name}; pass it by name, as in {name}=...")
            inputs[name] = rows = as_rows(symbols[name], given)
            if width(rows) != len(columns):
                raise DeriveError(f"the model was trained on {len(columns)} columns of {name}, not {width(rows)}")
        if len({rows.shape[0] for rows in inputs.values()}) > 1:
            raise DeriveError(f"{' and '.join(needs)} differ in their number of rows")
        return inputs


def _unidentified(fits: Sequence[Fit]) -> dict[str, Array]:
    """The masks of the fits, stacked as their parameters are."""
    blank = {name: np.zeros(np.shape(fit.params[name]), bool) for fit in fits for name in fit.unidentified}
    masks = {name: [fit.unidentified.get(name, blank[name]) for fit in fits] for name in blank}
    return {name: np.array(each if fits[1:] else each[0]) for name, each in masks.items()}


def _by_blocks(compute: Callable[..., Array], *arrays: Any) -> Any:
    """The Dask array that applies the function to each block of rows."""
    import dask.array as da

    heights = next(filter(is_lazy, arrays)).chunks[0]
    blocked = [da.asarray(array).rechunk((heights, *array.shape[1:])) for array in arrays]
    first = compute(*(array[:1].compute() for array in blocked))
    new_axes = {"class": first.shape[1]} if first.ndim > 1 else {}
    indexed = [item for k, array in enumerate(blocked) for item in (array, ("row", f"column {k}")[: array.ndim])]
    return da.blockwise(compute, ("row", *new_axes), *indexed, new_axes=new_axes, concatenate=True, meta=first[:0])
