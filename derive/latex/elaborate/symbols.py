"""Free symbols: whether each is a scalar, a vector or a matrix, and what its axes are."""

from derive.formula import nodes as n
from derive.formula.nodes import Formula, Symbol
from derive.formula.tree import free
from derive.latex.context import Declaration
from derive.latex.elaborate import costs
from derive.latex.elaborate.reader import Rank, Reader
from derive.latex.syntax import Syntax, size_names

_RATES = ("alpha", "eta", "lambda_", "gamma", "tau", "c")  # letters that seldom name a vector


def item_rank(r: Reader, syntax: Syntax) -> int:
    """Choose the rank of a name with its indices: 0 for a scalar, 1 for a vector and 2 for a matrix."""
    text, count, usage = syntax.text, len(syntax.parts), r.usage
    if text in usage.sizes and not count:
        return 0
    if made := r.run.choices.get(Rank(text, count, syntax.bold)):
        return int(made.taken)
    for declaration in _binding(r, syntax):
        if declaration.head.parts == syntax.parts or (len(declaration.head.parts) == count and any(declaration.axes)):
            return len(declaration.axes) - count
    by_rank = _by_appearance(r, syntax)
    if expected := _expected_ranks(r, syntax):
        for rank in range(3):
            if count + rank not in expected:
                by_rank[rank] += costs.UNEXPECTED_RANK
            elif not _is_bold(r, syntax) or (count and rank):
                by_rank[rank] = min(by_rank[rank], costs.EXPECTED_RANK_PER_AXIS * rank)
    elif not r.run.strict:
        for rank in _hinted_ranks(r, syntax):
            if r.prefer("hints", True, costs.HINTS_IGNORED):
                by_rank[rank] = min(by_rank) - costs.HINTED_RANK_DISCOUNT
    options = dict(enumerate(by_rank))
    if r.run.strict and syntax.bold and not count:
        del options[0]
    return r.choose(Rank(text, count, syntax.bold), options, text)


def _hinted_ranks(r: Reader, syntax: Syntax) -> list[int]:
    """Return the ranks that the name had in earlier formulas where it was written the same way."""
    count, hints = len(syntax.parts), r.run.context.declarations.get(syntax.text, ())
    alike = [hint for hint in hints if (hint.head.bold, len(hint.head.parts)) == (syntax.bold, count)]
    return [len(hint.axes) - count for hint in alike if len(hint.axes) - count < 3]


def _binding(r: Reader, syntax: Syntax) -> list[Declaration]:
    """Return the declarations that apply to this use. That of a bold x does not apply to a plain x elsewhere."""
    is_plain = not _is_bold(r, syntax) and (bool(syntax.parts) or syntax.text not in r.usage.indexed)
    stated = r.declarations(syntax.text)
    return [each for each in stated if not (is_plain and each.head.bold and len(each.head.parts) == len(syntax.parts))]


def _is_bold(r: Reader, syntax: Syntax) -> bool:
    """Return whether the name is bold here, or has no indices and is bold elsewhere. Authors forget bold type."""
    return syntax.bold or (syntax.text in r.usage.bold and not syntax.parts)


def _by_appearance(r: Reader, syntax: Syntax) -> list[float]:
    """Return the cost of each rank, judged by the name's typeface, its letter and its neighbours."""
    text, count, usage, is_bold = syntax.text, len(syntax.parts), r.usage, _is_bold(r, syntax)
    scalar, vector, matrix = costs.RANK_PRIORS[is_bold, text[0].isupper(), min(count, 2)]
    if not is_bold and text[0].islower():
        if text not in usage.bold:
            vector += costs.PLAIN_VECTOR_AMONG_BOLD * bool(usage.bold) + costs.RATE_AS_VECTOR * (text in _RATES)
    elif usage.has_arrays and text in usage.multiplied and not count:
        scalar += costs.LEFT_FACTOR_AS_SCALAR
    if not is_bold and count >= usage.indexed.get(text, 0):
        is_operand = usage.has_arrays and text in usage.operands
        as_operand = (vector + costs.OPERAND_AS_SCALAR) * is_operand
        scalar = max(scalar, as_operand, costs.ARRAY_AS_SCALAR * (text in usage.arrays))
    return [scalar, vector, matrix]


def _expected_ranks(r: Reader, syntax: Syntax) -> set[int]:
    """Return the ranks that the whole array has elsewhere, less any axes that an enclosing bracket indexes."""
    text, indexed = syntax.text, r.usage.indexed
    declared = {len(each.axes) for each in _binding(r, syntax)}
    known = {rank - len(r.reach) * (rank > 1) for rank in declared | r.run.arrays.get(text, {}).keys()}
    suggested = indexed.get(text, 2 if text[0].isupper() and indexed.get(text.lower()) == 2 else 0)
    return known or ({suggested} if suggested > len(syntax.parts) else set())


def known_ranks(r: Reader, text: str) -> set[int]:
    declared = {len(declaration.axes) for declaration in r.run.context.declarations.get(text, ())}
    return declared | r.run.arrays.get(text, {}).keys()


def symbol(r: Reader, syntax: Syntax, rank: int, is_family: bool = False) -> Symbol:
    """Return the symbol of this name and rank. A name used at two ranks is two arrays that share their last axes."""
    text = syntax.text
    ranks = r.run.arrays.setdefault(text, {})
    if rank not in ranks:
        ranks[rank] = new = Symbol(f"{text}__{rank}" if ranks else text, shape(r, text, rank), syntax.look)
        if any(len(declaration.axes) == rank for declaration in r.declarations(text)):
            r.run.declared.add(new.name)
        elif len(ranks) > 1 and not is_family:
            r.penalise(costs.NAME_AT_TWO_RANKS, syntax)
        if len(ranks) > 1 and r.run.strict:
            r.fault("one name stands for two things, {} and {}", syntax, ranks[min(ranks)], ranks[max(ranks)])
    elif r.run.strict and (old := ranks[rank].look) and old.letter != syntax.look.letter:
        raise syntax.error(f"{old.letter} and {syntax.look.letter} would both be {text} in Python; rename one")
    return ranks[rank]


def shape(r: Reader, text: str, rank: int) -> n.Shape:
    """Return the axes of a name at a rank, unified with its declaration if it has one."""
    axes = tuple(r.axis(text, place) for place in range(-rank, 0))
    for declaration in r.declarations(text):
        if len(declaration.axes) == rank:
            stated = declared_axes(r, declaration)
            if not all(axis == n.SINGLE or r.equate([own], [axis]) for own, axis in zip(axes, stated, strict=True)):
                return stated
            return tuple(axis if axis == n.SINGLE else own for own, axis in zip(axes, stated, strict=True))
    return axes


def declared_axes(r: Reader, declaration: Declaration) -> n.Shape:
    head = declaration.head
    if (opened := f"the shape of {head.text}") in r.opened:
        raise head.error(f"{opened} is given in terms of {head.text} itself")
    outside = Reader(r.run, opened=(*r.opened, opened))
    return tuple(
        n.Range(*(size(outside, end) for end in axis)) if axis else r.run.sizes.unknown() for axis in declaration.axes
    )


def size(r: Reader, syntax: Syntax) -> Formula:
    if syntax.find("derivative", "nabla"):
        raise syntax.error("a derivative cannot be a size")
    r.usage.sizes |= size_names(syntax) - r.bound.keys()
    value = r.scalar(syntax)
    if syntax.is_letter and any(each.shape for each in free(value).values()):
        return symbol(r, syntax, 0)  # n = |x| only says that n is the length of x
    return value.body if isinstance(value, n.Named) and not free(value) else value
