"""Derivatives as authors write them: Leibniz fractions, ∇, primes on expressions, and differentials."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from derive.formula import nodes as n
from derive.formula.nodes import Formula, Look, Symbol
from derive.formula.tree import free, fresh, names, root, substitute
from derive.latex.elaborate import costs, typed
from derive.latex.elaborate.dependence import (
    guess_distinct_indices,
    guess_independence,
    held_fixed,
    note_stated_dependence,
)
from derive.latex.elaborate.reader import Reader, written_name
from derive.latex.syntax import Syntax, bare, core

_USUAL_VARIABLES = ("w", "theta", "x", "beta", "W", "X", "t", "z")
_COORDINATES = {"x", "y", "z"}  # a total differential in one of them moves the others too


def leibniz(r: Reader, syntax: Syntax, body: Formula, variables: Sequence[Syntax]) -> Formula:
    """Differentiate the body by each variable in turn. Numerator or denominator layout is a choice."""
    if core(syntax).text == "δ":
        r.doubt("δ may mark a variation or a small change")
    for written in variables:
        if written.kind == "number" and isinstance(body, n.Apply) and 0 < float(written.text) <= len(body.arguments):
            body = replace(body, partials=(*body.partials, int(float(written.text)) - 1))
            continue
        is_squared = written.kind == "power" and written.parts[1].text == "2"
        if is_squared and r.prefer(("missing 2", written.span), False, costs.SECOND_DERIVATIVE_WITHOUT_ITS_2):
            body = leibniz(r, syntax, body, written.parts[:1] * 2)
            continue
        variable = r.unreached.value(bare(written))
        is_transposed = isinstance(variable, n.Transpose)
        is_total = core(syntax).look.letter == "d"
        body = by(r, written, body, variable.operand if isinstance(variable, n.Transpose) else variable, is_total)
        if is_transposed and len(variables) == 1 and len(body.shape) == 1:
            return n.Transpose(body)
    if len(variables) == 1 and len(body.shape) in (1, 2) and isinstance(body, n.Derivative) and body.variable.shape:
        layout = ("layout", len(body.body.shape), len(body.shape))
        cost = costs.TRANSPOSED_LAYOUT if body.body.shape or len(body.shape) == 1 else costs.TRANSPOSED_LAYOUT_BY_MATRIX
        if r.prefer(layout, False, cost):
            return n.Transpose(body)
    return body


def by(r: Reader, syntax: Syntax, body: Formula, variable: Formula, is_total: bool = False) -> Formula:
    """Return ∂body/∂variable. In ∂f(a)/∂x, the variable names the parameter of f that a fills."""
    whole = root(variable)
    if not isinstance(whole, Symbol | n.Named):
        inner = _only_variable_in(variable)
        if inner and not inner.shape and not variable.shape:
            return by(r, syntax, body, inner, is_total) / n.Derivative(variable, inner)
        raise syntax.error("only a symbol or one of its entries can be differentiated by")
    if typed.is_row(body) and variable.shape:
        body = n.Transpose(body)
    if isinstance(whole, Symbol):
        guess_distinct_indices(r, body, whole)
        note_stated_dependence(r, set(map(written_name, free(body))) - held_fixed(r, whole, is_total), whole)
    if isinstance(whole, Symbol) and whole.name not in free(body):
        if isinstance(body, n.Apply) and (slot := _slot(body, whole)) is not None:
            r.equate(whole.shape, body.function.parameters[slot].shape)
            partial = replace(body, partials=(*body.partials, slot))
            indices = variable.indices if isinstance(variable, n.Entry) else ()
            return n.Entry(partial, (None,) * len(body.shape) + indices) if indices else partial
        if any(name not in r.usage.sizes for name in free(body)):
            reason = f"nothing says how the expression depends on {whole.name}"
            if r.run.strict:
                raise syntax.error(reason + "; for a quotient, put \\cdot between the factors")
            r.doubt(reason)
            guess_independence(r, body, whole, held_fixed(r, whole, is_total))
    return n.Derivative(body, variable)


def _only_variable_in(expression: Formula) -> Formula | None:
    """Return the variable of an expression: the base of a power such as σ², or else its only symbol, or None."""
    match expression:
        case n.Pow(base, n.Number()) if isinstance(root(base), Symbol | n.Named):
            return base
    return next(iter(free(expression).values())) if len(free(expression)) == 1 else None


def _slot(applied: n.Apply, variable: Symbol) -> int | None:
    parameters = applied.function.parameters
    slots = [parameter.name for parameter in parameters]
    if variable.name in slots:
        return slots.index(variable.name)
    is_only = len(parameters) == 1 and not applied.function.body and len(parameters[0].shape) == len(variable.shape)
    return 0 if is_only else None


def nabla(r: Reader, syntax: Syntax, operand: Syntax, body: Formula) -> Formula:
    """Read the gradient ∇f or ∇_w f, or the Hessian ∇²f."""
    symbol, order = core(syntax), 1
    if syntax.kind == "power":
        if syntax.parts[1].text != "2":
            return r.value(syntax.holding(Syntax("value", value=nabla(r, symbol, operand, body)), syntax.parts[1]))
        order = 2
        if not symbol.parts and not any(each.shape for each in free(body).values()):
            r.doubt("∇² may be the Laplacian")
    if symbol.parts:
        return leibniz(r, syntax, body, symbol.parts * order)
    applied = body.body if isinstance(body, n.Named) else body
    if isinstance(applied, n.Apply) and len(applied.arguments) == 1 and core(bare(operand)).kind != "bracket":
        if not applied.function.parameters[0].shape:
            r.penalise(costs.GRADIENT_BY_SCALAR, operand, applied)
        return _laid_out(r, replace(applied, partials=applied.partials + (0,) * order), order)
    if isinstance(body, n.Apply) and len(body.arguments) > 1 and not any(each.shape for each in body.arguments):
        slots = range(len(body.arguments))
        return _table(r, syntax, order, slots, lambda *taken: replace(body, partials=(*body.partials, *taken)))
    variables = _gradient_variables(r, operand, body)
    if len(variables) > 1:
        return _table(r, syntax, order, variables, lambda *taken: _by_each(r, syntax, body, taken))
    r.penalise(0 if variables[0].shape else costs.GRADIENT_BY_SCALAR, operand, variables[0])
    return _laid_out(r, _by_each(r, syntax, body, variables * order), order)


def _by_each(r: Reader, syntax: Syntax, body: Formula, variables: Sequence[Formula]) -> Formula:
    for variable in variables:
        body = by(r, syntax, body, variable)
    return body


def _table(r: Reader, syntax: Syntax, order: int, slots: Sequence[object], entry: Callable[..., Formula]) -> Formula:
    """Return the gradient or the Hessian by several scalar variables as an explicit matrix."""
    if order == 1:
        return typed.grid(r, syntax, [[entry(slot)] for slot in slots])
    return typed.grid(r, syntax, [[entry(first, second) for second in slots] for first in slots])


def _laid_out(r: Reader, derivative: Formula, order: int) -> Formula:
    may_turn = order == 1 and len(derivative.shape) in (1, 2)
    is_turned = may_turn and r.prefer(("∇ turned", len(derivative.shape) == 2), False, costs.TRANSPOSED_NABLA)
    return n.Transpose(derivative) if is_turned else derivative


def _gradient_variables(r: Reader, operand: Syntax, body: Formula) -> list[Formula]:
    """Return the variables of a ∇ without a subscript: the function's parameters, or the symbol usually meant."""
    head = core(operand.parts[0] if operand.kind == "product" else operand)
    definition = r.definition(head.text) if head.kind == "name" else None
    if definition and definition.parameters:
        if isinstance(body, n.Apply):
            raise operand.error("write the gradient of a function of several arguments with its variable, as ∇_x")
        variables = [r.value(parameter) for parameter in definition.parameters]
        if len(variables) == 1 or not any(variable.shape for variable in variables):
            return variables
        r.doubt("∇ does not say which variable it is by")
        return variables[:1]
    applied = body.body if isinstance(body, n.Named) else body
    if isinstance(applied, n.Apply) and all(isinstance(each, Symbol) and not each.shape for each in applied.arguments):
        return list(applied.arguments)
    return [_usual_variable(r, operand, body)]


