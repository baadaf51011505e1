"""The small edits that could mend one side of a claim, likeliest first. Definitions are never edited."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations, count, pairwise, product

from derive.algebra.monomials import monomial
from derive.analysis.semidefinite import transposed
from derive.formula import nodes as n
from derive.formula.alpha_equivalence import written
from derive.formula.nodes import Formula, Symbol
from derive.formula.shapes import as_matrix
from derive.formula.tree import bound, rebuild
from derive.latex.printer import text

# A new subformula, and a sentence about the old one with the formulas that fill its gaps.
Change = tuple[Formula, str, tuple[Formula, ...]]


@dataclass(frozen=True)
class Site:
    """One occurrence of a subformula."""

    part: Formula
    parent: "Site | None" = None
    position: int = 0

    @property
    def holder(self) -> Formula | None:
        return self.parent.part if self.parent else None

    @property
    def is_index(self) -> bool:
        """Whether it is in a subscript or in the bounds of a sum."""
        holder = self.holder
        direct = isinstance(holder, n.Delta) or (isinstance(holder, n.Entry | n.Binder) and self.position > 0)
        return direct or (self.parent is not None and self.parent.is_index)

    @property
    def is_differentiated(self) -> bool:
        return self.parent is not None and (isinstance(self.holder, n.Derivative) or self.parent.is_differentiated)

    @property
    def is_term(self) -> bool:
        return self.is_value and (self.parent is None or isinstance(self.holder, n.Add | n.Grid | n.Cases))

    @property
    def is_value(self) -> bool:
        """Whether it can be raised to a power or negated, unlike an index, a condition or a derivative's variable."""
        holder = self.holder
        named = isinstance(holder, n.Entry) or (isinstance(holder, n.Derivative) and self.position > 0)
        return not (self.is_index or named or isinstance(self.part, n.Compare | n.Logic | n.Member | n.Function))

    @property
    def scope(self) -> tuple[Symbol, ...]:
        return (*self.parent.scope, *bound(self.parent.part)) if self.parent else ()

    def replaced(self, new: Formula) -> Formula:
        """The whole side, with `new` in this place."""
        if self.parent is None:
            return new
        positions = count()
        return self.parent.replaced(
            rebuild(self.parent.part, lambda old: new if next(positions) == self.position else old)
        )


def sites(side: Formula) -> Iterator[Site]:
    """Yield every editable subformula of a side, breadth first and from right to left."""
    level = [Site(side)]
    while level:
        yield from level
        level = [Site(part, site, k) for site in level for k, part in [*enumerate(_editable(site.part))][::-1]]


def _editable(part: Formula) -> tuple[Formula, ...]:
    """Return the children that may be edited. The ends of an axis may not: another size would not fit."""
    return () if isinstance(part, n.Identity) else written(part)[: 1 if isinstance(part, n.Array) else None]


def scaled(term: Formula, ratio: Fraction) -> Formula:
    """Multiply a term by a number, merged into its coefficient. The other factors keep their order."""
    if isinstance(term, n.Neg):
        return scaled(term.operand, -ratio)
    if isinstance(term, n.Div) and isinstance(term.denominator, n.Number) and term.denominator.value:
        return scaled(term.numerator, ratio / term.denominator.value)
    rest = []
    for factor in term.factors if isinstance(term, n.Mul) else (term,):
        factor, ratio = (factor.operand, -ratio) if isinstance(factor, n.Neg) else (factor, ratio)
        if isinstance(factor, n.Number | n.Div) and not (number := monomial(factor)).powers:
            ratio *= number.coefficient
        else:
            rest.append(factor)
    size = n.multiply(rest if abs(ratio) == 1 else [n.lift(abs(ratio)), *rest])
    return size if ratio > 0 else -size


def rescaling(site: Site, ratio: Fraction) -> Change:
    new = scaled(site.part, ratio)
    if ratio == -1:
        return (new, "the sign of {} is flipped", (site.part,)) if site.parent else (new, "the sign is flipped", ())
    if isinstance(site.part, n.Number):
        return new, "{} should be {}", (site.part, new)
    return missing_factor(site, n.lift(ratio), new)


