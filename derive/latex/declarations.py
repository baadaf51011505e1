"""Add statements to a context, telling declarations, definitions and assumptions apart by their form."""

from collections.abc import Iterator
from dataclasses import replace

from derive.latex.context import Axis, Context, Declaration, as_head, listed, quality, signature
from derive.latex.ellipsis import has_dots, series
from derive.latex.parsing.statements import Statement
from derive.latex.syntax import INDEX_LETTERS, ONE, ZERO, Syntax, bare, factors, node, one, rewritten, subscripts

_QUALITIES = {r"\succ": "positive definite", r"\succeq": "positive semidefinite"}


def learn(context: Context, statement: Statement, origin: object = None) -> Context:
    """Return the context with the statement added: as a declaration or a definition if it can be, else as assumed."""
    if (declared := declared_by(context, statement)) is not None:
        return declared
    for left, relation, right in zip(statement.sides, statement.relations, statement.sides[1:], strict=False):
        definition = context.read_definition(left, right, origin) if relation in ("=", ":=") else None
        if definition and left is statement.sides[0]:
            context = context.define(definition)
        else:
            pairs = [(subject, other) for subject in listed(left) for other in listed(right)]
            context = context.assume(*(node("relation", *pair, text=relation.lstrip(":")) for pair in pairs))
    return context


def declared_by(context: Context, statement: Statement) -> Context | None:
    """Return the context with the statement added if it is a declaration, else None.

    The forms are x ∈ ℝⁿ, y ∈ {0, 1}, A ≻ 0, f: ℝⁿ → ℝ, j = 1, ..., M, and a name set to the list of its own entries.
    """
    match statement.relations, statement.sides:
        case ((":", r"\to"), (Syntax("name") as function, _, target)):
            space = _space(target)
            context = context.declare_function(function.text)
            return context.declare(Declaration(function, space[0])) if space else context
        case ((r"\succ" | r"\succeq" as relation,), (subjects, Syntax("number", "0"))):
            return context.assume(*(quality(subject, _QUALITIES[relation]) for subject in listed(subjects)))
        case ((r"\is",), (subjects, stated)):
            return context.assume(*(quality(subject, stated.text) for subject in listed(subjects)))
        case ((r"\in",), (subjects, space)):
            return _membership(context, subjects, space)
        case (("=", r"\in"), (subject, _, space)):
            return _membership(learn(context, Statement(statement.sides[:2], ("=",))), subject, space)
        case (("=",), (Syntax("name") as index, Syntax("bracket", ",") as values)) if has_dots(values.parts):
            return _membership(context, index, replace(values, text=r"\{"))
        case (("=",), (applied, entries)) if found := signature(applied):
            whole, arguments = found
            if axes := _own_entries(whole, _without(entries, applied.parts[1])):
                return (
                    context.forget(whole.text).declare(Declaration(whole, axes)).declare_function(whole.text, arguments)
                )
        case (("=" | ":=",), (Syntax("name") as whole, entries)) if axes := _own_entries(whole, entries):
            head = as_head(whole, INDEX_LETTERS) or whole
            declaration = Declaration(head, (None,) * len(head.parts) + axes, firm=None not in axes)
            return context.forget(head.text).declare(declaration)
    return None


def _membership(context: Context, subjects: Syntax, space: Syntax) -> Context:
    found = _space(space)
    items = listed(subjects)
    family = series(items, frozenset()) if has_dots(items) else None
    for subject in [family.term] if family else items:
        target, arguments = signature(subject) or (subject, None)
        head = as_head(target, INDEX_LETTERS | {"p", "q", "r", "s", "c", "u"})
        if head and found:
            _refuse_own_size(head, space)
            leading = ((family.first, family.last),) if family else (None,) * len(head.parts)
            context = context.declare(Declaration(head, leading + found[0]))
            context = context.declare_function(head.text, arguments) if arguments else context
        if not arguments:
            context = context.assume(*_conditions(subject, found[1] if found else space))
    return context


def _refuse_own_size(head: Syntax, space: Syntax) -> None:
    """Raise an error for a circular shape such as x ∈ ℝ^{x_i}. x ∈ ℝ^{n_x} and d ∈ ℝ^{d_1} are allowed."""
    sizes = [each for exponent in space.parts[1:] for each in factors(bare(exponent))]
    for size in (each for each in sizes if each.text == head.text and each.look.font == head.look.font):
        if subscripts(size) & INDEX_LETTERS or (not size.parts and not head.parts and sizes == [size]):
            raise size.error(f"the shape of {head.text} is given in terms of {head.text} itself")


