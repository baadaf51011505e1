"""Write the exported module. Its `gradient` and `hessian` compute the results of the shown derivations."""

from collections.abc import Callable, Iterable
from itertools import combinations_with_replacement
from typing import Any

from derive.binding.origins import possible_origins
from derive.binding.sizes import described
from derive.calculus.gradient import gradient
from derive.calculus.hessian import hessian
from derive.calculus.idle_kinks import without_idle_kinks
from derive.codegen.export import label_source, loop
from derive.codegen.export.python import bracketed, copied, docstring, function, names_in
from derive.codegen.export.train_source import train
from derive.codegen.export.writer import Writer
from derive.codegen.lowering.runtime import HELPERS
from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.objective import Objective
from derive.formula.tree import walk
from derive.latex.printer import head, sides, text
from derive.optimize.lowered_problem import with_flat_norms

# Each comes before the helpers that it calls.
_HELPERS: tuple[Callable[..., Any], ...] = (
    loop.minimise, loop.unpack, loop.bfgs, loop.line_search, label_source.from_zero, possible_origins,
    *reversed(HELPERS),
)  # fmt: skip


def export(objective: Objective) -> str:
    writer = Writer(without_idle_kinks(objective))
    code = "\n\n\n".join(write(writer) for write in (_value, _gradient, _hessian, train))
    for helper in _HELPERS:
        if helper.__name__ in names_in(code):
            code += f"\n\n\n{copied(helper)}"
    scipy = sorted(names_in(code) & {"linalg", "special"})
    imports = "import warnings\n\nimport numpy as np" + (f"\nfrom scipy import {', '.join(scipy)}" if scipy else "")
    return f"{_introduction(writer)}\n\n{imports}\n\n\n{code}\n"


def _introduction(writer: Writer) -> str:
    objective, lines = writer.objective, ["The arguments are numbers and NumPy arrays:"]
    for symbol in (*objective.parameters, *writer.data):
        role = "parameter" if symbol in objective.parameters else "data" if symbol.shape else "constant"
        shape = described(symbol)
        about = [role, shape and f"{shape} numbers", "labels" * (symbol.name in writer.asked.labels)]
        lines.append(f"    {writer.names[symbol.name]}: {', '.join(filter(None, about))}")
    for option in label_source.option(writer):
        lines.append(f"    {option}: the label of the first class, if the labels could count from 0 or as in the loss")
    assumed = "\n".join(f"Assumed, and not checked: {text(fact)}" for fact in objective.facts)
    title = f"The loss {text(head(objective))}, its derivatives and a training loop, written by derive."
    return docstring([title, "\n".join(lines), assumed])


def _value(writer: Writer) -> str:
    objective = writer.objective
    lines, (result,) = writer.code([objective.body])
    return _documented(writer, "value", {head(objective): objective.body}, [*lines, f"return {result}"])


def _gradient(writer: Writer) -> str:
    objective = writer.objective
    left = [n.Derivative(objective.named, parameter) for parameter in objective.parameters]
    formulas = with_flat_norms(gradient(objective).results)
    lines, results = writer.code(formulas)
    lines.append(bracketed("return (", results, ")") if len(results) > 1 else f"return {results[0]}")
    return _documented(writer, "gradient", dict(zip(left, formulas, strict=True)), lines)


def _hessian(writer: Writer) -> str:
    objective = writer.objective
    pairs = combinations_with_replacement(objective.parameters, 2)
    left = [n.Derivative(n.Derivative(objective.named, first), second) for first, second in pairs]
    formulas = with_flat_norms(hessian(objective).results)
    lines, blocks = writer.code(formulas)
    if len(blocks) > 1:
        lines += _assembled(writer.parameters, blocks)
    elif len(objective.parameters[0].shape) == 1:
        lines.append(f"return {blocks[0]}")
    else:
        lines.append(f"return np.reshape({blocks[0]}, (np.size({writer.parameters[0]}), -1))")
    return _documented(writer, "hessian", dict(zip(left, formulas, strict=True)), lines)


def _assembled(parameters: list[str], blocks: list[str]) -> list[str]:
    """One square matrix from the blocks on and above the diagonal."""
    count = len(parameters)
    places = combinations_with_replacement(range(count), 2)
    return [
        bracketed("blocks = {", [f"{place}: {block}" for place, block in zip(places, blocks, strict=True)], "}"),
        bracketed("sizes = [", [f"np.size({name})" for name in parameters], "]"),
        "blocks = {(p, q): np.reshape(block, (sizes[p], sizes[q])) for (p, q), block in blocks.items()}",
        "blocks |= {(q, p): block.T for (p, q), block in blocks.items() if p < q}",
        f"return np.block([[blocks[p, q] for q in range({count})] for p in range({count})])",
    ]


def _documented(writer: Writer, name: str, equations: dict[Formula, Formula], body: list[str]) -> str:
    """Return a function of the parameters and the data, with its formulas and their definitions as its docstring."""
    defined = [part for part in walk(*equations.values()) if isinstance(part, n.Named | n.Function)]
    about = docstring([_shown(equations.items()), _shown(map(sides, defined))])
    arguments = [*writer.parameters, *writer.arguments(writer.data).values(), *label_source.option(writer)]
    symbols = [*writer.data, *writer.objective.parameters]
    lines = writer.with_sizes(symbols, [*label_source.shifts(writer, {}), *body])
    return function(name, arguments, [about, *writer.as_floats(symbols), *lines])


def _shown(equations: Iterable[tuple[Formula, Formula]]) -> str:
    return "\n".join(dict.fromkeys(f"{text(left)} = {text(right)}" for left, right in equations))