def missing_factor(site: Site, factor: Formula, new: Formula | None = None) -> Change:
    negated = isinstance(site.part, n.Neg)
    term = site.part.operand if isinstance(site.part, n.Neg) else site.part
    new = new or (-(factor * term) if negated else factor * term)
    return new, "a factor {} is missing" + (" in {}" if site.parent else ""), (factor, site.part)


def sentence(change: Change) -> str:
    _, template, parts = change
    return template.format(*map(text, parts))


def instead(site: Site, *others: Formula) -> Iterator[Change]:
    return ((other, "{} should be {}", (site.part, other)) for other in others if other != site.part)


def signs(site: Site, atoms: Sequence[Formula]) -> Iterator[Change]:
    inside = isinstance(site.holder, n.Call | n.Apply | n.Pow) and site.is_value
    if site.is_term or inside or isinstance(site.holder, n.Add):
        yield rescaling(site, Fraction(-1))


def extra_parts(site: Site, atoms: Sequence[Formula]) -> Iterator[Change]:
    match site.part:
        case n.Mul(parts) | n.MatMul(parts):
            for k, factor in enumerate(parts):
                rest = (*parts[:k], *parts[k + 1 :])
                new = type(site.part)(rest) if len(rest) > 1 else rest[0] if rest else n.ONE
                yield new, "there is an extra factor {}", (factor,)
        case n.Div(numerator, denominator):
            yield numerator, "there is an extra division by {}", (denominator,)
            yield 1 / denominator, "there is an extra factor {}", (numerator,)
        case n.Add(terms):
            for k, term in enumerate(terms):
                yield n.add((*terms[:k], *terms[k + 1 :])), "there is an extra term {}", (term,)


def factors(site: Site, atoms: Sequence[Formula]) -> Iterator[Change]:
    if site.is_term or (site.is_value and isinstance(site.holder, n.Call | n.Apply)):
        yield from (rescaling(site, ratio) for ratio in (Fraction(2), Fraction(1, 2)))


def summand_factors(site: Site, atoms: Sequence[Formula]) -> Iterator[Change]:
    """Multiply a summand by an entry, along the index of the sum, of any vector or matrix among the atoms."""
    if isinstance(site.holder, n.Sum) and site.position == 0:
        indices = dict.fromkeys((*site.scope, *(a for a in atoms if isinstance(a, Symbol) and not a.shape)))
        for base in (atom for atom in atoms if len(atom.shape) in (1, 2)):
            for chosen in product(indices, repeat=len(base.shape)):
                if (site.holder.index, site.holder.range) in zip(chosen, base.shape, strict=True):
                    yield missing_factor(site, n.Entry(base, chosen))


def matrices(site: Site, atoms: Sequence[Formula]) -> Iterator[Change]:
    part = site.part
    if site.is_value and len(part.shape) == 2 and isinstance(part, n.Transpose | n.Inverse):
        yield from instead(site, part.operand)
    if site.is_value and len(part.shape) == 2 and not isinstance(part, n.Identity | n.Transpose | n.Inverse):
        yield from instead(site, n.Transpose(part), n.Inverse(part))
    if site.is_value and isinstance(part, Symbol | n.Named) and len(part.shape) == 2:
        yield from instead(site, n.MatMul((part, part)))
    if isinstance(part, n.MatMul):
        flipped = list(map(transposed, part.factors))
        for k, factor in enumerate(part.factors):
            new = n.MatMul((*part.factors[:k], flipped[k], *part.factors[k + 1 :]))
            yield new, "{} should be {}", (factor, flipped[k])
        yield n.MatMul(part.factors[::-1]), "the factors of {} are in the wrong order", (part,)
        yield from instead(site, n.MatMul(tuple(flipped)))