def _space(syntax: Syntax) -> tuple[tuple[Axis, ...], Syntax] | None:
    """Return the axes of a space such as ℝ^{m × n} or {0, 1}^n, and the set of its entries. None if it is no space."""
    base, *exponent = syntax.parts if syntax.kind == "power" else (syntax,)
    letter = base.look.letter.removeprefix(r"\mathbb").removeprefix(r"\mathcal").strip("{}")
    if not (letter in ("R", "N", "Z", "S") or (exponent and base.kind == "bracket")):
        return None
    if base.look.raised:
        base, exponent = base.holding(*base.parts[1:]), [base.parts[0]]
    written = factors(bare(exponent[0])) if exponent else ()
    if positive := next((factor for factor in written if factor.is_sign("+")), None):
        return (), base.holding(positive)
    axes = tuple((ONE, size) for size in _sizes(written))
    if letter == "S":
        return (axes[:1] * 2, base) if axes and base.look.letter != "S" else None
    while len(axes) in (1, 2) and axes[-1] == (ONE, ONE):
        axes = axes[:-1]
    return axes, base


def _sizes(written: tuple[Syntax, ...]) -> list[Syntax]:
    """Return the sizes in m × n, where the sign may be typed as the letter x."""
    sizes: list[list[Syntax]] = [[]]
    for factor in written:
        if factor.is_sign(r"\times", "*") or (factor.text == "x" and not factor.parts and sizes[-1]):
            sizes.append([])
        else:
            sizes[-1].append(factor)
    return [bare(one("product", size)) for size in sizes if size]


def _conditions(subject: Syntax, space: Syntax) -> Iterator[Syntax]:
    """Yield the assumptions that say that each entry of the subject lies in the set."""
    letter = space.look.letter.strip("}")[-1:] if space.kind == "name" else ""
    marks = [mark.text for part in space.parts for mark in part.nodes]
    if letter == "S":
        yield quality(subject, {0: "symmetric", 1: "positive semidefinite"}.get(len(marks), "positive definite"))
    elif letter in ("R", "N", "Z"):
        if letter != "R":
            yield quality(subject, "integer")
        if marks or letter == "N":
            yield node("relation", subject, ZERO, text=">=" if ">=" in marks else ">")
    elif space.is_bracket("(", "[", "(]", "[)") and len(space.parts) == 2:
        relations = (">=" if space.text[0] == "[" else ">", "<=" if space.text in ("[", "(]") else "<")
        for end, relation in zip(space.parts, relations, strict=True):
            if not any(part.is_sign(r"\infty") for part in end.nodes):
                yield node("relation", subject, end, text=relation)
    else:
        yield node("relation", subject, space, text=r"\in")


def _without(syntax: Syntax, arguments: Syntax) -> Syntax:
    """Remove the argument list from each call: (φ_0(x), ..., φ_n(x)) becomes (φ_0, ..., φ_n)."""
    return rewritten(syntax, lambda each: each.parts[0] if factors(each)[1:] == (arguments,) else None)


def _own_entries(whole: Syntax, entries: Syntax) -> tuple[Axis, ...]:
    """Return the axes given by w = (w_0, ..., w_n)ᵀ or A = [a_11 a_12; a_21 a_22], or () for any other equation."""
    entries = entries.parts[0] if entries.kind == "power" else entries
    rows = [row.parts for row in entries.parts] if entries.kind == "matrix" else [entries.parts]
    cells = [cell for row in rows for cell in row if not cell.is_sign("...") and cell.kind != "empty"]
    if entries.kind not in ("matrix", "bracket") or len(cells) < 2 or len(set(cells)) < len(cells):
        return ()
    if not all(cell.kind == "name" and cell.parts and cell.text.lower() == whole.text.lower() for cell in cells):
        return ()
    first, last = (cell.parts[len(whole.parts) :] for cell in (cells[0], cells[-1]))
    if len(rows) > 1 and len(rows[0]) > 1:
        return _axes_of_matrix(rows, last)
    is_vector = len(first) == len(last) == 1 and whole.text == cells[0].text and whole.text.islower()
    if not is_vector or first[0].kind != "number":
        return ()
    return ((first[0], last[0]) if first[0] in (ZERO, ONE) else None,)


def _axes_of_matrix(rows: list[tuple[Syntax, ...]], last: tuple[Syntax, ...]) -> tuple[Axis, ...]:
    """Return the axes of a matrix of entries: from the last entry's indices if it has dots, else by counting."""
    if any(map(has_dots, rows)):
        return tuple((ONE, end) for end in last) if len(last) == 2 else ()
    indices = [[index.text for index in cell.parts] for row in rows for cell in row if cell.kind != "empty"]
    counts = (len(rows), len(rows[0])) if indices == sorted(indices) else ()
    return tuple((ONE, Syntax("number", str(count))) for count in counts)
