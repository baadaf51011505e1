"""The statements of a loss, sorted into its name, parameters, body, defaults and the rest."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile

from derive.formula.nodes import Look
from derive.latex.context import Context, Declaration, Definition, as_head, parameters_in
from derive.latex.declarations import declared_by, learn
from derive.latex.ellipsis import has_dots, series
from derive.latex.parsing.statements import Statement
from derive.latex.read import sound, stating
from derive.latex.syntax import (
    EMPTY,
    INDEX_LETTERS,
    TWO,
    ZERO,
    Syntax,
    core,
    factors,
    listed_in,
    name,
    node,
    rewritten,
    subscripts,
    terms,
)

_DELIMITERS = re.compile(r"\$|(?<!\\)\\[\[\]()]")
_MINIMA = ("min", "argmin", "minimize", "minimise")
_EQUALS = ("=", ":=")


@dataclass(frozen=True)
class LossText:
    head: Syntax
    parameters: tuple[Syntax, ...]
    forms: tuple[Syntax, ...]  # the A and B of L = A = B; `EMPTY` for an unknown function
    defaults: tuple[Definition, ...]  # the constants that are set to a number
    context: Context

    @property
    def body(self) -> Syntax:
        """The last form, since authors write the most explicit one last."""
        return self.forms[-1]

    @property
    def defined(self) -> list[Syntax]:
        """The heads of the definitions and of the defaults."""
        return [each.head for each in (*self.context.definitions.values(), *self.defaults)]

    @property
    def bodies(self) -> Syntax:
        """The body, and those of the definitions."""
        return node("row", self.body, *(definition.body for definition in self.context.definitions.values()))


@dataclass(frozen=True)
class Draft:
    """A loss whose first statement has been taken apart, and whose further statements have no role yet."""

    source: str
    head: Syntax
    listed: tuple[Syntax, ...]  # what stands under min or in L(...): parameters, and relations such as w ∈ ℝᵈ
    forms: tuple[Syntax, ...]
    statements: tuple[Statement, ...] = ()
    constraints: tuple[Syntax, ...] = ()  # assumptions, even if they look like definitions

    @property
    def variables(self) -> tuple[Syntax, ...]:
        """The listed items before any semicolon. In L(w; X, y), what follows it is data."""
        return tuple(takewhile(lambda item: not item.is_sign(";", "|"), self.listed))

    @cached_property
    def written(self) -> tuple[Syntax, ...]:
        """The parameters as written. A relation names one, unless it is about those before it, as in w: w_1 ≥ 0."""
        text = node("row", *self.forms, *(each.sides[-1] for each in self.statements if "=" in each.relations))
        written: list[Syntax] = []
        for item in self.variables:
            subject = subject_of(item)
            is_own_name = subject.kind == "name" and subject not in written and subject in text.nodes
            is_own_name &= subject.holding() not in written or INDEX_LETTERS.isdisjoint(subscripts(subject))
            if subject is item or is_own_name or not any(subject.names & earlier.names for earlier in written):
                written.append(subject)
        return tuple(written)

    @cached_property
    def parameters(self) -> tuple[Syntax, ...]:
        return _parameters(self.written)

    def mapped(self, change: Callable[[Syntax], Syntax | None]) -> "Draft":
        """Return the draft with `change` applied to all of its syntax, as by `rewritten`."""

        def each(sides: Sequence[Syntax]) -> tuple[Syntax, ...]:
            return tuple(rewritten(side, change) for side in sides)

        statements = tuple(replace(statement, sides=each(statement.sides)) for statement in self.statements)
        return Draft(self.source, self.head, each(self.listed), each(self.forms), statements, each(self.constraints))


def drafted(source: str) -> Draft:
    """Parse a loss. The relations among its listed parameters become the first of its further statements."""
    source = _DELIMITERS.sub(lambda found: " " * len(found[0]), source)
    first, *rest = sound(source, by_line=True)
    draft = Draft(source, *_opening(first))
    squares = [each for each in draft.written if is_square(each)]
    bounds = [Statement((each, ZERO), (">",)) for each in squares]
    draft = replace(draft, statements=(*stated_in(draft.variables), *bounds, *rest))
    roots = {square.parts[0].text for square in squares}
    return with_squares(draft, lambda each: each.text in roots) if roots else draft


def sort_out(draft: Draft) -> LossText:
    """Take each statement as a declaration, a default, a definition or an assumption, by its form."""
    context, defaults = _learned(draft.statements, draft.parameters, _shape_of_list(draft.written))
    return LossText(draft.head, draft.parameters, draft.forms, defaults, context.assume(*draft.constraints))


def subject_of(item: Syntax) -> Syntax:
    """Return what a listed item is about: the w of w, of w ≥ 0 and of 0 ≤ w ≤ 1."""
    if item.kind != "relation":
        return item
    return item.parts[0].parts[1] if item.text == "and" else item.parts[0]


def stated_in(items: Sequence[Syntax]) -> Iterator[Statement]:
    """Yield the relations among the items of a list, as statements."""
    for item in (each for each in items if each.kind == "relation"):
        yield from stated_in(item.parts) if item.text == "and" else [Statement(item.parts, (item.text,))]


def _opening(first: Statement) -> tuple[Syntax, tuple[Syntax, ...], tuple[Syntax, ...]]:
    """Split the first statement into the loss's name, its listed parameters and its forms.

    The statement is L(w, b) = ..., min_{w, b} ..., ŵ = argmin_w ... or ... → min_w.
    """
    sides, relations = list(first.sides), list(first.relations)
    if relations[-1:] == [r"\to"] and sides[-1].text in _MINIMA:
        goal, _ = sides.pop(), relations.pop()
        if not relations and goal.kind == "big":
            sides = [goal.holding(*goal.parts[:2], sides[0])]
    for relation, side in zip(relations, sides[1:], strict=True):
        if relation not in _EQUALS:
            raise side.error("a loss is defined with = alone; put further statements after a semicolon")
    if sides[1:] and sides[0].kind in ("name", "bracket") and _problem(sides[1]):
        del sides[0]  # the name of the solution
    left, *forms = sides
    if problem := _problem(left):
        written, objective = problem
        if forms and (call := _call(objective)):
            return call[0], written, tuple(forms)
        return name(Look("L")), written, (objective, *(_objective_of(form, written) for form in forms))
    if not (call := _call(left)):
        raise left.error(r"a loss starts with its name and parameters, as in L(\mathbf{w}) = ..., or with \min_w")
    return *call, tuple(forms or [EMPTY])


def _problem(side: Syntax) -> tuple[tuple[Syntax, ...], Syntax] | None:
    """Return the items under a leading min and the objective after it, or None if there is no min."""
    leading, *others = terms(side)
    big = leading.parts[2] if leading.kind == "big" and leading.text == "arg" else leading
    if big.kind != "big" or big.text not in _MINIMA or big.parts[2] is EMPTY:
        return None
    return listed_in(big.parts[0]), node("sum", big.parts[2], *others) if others else big.parts[2]


def _objective_of(form: Syntax, written: Sequence[Syntax]) -> Syntax:
    problem = _problem(form)
    return problem[1] if problem and problem[0] == written else form


def _call(side: Syntax) -> tuple[Syntax, tuple[Syntax, ...]] | None:
    """Return the name and the listed items of L(w, b), or None for anything else."""
    match factors(side):
        case head, Syntax("bracket", "(" | "[", items) if items and core(head).kind == "name":
            return as_head(core(head), ()) or head, items
    return None


def is_square(syntax: Syntax) -> bool:
    return syntax.kind == "power" and syntax.parts[0].kind == "name" and syntax.parts[1] == TWO


def with_squares(draft: Draft, is_root: Callable[[Syntax], bool]) -> Draft:
    """Make σ² one name, and σ its root, for each name σ that passes the test."""

    def renamed(syntax: Syntax) -> Syntax | None:
        base = syntax.parts[0] if is_square(syntax) else syntax
        if base.kind != "name" or not is_root(base):
            return None
        square = name(replace(base.look, sup="2"), syntax.span, base.parts)
        return node("root", square) if base is syntax else square

    return draft.mapped(renamed)


def _parameters(written: Sequence[Syntax]) -> tuple[Syntax, ...]:
    if has_dots(written) and (arrays := parameters_in(written)):
        return arrays
    parameters: dict[str, Syntax] = {}
    for item in written:
        parameter = as_head(item, ())
        if parameter is None:
            raise item.error(r"a parameter must be a name, or the square of one; for \log\sigma, say, write s")
        if parameters.setdefault(parameter.text, parameter) is not parameter:
            raise item.error(f"two parameters would both be {parameter.text} in Python")
    return tuple(parameters.values())


def _shape_of_list(written: Sequence[Syntax]) -> Context:
    """Return a context that declares the vector w if the parameters are w_1, ..., w_n."""
    if not has_dots(written):
        return Context()
    listed = series(written, frozenset())
    return Context().declare(Declaration(listed.term.holding(), ((listed.first, listed.last),)))


def _learned(
    further: Sequence[Statement], parameters: Sequence[Syntax], context: Context
) -> tuple[Context, tuple[Definition, ...]]:
    """Return the context that the further statements set up, and the defaults, which are kept out of it."""
    defaults: dict[str, Definition] = {}
    for statement in map(stating, further):
        taken = {*(parameter.text for parameter in parameters), *context.definitions, *defaults}
        definition = _definition(statement, context, taken)
        if definition and definition.parameters is None and definition.body.names <= {"pi", "e"}:
            defaults[definition.head.text] = definition
        else:
            context = learn(context, statement)
    labelled = [parameter for parameter in parameters if parameter.look.sub or parameter.look.sup]
    for known in (*labelled, *(default.head for default in defaults.values())):
        if not context.knows(known.text):
            context = context.declare(Declaration(known, (), firm=False))
    return context, tuple(defaults.values())


def _definition(statement: Statement, context: Context, taken: set[str]) -> Definition | None:
    left, right = statement.sides[0], statement.sides[-1]
    if statement.relations not in (("=",), (":=",)) or declared_by(context, statement):
        return None
    definition = context.read_definition(left, right)
    if definition and (text := definition.head.text) in taken:
        raise left.error(rf"{text} is defined twice, or is a parameter; a constraint goes after \text{{subject to}}")
    if not definition and left.kind == "name" and core(right) != left:
        raise left.error(f"{left.text} is defined in terms of itself")
    return definition
