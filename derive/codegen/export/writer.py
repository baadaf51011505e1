"""How the symbols of a loss appear in Python: their names, the arguments, and the lines that give the sizes."""

from collections.abc import Iterable, Sequence

from derive.binding.signature import signature
from derive.codegen.calculator import inputs
from derive.codegen.export.python import function, names_in, spaced
from derive.codegen.lowering.numpy_printer import ArrayPrinter
from derive.formula import nodes as n
from derive.formula.nodes import Formula, Symbol
from derive.formula.objective import Objective
from derive.formula.shapes import collected, length
from derive.formula.tree import free

_RESERVED = (
    "value", "gradient", "hessian", "train", "minimise", "start", "iterations", "loss", "slope", "rng", "sizes",
    "blocks", "int", "float", "range", "max", "map", "from_zero", "labels_from",
)  # fmt: skip


class Writer:
    """`data` holds what every function takes after the parameters: data, constants, and sizes that no shape gives."""

    def __init__(self, objective: Objective) -> None:
        self.objective, self.asked = objective, signature(objective)
        self.data = sorted(self.asked.required.values(), key=lambda symbol: (-len(symbol.shape), symbol.name))
        self._symbols = [*objective.parameters, *self.data, *self.asked.sizes.values()]
        spelled = self.asked.conventions.lower([], self._symbols, _RESERVED).arguments
        self.names = {symbol.name: str(name) for symbol, name in zip(self._symbols, spelled, strict=True)}
        self.parameters = [self.names[parameter.name] for parameter in objective.parameters]
        self.data += self.unmeasured([*objective.parameters, *self.data])

    def code(self, formulas: Sequence[Formula]) -> tuple[list[str], list[str]]:
        """Return the Python lines of the formulas' assignments, and an expression for each result."""
        program, printer = self.asked.conventions.lower(formulas, self._symbols, _RESERVED), ArrayPrinter()
        lines = [f"{name} = {spaced(printer.doprint(value))}" for name, value in program.assignments]
        return lines, [spaced(printer.doprint(result)) for result in program.results]

    def arguments(self, symbols: Iterable[Symbol]) -> dict[str, str]:
        """Map each name to its declaration in a signature. Those with a default come last."""
        defaults = {
            symbol.name: f"={self.code([value])[1][0]}"
            for symbol, value in self.objective.defaults
            if not inputs(symbol, value).keys() - {symbol.name}
        }
        names = sorted((symbol.name for symbol in symbols), key=defaults.__contains__)
        return {self.names[name]: self.names[name] + defaults.get(name, "") for name in names}

    def as_floats(self, symbols: Iterable[Symbol]) -> list[str]:
        """Return lines that convert the arrays to floats, since small integers would overflow."""
        names = [self.names[symbol.name] for symbol in symbols if symbol.shape]
        return [f"{name} = np.asarray({name}, dtype=float)" for name in names]

    def with_sizes(self, arrays: Sequence[Symbol], body: Sequence[str]) -> list[str]:
        """Prefix the lines with those that read the sizes they use from the shapes of the arrays."""
        used = names_in(function("body", [], body))
        measures = {self.names[size]: code for size, code in self._measures(arrays).items()}
        return [*(f"{size} = {code}" for size, code in measures.items() if size in used), *body]

    def unmeasured(self, arrays: Sequence[Symbol]) -> list[Symbol]:
        """Return the sizes that are not among these symbols, and that their shapes do not give."""
        known = {*self._measures(arrays), *(symbol.name for symbol in arrays)}
        return [size for name, size in self.objective.sizes.items() if name not in known]

    def _measures(self, arrays: Sequence[Symbol]) -> dict[str, str]:
        """Return the code for each size that differs by a number from the length of an axis."""
        measures: dict[str, str] = {}
        for symbol in arrays:
            for position, axis in enumerate(symbol.shape):
                for name, size in free(length(axis)).items():
                    shift = collected(size - length(axis))
                    if name not in measures and not free(shift):
                        added = "" if shift == n.ZERO else f" + {self.code([shift])[1][0]}".replace("+ -", "- ")
                        measures[name] = f"{self.names[symbol.name]}.shape[{position}]{added}"
        return measures