def matrix_factors(site: Site, atoms: Sequence[Formula]) -> Iterator[Change]:
    """Insert any matrix among the atoms, or its transpose, at each place in a matrix product."""
    if isinstance(site.part, n.MatMul):
        parts, candidates = site.part.factors, [atom for atom in atoms if len(atom.shape) == 2]
        for matrix, k in product([*candidates, *map(n.Transpose, candidates)], range(len(parts) + 1)):
            yield n.MatMul((*parts[:k], matrix, *parts[k:])), "a factor {} is missing in {}", (matrix, site.part)


def swaps(site: Site, atoms: Sequence[Formula]) -> Iterator[Change]:
    """Replace one index, size or symbol by another, or exchange two indices."""
    part = site.part
    if isinstance(part, Symbol | n.Named):
        others = dict.fromkeys(other for other in (*site.scope, *atoms) if other.shape == part.shape)
        yield from (_in_context(site, change) for change in instead(site, *others))
    if isinstance(part, n.Entry):
        for a, b in combinations(range(len(part.indices)), 2):
            indices = list(part.indices)
            indices[a], indices[b] = indices[b], indices[a]
            yield from instead(site, n.Entry(part.base, tuple(indices)))


def _in_context(site: Site, change: Change) -> Change:
    """Reword a change of an index so that it names the entry or the bound that the index belongs to."""
    new = change[0]
    if isinstance(site.holder, n.Entry):
        return new, "{} should be {}", (site.holder, Site(site.part, Site(site.holder), site.position).replaced(new))
    if isinstance(site.holder, n.Binder) and site.position in (1, 2):
        end = "start" if site.position == 1 else "end"
        return new, f"the index {{}} should {end} at {{}}", (site.holder.index, new)
    return change


def off_by_one(site: Site, atoms: Sequence[Formula]) -> Iterator[Change]:
    """Add or subtract 1 in an index, a bound, an exponent or a constant."""
    part = site.part
    if isinstance(part, n.Number) and part.value.denominator == 1:
        others = [n.lift(part.value + step) for step in (1, -1) if site.is_index or part.value + step > 0]
        yield from (_in_context(site, change) for change in instead(site, *others))
    elif isinstance(part, Symbol) and (site.is_index or (isinstance(site.holder, n.Pow) and site.position == 1)):
        yield from (_in_context(site, change) for change in instead(site, part + 1, part - 1))


def exponents(site: Site, atoms: Sequence[Formula]) -> Iterator[Change]:
    match site.part:
        case n.Div(top, bottom) if not isinstance(bottom, n.Number) and not top.shape:
            yield bottom if top == n.ONE else bottom / top, "the fraction {} is upside down", (site.part,)
        case n.Pow(base) | n.Call("sqrt", (base,)):
            yield from instead(site, base, base**2)
        case n.Symbol() | n.Named() | n.Entry() | n.Add() | n.Norm() | n.Call() | n.Apply() | n.Sum() if site.is_value:
            if not site.part.shape and not isinstance(site.holder, n.Pow):
                yield from instead(site, site.part**2, n.call("sqrt", site.part))


def orders(site: Site, atoms: Sequence[Formula]) -> Iterator[Change]:
    match site.part:
        case n.Apply(function, _, partials) if len(function.parameters) == 1:
            yield from instead(site, *(replace(site.part, partials=p) for p in (partials[1:], (*partials, 0))))
        case n.Derivative(body, variable):
            yield from instead(site, n.Derivative(site.part, variable), *[body] * isinstance(body, n.Derivative))


def fits(site: Site, new: Formula) -> bool:
    """Whether the new part is well formed, and has the shape of the old one unless it is the whole side."""
    if isinstance(new, n.MatMul):
        shapes = [as_matrix(factor.shape) for factor in new.factors]
        if any(left[1] != right[0] for left, right in pairwise(shapes)):
            return False
    return site.parent is None or new.shape == site.part.shape


def everywhere(side: Formula, old: Formula, new: Formula) -> Formula:
    """Replace every occurrence of `old` by `new`, since the same mistake is often copied from term to term."""
    if side == old:
        return new
    return rebuild(side, lambda part: everywhere(part, old, new)) if written(side) else side
