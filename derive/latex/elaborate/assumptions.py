"""Read the assumptions that bear on a formula, as facts about whole arrays."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from derive.errors import NotationError
from derive.formula import nodes as n
from derive.formula.entries import conjunction
from derive.formula.nodes import Formula
from derive.formula.tree import free, rebuild
from derive.latex.elaborate import costs, symbols
from derive.latex.elaborate.conditions import in_subset
from derive.latex.elaborate.reader import Reader, Run
from derive.latex.syntax import Syntax, node, spellings, subscripts, unbound


def assume(run: Run) -> None:
    """Add to `run.facts` the assumptions about the symbols in use, and about the symbols that those bring in."""
    pending = [each for each in run.context.assumptions if each.text != "constant"]  # it restricts no value
    while pending:
        in_use = {*run.arrays, *run.usage.mentions, *(definition.head.text for definition in run.used)}
        relevant = [each for each in pending if run.strict or _bears_on(each, in_use)]
        if not relevant:
            return
        pending = [each for each in pending if each not in relevant]
        for assumption in relevant:
            if fact := _attempted(run, assumption):
                run.stated[assumption] = fact
                _add(run, fact)


def _bears_on(assumption: Syntax, in_use: set[str]) -> bool:
    """Return whether an assumption is about a name in use. x ≠ c counts only if both x and c are."""
    if assumption.text == "!=":
        return assumption.names <= in_use
    names = assumption.find("name")
    indices = {letter for each in names for script in each.parts for letter in script.names}
    return not in_use.isdisjoint({text for each in names for text in spellings(each)} - indices)


def _attempted(run: Run, assumption: Syntax) -> Formula | None:
    """Read an assumption. In a document, one that cannot be read here gives None, and a doubt is noted."""
    faults, penalty, needs = len(run.faults), run.penalty, len(run.sizes.needs)
    try:
        fact = _quantified(Reader(run), assumption)
    except NotationError:
        if run.strict:
            raise
        fact = None
    run.sizes.needs[needs:] = [need for need in run.sizes.needs[needs:] if not isinstance(need.last, n.Number)]
    if fact and (run.strict or len(run.faults) == faults):
        return fact
    del run.faults[faults:]
    run.penalty = min(run.penalty, penalty + costs.UNREADABLE_ASSUMPTION)
    if assumption.kind != "quality":
        run.doubts.append("an assumption about its symbols could not be read")
    return None


def _add(run: Run, fact: Formula) -> None:
    """Record a fact. If it says that labels used as indices lie in 1, ..., K, their axis gets that length."""
    if isinstance(fact, n.Member) and isinstance(fact.values, n.Range):
        for other in run.facts:
            if isinstance(other, n.Member) and other.subject == fact.subject and isinstance(other.values, n.Range):
                run.sizes.cover(other.values, fact.values.first, fact.values.last)
    if free(fact) or run.strict:
        run.facts.append(fact)


def _quantified(r: Reader, assumption: Syntax) -> Formula:
    """Read an assumption with its free indices universally quantified, within what its qualifiers allow."""
    claim, *qualifiers = assumption.parts if assumption.kind == "for" else (assumption,)
    ranges = {each.parts[0].text: each.parts[1:] for each in qualifiers if each.kind == "range"}
    conditions = [each for each in qualifiers if each.kind == "relation"]
    running = r.usage.running | node("row", *qualifiers).names
    indices = subscripts(assumption) & running - r.usage.sizes
    indices |= ranges.keys() | {each.text for each in qualifiers if each.is_letter}
    letters = {each.text: each for each in unbound(assumption) if each.is_letter and each.text in indices}
    binders = []
    for text, letter in letters.items():
        axis = n.Range(*(symbols.size(r, end) for end in ranges[text])) if text in ranges else r.run.sizes.unknown()
        r, symbol = r.binding(letter, axis)
        binders.append((symbol, axis))
    fact = r.value(claim)
    if condition := conjunction(*(_condition(r, each) for each in conditions)):
        fact = _restricted(claim, fact, condition)
    match fact:
        case n.Compare("=", left, n.Transpose(right)) | n.Compare("=", n.Transpose(left), right) if left == right:
            return n.Has(left, "symmetric")
        case n.Compare("=", n.Entry(left, (i, j)), n.Entry(right, swapped)) if (right, swapped) == (left, (j, i)):
            if i != j and {i, j} == {symbol for symbol, _ in binders} and not ranges:
                return n.Has(left, "symmetric")
        case n.Member(subject, values):
            return n.Member(_whole(subject, binders, ranges), values)
        case n.Has(subject, "integer" | "random" as quality):
            return n.Has(_whole(subject, binders, ranges), quality)
    if isinstance(fact, n.Compare):
        return n.Compare(fact.relation, _whole(fact.left, binders, ranges), _whole(fact.right, binders, ranges))
    return fact


def _condition(r: Reader, condition: Syntax) -> Formula:
    """Read the condition of a constraint. It must not depend on the parameters."""
    _, space = condition.parts
    if condition.text in (r"\in", r"\notin") and space.kind == "name":
        return in_subset(r, condition, space)
    value = r.value(condition)
    if not r.run.parameters.isdisjoint(free(value)):
        raise condition.error("whether a constraint applies cannot depend on the parameters")
    return value


def _restricted(claim: Syntax, fact: Formula, condition: Formula) -> Formula:
    """Return a comparison that equals the fact where the condition holds, and is true elsewhere."""
    if not isinstance(fact, n.Compare) or fact.shape:
        raise claim.error("only a comparison of two numbers can have a condition")
    gap = fact.left if fact.right == n.ZERO else fact.left - fact.right
    elsewhere = {">": n.ONE, "!=": n.ONE, "<": -n.ONE}.get(fact.relation, n.ZERO)
    return n.Compare(fact.relation, n.Cases((gap, elsewhere), (condition,)), n.ZERO)


def _whole(side: Formula, binders: Sequence[tuple[n.Symbol, n.Range]], limited: Collection[str]) -> Formula:
    """Return the array of a side's values over the indices. The `limited` ones may cover only part of their axes."""
    for symbol, axis in reversed(binders):
        match side:
            case n.Number():
                break
            case n.Entry(base, (*others, last)) if last == symbol and symbol not in others and None not in others:
                whole = n.Entry(base, tuple(others)) if others else base
                side = n.Array(side, symbol, axis) if symbol.name in limited else whole
            case _:
                side = n.Array(side, symbol, axis)
    return side


def without_full_ranges(fact: Formula) -> Formula:
    """Write [w_j] as w if j runs over all of its axis, which is known only once the sizes are settled."""

    def whole(part: Formula) -> Formula:
        match part:
            case n.Array(n.Entry(base, (*others, last)), index, axis) if last == index and None not in others:
                shorter = n.Entry(base, tuple(others)) if others else base
                return shorter if shorter.shape[0] == axis and index.name not in free(shorter) else part
            case n.Array():
                inner = replace(part, body=whole(part.body))
                return inner if inner == part else whole(inner)
        return part

    return rebuild(fact, whole)
