"""`Trainer`: a loss with its data bound, ready to be evaluated and minimised."""

from collections.abc import Mapping
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

import numpy as np

from derive.arrays import Array, Vector
from derive.binding.bind import bind
from derive.binding.changes import Watch
from derive.binding.data import as_dense, as_numbers, check_finite
from derive.binding.groups import check_seen, groups_seen
from derive.binding.origins import check_ordered
from derive.calculus.idle_kinks import without_idle_kinks
from derive.codegen.calculator import computed, inputs
from derive.errors import DeriveError
from derive.formula.nodes import Formula, Named, Neg
from derive.formula.objective import Objective
from derive.optimize.fit import Fit, Options
from derive.optimize.fitting import Compiled


class Trainer:
    """A loss with its data bound. The methods take the parameters in the order of its left side, or by name."""

    def __init__(self, objective: Objective, /, **data: Any) -> None:
        self.objective = without_idle_kinks(objective)
        self.binding = bind(self.objective, data)
        check_ordered(self.binding.signature, self.binding.values)
        self._watch = Watch(data, self.binding.given)
        self._compiled: dict[tuple[Any, ...], Compiled] = {}  # by the shapes of the parameters

    def value(self, /, *parameters: Any, **named: Any) -> float:
        compiled, theta = self._at(parameters, named)
        return float(compiled.problem.value(theta))

    def gradient(self, /, *parameters: Any, **named: Any) -> Any:
        """Return the gradient, as an array of the parameter's shape; for several parameters, a tuple of them."""
        return self.value_and_gradient(*parameters, **named)[1]

    def value_and_gradient(self, /, *parameters: Any, **named: Any) -> tuple[float, Any]:
        compiled, theta = self._at(parameters, named)
        value, gradient = compiled.problem.value_and_gradient(theta)
        parts = tuple(compiled.binding.layout.split(gradient).values())
        return float(value), parts if len(parts) > 1 else parts[0]

    def hessian(self, /, *parameters: Any, **named: Any) -> Array:
        """Return the Hessian, as one square matrix over all parameters, each flattened in C order."""
        compiled, theta = self._at(parameters, named)
        return compiled.problem.hessian(theta)

    def fit(
        self,
        solver: str = "auto",
        *,
        start: Any = None,
        rate: float | None = None,
        epochs: int | None = None,
        min_change: float | None = None,
        min_step: float | None = None,
        shuffle: bool = False,
        seed: int = 0,
        maximize: bool = False,
    ) -> Fit:
        """Find the optimum. `start` maps names to values, or is the value of the only parameter.

        The solver is "auto", "newton", "lbfgs", "gd" or "sgd". The last two run exactly `epochs` epochs, unless one
        changes the loss by less than `min_change` or the parameters by less than `min_step`. For the others,
        `epochs` limits the iterations.
        """
        options = Options(solver, rate, epochs, min_change, min_step, shuffle, seed, maximize)
        given = {} if start is None else as_parameters(self.objective, start)
        for name, values in given.items():
            check_finite(f"the start of {name}", values)
        if not self._watch.is_exact:  # a change may have gone unnoticed, so keep nothing that came from the data
            self._compiled.clear()
        compiled = self._sized(given)
        if not maximize:
            return compiled.fit(given, options)
        return compiled.with_body(Neg(compiled.objective.body)).fit(given, options).negated()

    def evaluate(self, formula: Formula | str, parameters: Mapping[str, Any], /, **data: Any) -> Any:
        """Evaluate a formula in the loss's symbols, or a name that it defines, on the bound data or on new data."""
        self._watch.check()
        binding = self.binding
        if binding.signature.labels.keys() - binding.origins.keys():  # the parameters' sizes may decide an origin
            binding = binding.sized_by(as_parameters(self.objective, parameters))
        given = binding.with_rows(data)
        result = evaluate(self.objective, formula, parameters, given)
        if data and (read := inputs(_as_formula(self.objective, formula)).keys() & binding.origins.keys()):
            check_seen(groups_seen(binding), {name: given[name] for name in read})
        return result

    def __getstate__(self) -> dict[str, Any]:
        """Generated code is left out, and made again when it is needed."""
        return {**self.__dict__, "_compiled": {}}

    def _at(self, parameters: tuple[Any, ...], named: Mapping[str, Any]) -> tuple[Compiled, Vector]:
        names = [parameter.name for parameter in self.objective.parameters]
        arrays = as_parameters(self.objective, {**dict(zip(names, parameters, strict=False)), **named})
        if not len(parameters) + len(named) == len(arrays) == len(names):
            raise DeriveError(f"expected one value for each of {', '.join(names)}, not {len(parameters) + len(named)}")
        compiled = self._sized(arrays)
        return compiled, compiled.binding.layout.flatten([arrays[name] for name in names])

    def _sized(self, arrays: Mapping[str, Array]) -> Compiled:
        """The compiled loss for parameters of these shapes."""
        self._watch.check()
        shapes = tuple((name, values.shape) for name, values in arrays.items())
        if shapes not in self._compiled:
            binding = self.binding.sized_by(arrays)
            alike = (compiled for compiled in self._compiled.values() if compiled.binding.layout == binding.layout)
            self._compiled[shapes] = next(alike, None) or Compiled(binding)
        return self._compiled[shapes]


def as_parameters(objective: Objective, given: Any) -> dict[str, Array]:
    """Float arrays by name, from a mapping, a value for each parameter, or the value of the only one."""
    symbols = {parameter.name: parameter for parameter in objective.parameters}
    if not isinstance(given, Mapping):
        values = [given] if len(symbols) == 1 else given
        if not isinstance(values, list | tuple | np.ndarray) or len(values) != len(symbols):
            raise DeriveError(f"give the parameters by name, as in {{'{next(iter(symbols))}': ...}}")
        given = dict(zip(symbols, values, strict=True))
    for name in given:
        if name not in symbols:
            advice = "".join(f"did you mean {near}? " for near in get_close_matches(str(name), symbols, n=1))
            raise DeriveError(f"{name} is not a parameter; {advice}the loss has {', '.join(symbols)}")
    return {name: as_dense(name, as_numbers(name, value, len(symbols[name].shape))) for name, value in given.items()}


def evaluate(
    objective: Objective, formula: Formula | str, parameters: Mapping[str, Any], data: Mapping[str, Any]
) -> Any:
    """Evaluate a formula in the loss's symbols, or a name that it defines. Only the data that it uses is needed."""
    formula = _as_formula(objective, formula)
    arrays = as_parameters(objective, parameters)
    if missing := [p.name for p in objective.parameters if p.name in inputs(formula) and p.name not in arrays]:
        raise DeriveError(f"no value for {', '.join(missing)}")
    part = replace(objective, body=formula, definitions=(*objective.definitions, objective.named))
    binding = bind(part, data).sized_by(arrays)
    return np.array(computed(formula, {**binding.dense(), **arrays}, binding.signature.conventions))[()]


def _as_formula(objective: Objective, formula: Formula | str) -> Formula:
    if not isinstance(formula, str):
        return formula
    defined = {definition.name: definition for definition in objective.definitions if isinstance(definition, Named)}
    if formula not in defined:
        raise DeriveError(f"the loss does not define {formula}; it defines {', '.join(defined) or 'nothing'}")
    return defined[formula]
