"""The exported `train`: a default start, a guard for the stated domain, and a call to the loop."""

import textwrap

from derive.calculus.convexity import is_convex
from derive.codegen.calculator import inputs
from derive.codegen.export import label_source
from derive.codegen.export.python import bracketed, docstring, function
from derive.codegen.export.writer import Writer
from derive.formula import nodes as n
from derive.formula.nodes import Formula, Symbol
from derive.formula.shapes import length
from derive.latex.printer import text


def train(writer: Writer) -> str:
    data, is_single = writer.arguments(writer.data), len(writer.parameters) == 1
    has_domain = bool(writer.asked.constraints)
    options, starting = (["start"], []) if has_domain else _default_start(writer)
    about = [
        f"Minimise the loss, and return {', '.join(writer.parameters)}.",
        "The start must lie inside the domain." * has_domain,
    ]
    everything = ", ".join([*writer.parameters, *data, *label_source.option(writer, "0")])
    guards = [line for fact in writer.asked.constraints for line in _guard(writer, fact)]
    loss = writer.with_sizes([*writer.objective.parameters, *writer.data], [*guards, f"return value({everything})"])
    if is_single:
        slope, result = f"[gradient({everything})]", "minimise(loss, slope, [start], iterations)[0]"
    else:
        slope, result = f"gradient({everything})", "minimise(loss, slope, start, iterations)"
    sections = [
        "\n".join([docstring(about), *writer.as_floats(writer.data), *_shifts(writer, has_domain), *starting]),
        function("loss", writer.parameters, loss),
        function("slope", writer.parameters, [f"return {slope}"]),
        f"return {result}",
    ]
    arguments = [*data.values(), "*", *options, *label_source.option(writer), "iterations=10_000"]
    return function("train", arguments, ["\n\n".join(sections)])


def _shifts(writer: Writer, has_domain: bool) -> list[str]:
    """Return the lines that make the labels count from 0. A size that is not known yet does not limit them."""
    unknown, optional = writer.unmeasured(writer.data), {} if has_domain else _class_counts(writer)
    counts = {
        count: f"{writer.code([count])[1][0]} or np.inf" if count in optional else "np.inf"
        for count in map(length, label_source.ranges(writer))
        if any(size.name in inputs(count) for size in unknown)
    }
    return writer.with_sizes(writer.data, lines) if (lines := label_source.shifts(writer, counts)) else []


def _class_counts(writer: Writer) -> dict[Formula, list[str]]:
    """Return the sizes that only labels give, each with the Python names of those labels."""
    unknown = writer.unmeasured(writer.data)
    return {length(axis): names for axis, names in label_source.ranges(writer).items() if length(axis) in unknown}


def _default_start(writer: Writer) -> tuple[list[str], list[str]]:
    """Return the arguments and lines that make the start: zeros for a convex loss, else small random numbers."""
    is_zero = is_convex(writer.objective)
    starts = [_start(writer, parameter, is_zero) for parameter in writer.objective.parameters]
    unknown, counts = writer.unmeasured(writer.data), _class_counts(writer)
    counted = {writer.names[size.name]: ", ".join(counts[size]) for size in unknown if size in counts}
    lines = [f"{size} = {size} or int(max(map(np.max, [{names}]))) + 1" for size, names in counted.items()]
    lines += [] if is_zero else ["rng = np.random.default_rng(0)"]
    lines += [bracketed("start = (", starts, ")") if len(starts) > 1 else f"start = {starts[0]}"]
    block = textwrap.indent("\n".join(writer.with_sizes(writer.data, lines)), "    ")
    sizes = writer.arguments(size for size in unknown if size not in counts)
    return [*sizes.values(), *(f"{size}=None" for size in counted), "start=None"], ["if start is None:", block]


def _start(writer: Writer, parameter: Symbol, is_zero: bool) -> str:
    _, axes = writer.code([length(axis) for axis in parameter.shape])
    shape = f"({', '.join(axes)})" if len(axes) > 1 else "".join(axes)
    return f"np.zeros({shape or '()'})" if is_zero else f"0.1 * rng.standard_normal({shape})"


def _guard(writer: Writer, fact: Formula) -> list[str]:
    """Return lines that make the loss infinite where the fact fails. The gradient keeps a matrix symmetric."""
    match fact:
        case n.Has(quality="symmetric" | "invertible" | "full rank" | "random"):
            return []
        case n.Has(subject, "positive definite" | "positive semidefinite"):
            lines, (matrix,) = writer.code([subject])
            test = f"not np.isfinite({matrix}).all() or np.linalg.eigvalsh({matrix}).min() <= 0"
        case n.Compare("<" | "<=" | ">" | ">=" | "!="):
            lines, (condition,) = writer.code([fact])
            test = f"not np.all({condition})"
        case _:
            return [f"raise ValueError({f'this loop cannot honour {text(fact)}'!r})"]
    return [*lines, f"if {test}:", "    return np.inf"]
