"""Tell the constraints of a loss from its definitions where their form does not, and give each its range.

Input and output are a `Draft`. In the output, every statement means what its form says, and none qualifies another.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, product, takewhile

from derive.formula.nodes import Look
from derive.latex.alphabet import GREEK
from derive.latex.context import Context, listed, signature
from derive.latex.declarations import declared_by
from derive.latex.ellipsis import has_dots
from derive.latex.loss.clauses import Clause, clauses, free_indices, letters_with_values
from derive.latex.loss.loss_text import Draft, is_square, stated_in, subject_of, with_squares
from derive.latex.parsing.statements import Statement
from derive.latex.read import stating
from derive.latex.syntax import (
    INDEX_LETTERS,
    ONE,
    TWO,
    ZERO,
    Syntax,
    all_spellings,
    binds,
    name,
    node,
    rewritten,
    spelled,
    spellings,
    unbound,
)

_EQUALS = (("=",), (":=",))


def with_constraints(draft: Draft) -> Draft:
    """Classify each further statement, and move the constraints and assumptions to `constraints`."""
    about_data = stated_in(draft.listed[len(draft.variables) :])
    draft = replace(draft, statements=(*_shared_bounds(draft.variables, draft.written), *about_data, *draft.statements))
    if roots := list(_defined_roots(draft)):
        draft = with_squares(draft, lambda each: any(_is_instance(each, root) for root in roots))
    loss, *further = clauses(draft)
    usage = _LossUsage(draft, further)
    _refuse_namesakes_of_squares(usage.text)
    usage.require_no_restriction(loss)
    statements, constraints = [], []
    for clause in further:
        clause.statement = usage.with_labels(clause.statement)
        if usage.is_definition(clause):
            usage.require_no_restriction(clause)
            usage.refuse_implicit_definition(Statement(clause.statement.sides[1:], clause.statement.relations[1:]))
            statements.append(usage.for_each_index(clause.statement))
        elif declared := declared_by(Context(), clause.statement):
            if clause.qualifiers and not declared.declarations and all(map(_is_bound, declared.assumptions)):
                constraints += usage.quantified(declared.assumptions, clause.qualifiers)
            else:
                usage.require_no_restriction(clause)
                statements.append(usage.with_range(clause.statement))
        else:
            if not clause.is_constraint:
                usage.refuse_implicit_definition(clause.statement)
            constraints += usage.quantified(_links(stating(clause.statement)), clause.qualifiers)
    statements += usage.described_constants(further)
    return replace(draft, statements=tuple(statements), constraints=tuple(constraints))


def _shared_bounds(items: Sequence[Syntax], parameters: Sequence[Syntax]) -> Iterator[Statement]:
    """Yield the bound W ≥ 0 that min_{W, H ≥ 0} implies. Refuse min_{w, ξ ≥ 0}, where it may not be meant for w."""
    for place, item in enumerate(items):
        names = list(takewhile(lambda each: subject_of(each) is each, reversed(items[:place])))[::-1]
        subject = subject_of(item)
        is_new = subject in parameters and subject not in items[:place]
        if subject is item or not names or not is_new or subject.look.sup == "2":
            continue
        statements = list(stated_in([item]))
        if not any((declared_by(Context(), each) or Context().assume(item)).assumptions for each in statements):
            continue  # it gives only a shape
        if not all(_are_alike(*pair) for pair in pairwise([*names, subject])):
            other = spelled(names[-1])
            raise item.error(rf"this may hold for {other} too; state it after \text{{subject to}}, for those it is for")
        for other_name in names:
            yield from stated_in([rewritten(item, {subject: other_name}.get)])


def _are_alike(first: Syntax, second: Syntax) -> bool:
    """Return whether two names form a series: capitals, small Latin letters, or neighbours in the Greek alphabet."""
    if first.kind != "name" or second.kind != "name":
        return False
    letters = first.look.letter, second.look.letter
    if first.text[0].isupper() or second.text[0].isupper() or not any(letter in GREEK for letter in letters):
        return first.text[0].isupper() == second.text[0].isupper()
    return all(letter in GREEK for letter in letters) and ord(GREEK[letters[1]]) - ord(GREEK[letters[0]]) in (0, 1)


def _defined_roots(draft: Draft) -> Iterator[Syntax]:
    """Yield the σ of each σ² = ..., if σ is no parameter and has no definition of its own."""
    equations = [each.sides for each in draft.statements if each.relations in _EQUALS]
    taken = [*draft.parameters, *(left for left, _ in equations if left.kind == "name")]
    for left, right in (pair for pair in equations if is_square(pair[0])):
        root = left.parts[0]
        is_entry = any(each.text == root.text for each in taken) and root.text not in right.names
        is_about_signs = bool(root.parts) and right == ONE  # y_i² = 1
        is_taken = any(_is_instance(each, root) or each == root.label for each in (*taken, *right.nodes))
        if not (is_entry or is_about_signs or is_taken):
            yield root


def _refuse_namesakes_of_squares(text: Syntax) -> None:
    squares = {each.text for each in text.find("name") if each.look.sup == "2"}
    for each in text.find("name"):
        if each.parts == (TWO,) and (label := each.label.text) in squares:
            raise each.error(f"this and the square of {each.text} would both be {label} in Python; rename one")


def _is_instance(written: Syntax, model: Syntax) -> bool:
    """Return whether two names differ only in index letters, as σ_j and σ_i do. σ and σ_f are other names."""
    if written.kind != "name" or (written.text, len(written.parts)) != (model.text, len(model.parts)):
        return False
    return all(
        own == other or {own.text, other.text} <= INDEX_LETTERS
        for own, other in zip(written.parts, model.parts, strict=True)
    )


class _LossUsage:
    """How the whole text of a loss uses its names and indices, which decides the role of each statement."""

    def __init__(self, draft: Draft, further: Sequence[Clause]) -> None:
        self.parameters = {parameter.text for parameter in draft.parameters}
        self.text = node("row", *draft.forms, *(clause.statement.whole for clause in further))
        self.mentions = Counter(text for each in self.text.find("name") for text in {*spellings(each)})
        equations = [clause.statement.sides for clause in further if clause.statement.relations in _EQUALS]
        named = [(head, right) for left, right in equations if (head := _head(left)).kind == "name"]
        self.sums = self.text.find("big")
        self.limits = [each for big in self.sums for each in big.parts[0].find("relation")]
        self.starts = {each.parts[1] for each in self.limits if each.text == "="}
        self.running = {letter for big in self.sums for letter in binds(big)}
        self.values = letters_with_values(self.text)
        self.defined = {text for head, _ in named for text in spellings(head)}
        self.labels = self.parameters | {
            head.label.text
            for head, right in named
            if head.parts and not self._is_of_parameter(head) and not free_indices(head) & {*right.names, *self.running}
        }
        relations = [each.statement.whole for each in further if not self._may_define(each.statement)]
        relations += [qualifier for each in further for qualifier in each.qualifiers]
        self.used = _reached(draft.forms, named)
        self.needed = _reached([*draft.forms, *relations], named)  # by the loss or by its other constraints

    def _may_define(self, statement: Statement) -> bool:
        """Return whether a statement has the form of a definition or of a declaration."""
        left = _head(statement.sides[0])
        is_equation = statement.relations[:1] in _EQUALS and left.kind == "name" and not self._is_of_parameter(left)
        return is_equation or bool(declared_by(Context(), statement))

    def _is_of_parameter(self, written: Syntax) -> bool:
        """Return whether a name is a parameter, or is written as an entry or a row of one."""
        capital = written.text.capitalize()
        is_one_row = len(written.parts) == 1 and written.parts[0].text not in self.running | INDEX_LETTERS
        is_of_matrix = capital in self.parameters and (len(written.parts) == 2 or is_one_row)
        return is_of_matrix or not self.parameters.isdisjoint(spellings(written))

    def with_labels(self, statement: Statement) -> Statement:
        """Fold a subscript into its name where the whole, such as β_t, is a parameter or a defined name."""

        def labelled(each: Syntax) -> Syntax | None:
            is_label = each.kind == "name" and each.parts and each.label.text in self.labels
            return each.label if is_label and self.running.isdisjoint(free_indices(each)) else None

        return replace(statement, sides=tuple(rewritten(side, labelled) for side in statement.sides))

    def is_definition(self, clause: Clause) -> bool:
        """Return whether an equation defines a name, rather than constraining one that has a meaning already."""
        statement = clause.statement
        left = _head(statement.sides[0])
        if statement.relations[:1] not in _EQUALS or left.kind != "name":
            return False
        is_made_from_capital = left.text.islower() and left.text.capitalize() in statement.sides[1].names
        if self._is_of_parameter(left) and (left.text in self.parameters or not is_made_from_capital):
            if not left.parts or left.label.text in self.parameters:
                return not clause.is_constraint
            is_own_name = self.mentions[left.label.text] > 1 and left.label.text in self.needed
            return is_own_name and not clause.is_constraint and not free_indices(left) & self.running
        return not clause.is_constraint or self._is_needed(left)

    def _is_needed(self, head: Syntax) -> bool:
        """Return whether the loss or a constraint uses the name. If not, the b of "subject to b = Ax" is data."""
        is_whole = len(free_indices(head)) == len(head.parts)
        return _is_among(head, self.needed) if is_whole else head.label.text in self.needed

    def for_each_index(self, statement: Statement) -> Statement:
        """Quantify the right side of a definition such as c_i = 1 over each summed index that it lacks."""
        left, right, *others = statement.sides
        lacking = [each for each in left.parts if each.is_letter and each.text in self.running - right.names]
        if left.kind != "name" or not lacking or others:
            return statement
        return replace(statement, sides=(left, node("for", right, *lacking)))

    def with_range(self, statement: Statement) -> Statement:
        """Turn g_j ∈ {0, 1, 2} or g_j ∈ {1, ..., 5} into a range, if g_j is used as an index."""
        subject, values = statement.sides[0], statement.sides[-1]
        indices = {index.text for each in self.text.find("name") for index in each.parts}
        numbers = [int(each.text) for each in values.parts if each.kind == "number" and each.text.isdigit()]
        is_run = has_dots(values.parts) or all(after == before + 1 for before, after in pairwise(numbers))
        is_listed = values.is_bracket(r"\{") and len(numbers) == len(values.parts) - has_dots(values.parts) > 1
        if not (is_listed and is_run and subject.text in indices):
            return statement
        return replace(statement, sides=(subject, node("range", values.parts[0], values.parts[-1])))

    def described_constants(self, further: Sequence[Clause]) -> Iterator[Statement]:
        """Declare π or e a real symbol if a statement such as 0 < π < 1 is about it alone."""
        indexed = {each.text for each in self.text.find("name") if each.parts}
        for text in sorted({"pi", "e"} - indexed - self.parameters - self.defined):
            for clause in (each for each in further if each.statement.whole.names == {text}):
                yield Statement((next(unbound(clause.statement.whole)), name(Look(r"\mathbb{R}"))), (r"\in",))

    def refuse_implicit_definition(self, statement: Statement) -> None:
        """Refuse an equation such as log μ_i = wᵀx_i. It is meant to define μ, but would be read as a constraint."""
        if statement.relations[:1] not in _EQUALS:
            return
        for side in statement.sides:
            names = {each.text for each in unbound(side)} - free_indices(side)
            for text in names if len(names) == 1 or side.is_bracket(",") else ():
                is_open = text in self.used and text not in self.defined and not self._has_parameters(side)
                if is_open and any(map(self._has_parameters, statement.sides)):
                    raise side.error(
                        rf"to define {text}, solve this for it; if {text} is data, put \text{{subject to}} before this"
                    )

    def _has_parameters(self, syntax: Syntax) -> bool:
        return any(map(self._is_of_parameter, syntax.find("name"))) or bool(self.defined & all_spellings(syntax))

    def require_no_restriction(self, clause: Clause) -> None:
        """Refuse a qualifier that leaves out indices, unless it repeats a sum's range. Only constraints may."""
        for qualifier in clause.qualifiers:
            if not self._is_whole(qualifier) and not self._repeats_a_sum(qualifier):
                raise qualifier.error(r"only a constraint can be restricted so; put this under the sum, or use cases")

    def _is_whole(self, qualifier: Syntax) -> bool:
        """Return whether a qualifier covers every index: ∀i, i ∈ D for the summed set, or i = 1, ..., n for a new n."""
        match qualifier:
            case Syntax("range", parts=(_, first, last)):
                return first == ONE and ZERO not in self.starts and last.is_letter and last.text not in self.mentions
            case Syntax("relation", "<=", (_, last)):
                return last.is_letter and last.text not in self.mentions
            case Syntax("relation", r"\in", (_, Syntax("name") as space)):
                sets = {each.parts[1] for each in self.limits if each.text == r"\in"}
                return sets == {space} and all(_is_over_a_set(big) for big in self.sums)
        return qualifier.is_letter

    def _repeats_a_sum(self, qualifier: Syntax) -> bool:
        if qualifier.kind != "range":
            return (replace(qualifier, text="=") if qualifier.text == ">=" else qualifier) in self.limits
        _, first, last = qualifier.parts
        is_count = last.is_letter or last.kind == "number"
        return first in {ZERO, ONE, *self.starts} and (is_count or last in {big.parts[1] for big in self.sums})

    def quantified(self, assumptions: Iterable[Syntax], qualifiers: Sequence[Syntax]) -> list[Syntax]:
        """Attach the qualifiers to each assumption. A qualifier that restricts nothing is reduced to its index."""
        if not qualifiers:
            return [self._with_free_labels(each, ()) for each in assumptions]
        scope = [next(unbound(each)) if self._is_whole(each) else each for each in qualifiers]
        ranged = [own if self._may_name_a_size(own) else each for own, each in zip(qualifiers, scope, strict=True)]
        labelled = (self._with_free_labels(each, qualifiers) for each in assumptions)
        return [node("for", each, *(ranged if self._has_parameters(each) else scope)) for each in labelled]

    def _may_name_a_size(self, qualifier: Syntax) -> bool:
        """Return whether it ends at a size of its own: i = 1, ..., k does, and so does i ≤ k where a sum runs to n."""
        has_stated_end = any(big.parts[1].names for big in self.sums)
        return qualifier.kind == "range" or (qualifier.text == "<=" and has_stated_end)

    def _with_free_labels(self, assumption: Syntax, qualifiers: Sequence[Syntax]) -> Syntax:
        """Fold a subscript into its name if nothing makes it an index or gives it a value, as in wᵀμ = μ_p."""
        meant = INDEX_LETTERS | self.running | self.values | node("row", *qualifiers).names

        def labelled(each: Syntax) -> Syntax | None:
            has_one_letter = each.kind == "name" and len(each.parts) == 1 and each.parts[0].is_letter
            return each.label if has_one_letter and each.parts[0].text not in meant else None

        return rewritten(assumption, labelled)