def _usual_variable(r: Reader, syntax: Syntax, body: Formula) -> Symbol:
    symbols = {name: symbol for name, symbol in free(body).items() if name not in r.usage.sizes}
    if not symbols:
        raise syntax.error("nothing says which variable to differentiate by")
    order = [*r.usage.variables, *r.run.parameters, *_USUAL_VARIABLES, *symbols]
    ranked = sorted(symbols, key=order.index)
    return symbols[r.choose(("variable", *ranked), dict.fromkeys(ranked, costs.UNUSUAL_VARIABLE) | {ranked[0]: 0})]


def primed(r: Reader, syntax: Syntax, body: Formula, order: int) -> Formula:
    """Read primes on an expression, as in (x²)′, as derivatives by the variable that is usually meant."""
    variable = _usual_variable(r, syntax, body)
    for _ in range(order):
        body = n.Derivative(body, variable)
    return body


def differential(r: Reader, syntax: Syntax, body: Formula) -> Formula:
    """Read df as the directional derivative of f along the differentials dx that the formula mentions."""
    moved = {name: symbol for name, symbol in free(body).items() if written_name(name) in r.usage.differentials}
    steps = {
        name: Symbol(f"d_{name}", each.axes, Look(rf"d{each.look.letter}") if each.look else None)
        for name, each in moved.items()
    }
    if isinstance(body, Symbol) and body.name in steps:
        return steps[body.name]
    if not moved:
        raise syntax.error("nothing says which variables this differential is in")
    still = set(map(written_name, free(body).keys() - moved.keys())) - r.run.context.having("constant")
    for symbol in moved.values():
        note_stated_dependence(r, still, symbol)
        if symbol.name in _COORDINATES and not symbol.shape:
            for other in sorted(still & _COORDINATES):
                r.guess(f"{other} is constant")
    t = fresh(names(body), "ts")
    along = substitute(body, {name: symbol + t * steps[name] for name, symbol in moved.items()})
    return n.At(n.Derivative(along, t), (t,), (n.ZERO,))
