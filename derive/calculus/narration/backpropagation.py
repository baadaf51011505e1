"""The chain rule from the loss back through the author's names, so that every parameter shares the work."""

from derive.algebra.simplify.deltas import known_ranges
from derive.algebra.tidy import tidy
from derive.calculus.derivation import Step, say
from derive.calculus.differentiate import pending, replaced, steps, subject
from derive.calculus.narration.narrator import Narrator, SubResult, indices_of
from derive.calculus.rulebook import depends
from derive.formula import nodes as n
from derive.formula.alpha_equivalence import cached_on_node, definitions, size
from derive.formula.entries import component, nest
from derive.formula.nodes import Derivative, Formula
from derive.formula.objective import Objective
from derive.formula.tree import children, free, root

_SHORTEST_NAMED = 4  # nodes in an adjoint that is worth a name


@cached_on_node
def _uses(formula: Formula) -> frozenset[Formula]:
    """The symbols and names that the formula mentions itself."""
    if isinstance(formula, n.Named | n.Symbol):
        return frozenset({formula})
    return frozenset().union(*map(_uses, children(formula)))


def layers(objective: Objective) -> list[n.Named]:
    """The names that vary with the parameters, innermost first; none if going back through them gains nothing."""
    parameters = objective.parameters
    varying = [named for named in definitions(objective.body) if any(depends(named, p) for p in parameters)]
    uses = [_uses(named.body) for named in varying]
    deep = any(used.intersection(parameters) and used.intersection(varying) for used in uses)
    closed = all(free(named).keys() <= free(objective.body).keys() for named in varying)
    return varying if closed and (len(parameters) > 2 or (deep and len(parameters) > 1)) else []


class Backpropagation:
    """Tells the derivative of the loss by each name, outermost first; then by any variable that they use."""

    def __init__(self, narrator: Narrator) -> None:
        self._narrator, self._loss = narrator, narrator.objective.named
        self._adjoints: dict[n.Named, SubResult] = {}
        names = layers(narrator.objective)
        if names:
            narrator.tell(say("Apply the chain rule backwards, from the loss to the parameters."))
        parameters = set(narrator.objective.parameters)
        weighted = [named for named in names if parameters.intersection(_uses(named.body))]
        letter = narrator.alphabet.take("delta", *"gu") if weighted[1:] else ""
        for named in reversed(names):
            entry = narrator.entry(named)
            value = self.by(entry, "The derivative by ", entry, " is")
            if named in weighted and size(value) >= _SHORTEST_NAMED:
                value = self._named(letter, weighted.index(named) + 1, value, entry)
            self._adjoints[named] = SubResult(indices_of(entry), value)

    def _named(self, letter: str, number: int, value: Formula, entry: Formula) -> Formula:
        """δ⁽¹⁾, δ⁽²⁾, ... for the layers of a network; a plain letter where there is only one."""
        indices, names = indices_of(entry), self._narrator.names
        body = nest(n.Array, value, indices, root(entry).shape)
        if letter:
            look = n.Look(r"\delta" if letter == "delta" else letter[0], sup=f"({number})")
            adjoint = names.introduce(f"{letter}_{number}", body, "Call this the error signal of the layer:", look=look)
        else:
            adjoint = names.shorthand(body)
        self._narrator.tell()
        return component(adjoint, indices)

    def by(self, variable: Formula, *remark: str | Formula) -> Formula:
        """Tell ∂L/∂v = Σ ∂L/∂u ∂u/∂v over the names u that use v, plus what the loss makes of v itself."""
        start = Derivative(self._loss, variable)
        users = [named for named in self._adjoints if root(variable) in _uses(named.body)]
        if not users:
            opening = [Step(f"Definition of {subject(self._loss)}", Derivative(self._loss.body, variable))]
            return self._narrator.derive(start, opening, *remark)
        direct = [_direct(self._loss.body, variable)] if root(variable) in _uses(self._loss.body) else []
        terms, known = zip(*(self._through(user, variable) for user in users), strict=True)
        rule = "Definitions" if users[1:] else f"Definition of {subject(users[0])}"
        opening = [Step("Chain rule", n.add([*terms, *direct])), Step(rule, tidy(n.add([*known, *direct])))]
        return self._narrator.derive(start, opening, *remark)

    def _through(self, user: n.Named, variable: Formula) -> tuple[Formula, Formula]:
        """Σ ∂L/∂u ∂u/∂v over the entries of u: in symbols, and with the known ∂L/∂u and the definition of u."""
        entry = self._narrator.entry(user, variable)
        indices = indices_of(entry)
        body = component(user.body, indices)
        if any(used != root(variable) and depends(used, variable) for used in _uses(body)):
            link = local = _direct(body, variable)  # ∂u/∂v would count the way through the other names twice
        else:
            link, local = Derivative(entry, variable), Derivative(body, variable)
        symbolic = Derivative(self._loss, entry) * link
        known = self._adjoints[user].at(indices) * local
        return nest(n.Sum, symbolic, indices, user.shape), nest(n.Sum, known, indices, user.shape)


def _direct(body: Formula, variable: Formula) -> Formula:
    """∂body/∂variable with every other name held fixed."""

    def is_other_name(part: Formula) -> bool:
        name = root(part.body) if isinstance(part, Derivative) else None
        return isinstance(name, n.Named) and name != root(variable)

    start = Derivative(body, variable)
    *_, last = start, *(step.formula for step in steps(start, known_ranges(start), is_other_name))
    return tidy(replaced(last, dict.fromkeys(pending(last), n.ZERO)))