def _head(left: Syntax) -> Syntax:
    """Return the f of f(x), or else the whole left side."""
    return (signature(left) or (left,))[0]


def _links(statement: Statement) -> Iterator[Syntax]:
    """Yield one relation for each link of a chain, and for each item of a list: a, b ≥ 0 gives two."""
    for relation, (left, right) in zip(statement.relations, pairwise(statement.sides), strict=True):
        text = "=" if relation == ":=" else relation
        yield from (node("relation", *pair, text=text) for pair in product(listed(left), listed(right)))


def _is_bound(assumption: Syntax) -> bool:
    return assumption.text in ("<", "<=", ">", ">=")


def _is_over_a_set(big: Syntax) -> bool:
    return any(each.text == r"\in" for each in big.parts[0].nodes)


def _reached(roots: Sequence[Syntax], definitions: Sequence[tuple[Syntax, Syntax]]) -> set[str]:
    """Return the names in the roots, and in the definitions that they lead to."""
    found = all_spellings(node("row", *roots))
    for _ in definitions:
        found |= {text for head, body in definitions if _is_among(head, found) for text in all_spellings(body)}
    return found


def _is_among(head: Syntax, names: set[str]) -> bool:
    """Return whether a definition's head is among the names. A definition of p_ij counts for the matrix P too."""
    return not names.isdisjoint([*spellings(head), head.text.capitalize() if len(head.parts) == 2 else ""])
