"""One small edit that turns a false equation into an identity.

Finding one is evidence that the line was meant as an identity. So the result must say something: an edit that only
copies the other side, or makes terms cancel, would mend any equation to solve, and does not count.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from typing import Literal

from derive.algebra.monomials import like_terms, monomials
from derive.algebra.tidy import tidy
from derive.checking.predicates import is_worked
from derive.checking.suggestions import edits
from derive.checking.suggestions.edits import Change, Site
from derive.errors import DeriveError
from derive.evaluate.compare import Experiment, holds
from derive.evaluate.numeric.reals import Budget, Value, largest, paired, tiny, working
from derive.formula import nodes as n
from derive.formula.alpha_equivalence import key, size
from derive.formula.nodes import Compare, Formula
from derive.formula.tree import free, sizes, walk

Side = Literal["left", "right"]
Lens = Callable[[Formula], Formula]  # a linear map, such as a derivative

_MAX_SITES = 300
_MAX_CANDIDATES = 500
_MAX_CONFIRMATIONS = 6
_WORK = 400_000


@dataclass(frozen=True)
class Edit:
    side: Side
    formula: Formula  # the new side
    sentence: str  # what was wrong, as in "the sign is flipped"


def _itself(formula: Formula) -> Formula:
    return formula


def mend(claim: Compare, facts: Sequence[Formula] = (), side: Side | None = None, lens: Lens = _itself) -> Edit | None:
    """Find an edit after which the sides agree under `lens`. Try the right side and then the left, or only `side`."""
    if claim.relation != "=":
        return None
    order: tuple[Side, ...] = (side,) if side else ("right", "left")
    return next(filter(None, (_mend(claim, facts, one, lens) for one in order)), None)


def _mend(claim: Compare, facts: Sequence[Formula], side: Side, lens: Lens) -> Edit | None:
    old, kept = (claim.right, claim.left) if side == "right" else (claim.left, claim.right)
    with suppress(DeriveError):
        screen = _Screen(kept, old, facts, lens)
        promising = (
            (new, change)
            for new, change in islice(_candidates(old, kept, screen), _MAX_CANDIDATES)
            if screen.passes(new) and not _is_trivial(new, old, kept)
        )
        for new, change in islice(promising, _MAX_CONFIRMATIONS):
            if holds(Compare("=", lens(kept), lens(new)), facts, 2 * _WORK):
                return Edit(side, new, edits.sentence(change))
    return None


class _Screen:
    """A quick test of candidate edits at one point where the claim fails. Unedited parts are evaluated only once."""

    def __init__(self, kept: Formula, old: Formula, facts: Sequence[Formula], lens: Lens) -> None:
        experiment = Experiment(Compare("=", lens(kept), lens(old)), facts, Budget(_WORK), confirm=False)
        self.sampler, self.bits, self.lens = experiment.sampler, experiment.residual.bits, lens
        self.point = experiment.suspect()
        self.target = self.value(lens(kept))

    def value(self, formula: Formula) -> Value:
        """Return the value of a formula at the point, or None if it has none."""
        known, formula = self.sampler.domains, self.sampler.lowered(formula)
        fits = all(name in known and known[name].symbol.shape == each.shape for name, each in free(formula).items())
        if fits and self.sampler.program.budget.left > 0:
            with suppress(DeriveError), working(self.bits):
                return self.sampler.program.value(formula, self.point)
        return None

    def agree(self, one: Value, other: Value) -> bool:
        if one is None or other is None:
            return False
        with suppress(DeriveError), working(self.bits):
            one, other = paired(one, other)
            return bool(largest(one - other) <= tiny(0.3) * (largest(other) or 1))
        return False

    @property
    def is_zero(self) -> bool:
        return self.target is not None and not largest(self.target)

    def passes(self, formula: Formula) -> bool:
        return self.agree(self.value(self.lens(formula)), self.target)

    def factor(self, site: Site) -> Value:
        """Solve for the number by which a term must be multiplied if the side is linear in it, or return None."""
        if not site.is_term:
            return None
        single, double = (self.value(self.lens(site.replaced(k * site.part))) for k in (1, 2))
        if single is not None and double is not None and self.target is not None:
            with suppress(DeriveError), working(self.bits):
                (target, single), (_, double) = paired(self.target, single), paired(self.target, double)
                gaps, slopes = target - single, double - single
                slope, gap = max(zip(slopes, gaps, strict=True), key=lambda pair: abs(pair[0]), default=(0, gaps))
                return 1 + gap / slope if slope and abs(gap / slope) < 1e15 else None
        return None


def _changes(sites: list[Site], old: Formula, kept: Formula, screen: _Screen) -> Iterator[tuple[Site, Change]]:
    """Yield each candidate change with its site, likeliest first.

    Against a constant, as in f'(x) = 0, only numbers are edited: adding or dropping a symbol would fix too much.
    """
    symbols = {**free(old), **free(kept), **sizes(old, kept)}
    defined = [part for part in walk(old, kept) if isinstance(part, n.Named)]
    atoms = [*symbols.values(), *(part for part in defined if all(s == symbols.get(k) for k, s in free(part).items()))]

    in_facts = [domain.symbol for name, domain in screen.sampler.domains.items() if name not in symbols]

    def ratios(site: Site, _: Sequence[Formula]) -> Iterator[Change]:
        if needed := screen.factor(site):
            ratio = Fraction(float(needed)).limit_denominator(100)
            if ratio and abs(ratio - float(needed)) < 1e-9 * abs(ratio):
                yield edits.rescaling(site, ratio)

    def scalars(site: Site, _: Sequence[Formula]) -> Iterator[Change]:
        if needed := screen.factor(site):
            known = (factor for factor in _scalars(old, kept) if screen.agree(screen.value(factor), needed))
            yield from (edits.missing_factor(site, factor) for factor in known)

    def counts(site: Site, _: Sequence[Formula]) -> Iterator[Change]:
        """Try a size, or a scalar from the facts, as an exponent or as a factor that cannot be solved for."""
        lengths = [*sizes(old, kept).values(), *(each for each in in_facts if not each.shape)]
        if site.is_term and site.parent:
            yield from (edits.missing_factor(site, f) for size in lengths for f in (size, 1 / size))
        if isinstance(site.part, n.Symbol) and site.is_value and not site.part.shape:
            yield from edits.instead(site, *(site.part**size for size in lengths))

    numeric = (edits.factors, ratios, edits.exponents, edits.off_by_one)
    symbolic = (edits.matrices, edits.orders, edits.swaps, scalars, edits.summand_factors, edits.matrix_factors, counts)
    constant = bool(free(old)) != bool(free(kept)) or (screen.is_zero and not is_worked(kept))
    if constant:
        sites = [site for site in sites if not site.is_differentiated]
    for kind in (edits.signs, *numeric) if constant else (edits.signs, edits.extra_parts, *numeric, *symbolic):
        yield from ((site, change) for site in sites for change in kind(site, atoms))


def _candidates(old: Formula, kept: Formula, screen: _Screen) -> Iterator[tuple[Formula, Change]]:
    sites = list(islice(edits.sites(old), _MAX_SITES))
    parts = [site.part for site in sites]
    tried = {old}
    for site, change in _changes(sites, old, kept, screen):
        if edits.fits(site, change[0]):
            repeated = not site.is_index and not isinstance(site.part, n.Number) and parts.count(site.part) > 1
            for new in (site.replaced(change[0]), *([edits.everywhere(old, site.part, change[0])] if repeated else [])):
                if new not in tried:
                    tried.add(new)
                    yield new, change


def _scalars(old: Formula, kept: Formula) -> list[Formula]:
    """Return the candidates for a missing factor: the sizes and scalar parts of the claim, and their reciprocals."""
    sites = [site for side in (old, kept) for site in islice(edits.sites(side), 1, 40)]
    parts = [*sizes(old, kept).values(), *(site.part for site in sites if site.is_value and not site.scope)]
    return [factor for part in dict.fromkeys(parts) if free(part) and not part.shape for factor in (part, 1 / part)]


def _is_trivial(new: Formula, old: Formula, kept: Formula) -> bool:
    if not free(old) and not free(kept):
        return False
    regrouped = not like_terms(monomials(new - kept)) and size(tidy(kept)) >= size(kept)
    copies = regrouped or key(kept) in (key(new), key(tidy(new)))
    return copies or not (free(new) or free(kept)) or _cancellations(new) > _cancellations(old)


def _cancellations(formula: Formula) -> int:
    """Count the terms that merge with like terms."""
    sums = [monomials(site.part) for site in islice(edits.sites(formula), _MAX_SITES) if isinstance(site.part, n.Add)]
    return sum(len(terms) - len(like_terms(terms)) for terms in sums)
