"""Recognise L(θ) = Σⱼ ℓⱼ(zⱼ) + P(θ), where zⱼ holds one or several linear scores of row j of a data matrix.

Only the formula counts: index or matrix style, any names, any definitions, and any factors around the sums.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cached_property, lru_cache, partial

from derive.algebra.monomials import Power, monomial
from derive.analysis.summands import reads_other_rows, summands, written_out
from derive.formula import nodes as n
from derive.formula.linear_combination import signed_terms
from derive.formula.nodes import ZERO, Formula, Node, Range, Symbol
from derive.formula.objective import Objective
from derive.formula.tree import free, names, rebuild, reserve, root, substitute, transform, walk

_Signed = tuple[int, Formula]  # a term, after its sign


class Score(Node):
    """xⱼ·weights + bias: one score, or one for each class if the weights are a matrix with a row for each.

    Each entry of either is 0, or an entry of a parameter up to its sign. A scalar parameter that the row loss uses in
    another way, such as a variance, is a score without weights.
    """

    weights: Formula
    bias: Formula


class Structure(Node):
    """The loss is the sum of `row` over `index`, plus `penalty`. In `row`, the symbol `score` stands for the scores."""

    features: Symbol  # X
    is_transposed: bool  # the rows of the data are the columns of X
    index: Symbol
    score: Symbol
    parts: tuple[Score, ...]
    row: Formula
    penalty: Formula

    @property
    def rows(self) -> Range:
        return self.features.axes[self.is_transposed]

    @property
    def weighted(self) -> list[Score]:
        """The scores that read the features."""
        return [part for part in self.parts if not isinstance(part.weights, n.Filled)]

    @cached_property
    def scores(self) -> tuple[Formula, ...]:
        """The scores of row `index` that read the features: scalars, or one vector over the classes."""
        x = n.Entry(self.features, (None, self.index) if self.is_transposed else (self.index,))
        weighted = self.weighted
        products = [part.weights @ x if len(part.weights.shape) > 1 else n.Dot(part.weights, x) for part in weighted]
        return tuple(z + part.bias if free(part.bias) else z for z, part in zip(products, weighted, strict=True))


@lru_cache(maxsize=256)
def find_structure(objective: Objective) -> Structure | None:
    """Return the loss as a sum over rows of a function of linear scores, plus a penalty; None if it is no such sum."""
    found = (reader.read_loss() for reader in _readers(objective))
    return next(filter(None, found), None)


@lru_cache(maxsize=256)
def find_scores(objective: Objective, array: n.Array) -> Structure | None:
    """Return the entry of an array over the rows as a function of linear scores, with no penalty, or else None."""
    readers = _readers(replace(objective, body=array.body))
    found = (reader.read_row(array.index) for reader in readers if reader.rows == array.range)
    return next(filter(None, found), None)


def _readers(objective: Objective) -> Iterator["_Reader"]:
    """Yield a reader for each data matrix, and then for each transposed one."""
    if not any(isinstance(part, n.Derivative) for part in walk(objective.body)):
        body = written_out(objective.body)
        matrices = [symbol for symbol in objective.data.values() if len(symbol.axes) == 2]
        yield from (_Reader(objective, body, x, transposed) for transposed in (False, True) for x in matrices)


class _Reader:
    """Finds the linear scores in a formula, for one choice of the feature matrix and of its row axis."""

    def __init__(self, objective: Objective, body: Formula, features: Symbol, is_transposed: bool) -> None:
        self.body, self.features, self.is_transposed = body, features, is_transposed
        self.parameters = {parameter.name for parameter in objective.parameters}
        self.taken = names(body, objective.body, *objective.parameters)
        self.index, self.column, self.label = (reserve(self.taken, letter) for letter in "jik")
        self.weights: dict[Formula, Symbol] = {}  # the weight of `column` for class `label`, and its score

    def read_loss(self) -> Structure | None:
        """Read the body as a sum over the rows plus a penalty."""
        rows, penalties, has_sum = [], [], partial(reads_other_rows, rows=self.rows)
        for whole in summands(transform(self.body, self._penalty_apart), self._reads_features, self.rows):
            is_fitted = self._reads_features(whole.formula)
            for term in [whole] if is_fitted else summands(whole.formula, has_sum, self.rows):
                row = term.at_row(self.rows, self.index)
                if row and (self._reads_features(row) or self._is_beside_scores(row)):
                    rows.append(row)
                else:
                    penalties.append(term.formula)
        return self._structure(n.add(rows), n.add(penalties))

    def read_row(self, index: Symbol) -> Structure | None:
        """Read the body as the formula of the row at this index."""
        return self._structure(substitute(self.body, {index.name: self.index}), ZERO)

    def _structure(self, row: Formula, penalty: Formula) -> Structure | None:
        row = transform(row, self._as_score)
        if not self.weights or self.features.name in free(penalty):
            return None
        parts = {}
        for weight, symbol in self.weights.items():
            row, bias = self._without_bias(row, symbol)
            parts[symbol] = Score(self._by_class(n.Array(weight, self.column, self._columns), symbol), bias)
        row = self._with_scalars_as_scores(row, parts)
        if self.parameters & free(row).keys() or (len(parts) > 1 and any(symbol.axes for symbol in parts)):
            return None
        score = next(iter(parts))
        if len(parts) > 1:
            score = reserve(self.taken, "z", (n.upto(len(parts)),))
            row = substitute(row, {symbol.name: n.Entry(score, (n.lift(k),)) for k, symbol in enumerate(parts, 1)})
        return Structure(self.features, self.is_transposed, self.index, score, tuple(parts.values()), row, penalty)

    @property
    def _columns(self) -> Range:
        return self.features.axes[not self.is_transposed]

    @property
    def rows(self) -> Range:
        return self.features.axes[self.is_transposed]

    def _penalty_apart(self, formula: Formula) -> Formula:
        """Separate a penalty from the sum over rows that it is written in: Σⱼ (ℓⱼ + ‖w‖²) = Σⱼ ℓⱼ + Σⱼ ‖w‖²."""
        if not isinstance(formula, n.Sum) or formula.range != self.rows:
            return formula
        groups: dict[bool, list[_Signed]] = {}
        for sign, term in signed_terms(formula.body):
            is_penalty = formula.index.name not in free(term) and any(isinstance(part, n.Sum) for part in walk(term))
            groups.setdefault(is_penalty, []).append((sign, term))
        return n.add(replace(formula, body=_added(terms)) for terms in groups.values())

    def _reads_features(self, formula: Formula) -> bool:
        return self.features.name in free(formula) and not self.parameters.isdisjoint(free(formula))

    def _is_beside_scores(self, row: Formula) -> bool:
        """Return whether a term without a score, such as log yⱼ! or sⱼ log σ, still belongs to the row."""
        has_arrays = any(symbol.axes for name, symbol in free(row).items() if name in self.parameters)
        return self.index.name in free(row) and not has_arrays

    def _as_score(self, formula: Formula) -> Formula:
        """Replace a linear score by its symbol: Σᵢ c wᵢ xⱼᵢ = c z, and Σᵢ c Wₖᵢ xⱼᵢ = c zₖ"""
        if not isinstance(formula, n.Sum) or formula.where or formula.range != self._columns:
            return formula
        index = formula.index
        inside, outside = monomial(formula.body).parted(lambda base: index.name in free(base))
        feature = n.Entry(self.features, (index, self.index) if self.is_transposed else (self.index, index))
        match [power for power in inside.powers if power != Power(feature)]:
            case [(n.Entry() as weight, 1)] if len(inside.powers) == 2 and (score := self._score(weight, index)):
                return score if outside.formula == n.ONE else outside.formula * score
        return formula

    def _score(self, entry: n.Entry, column: Symbol) -> Formula | None:
        """Return the score of a weight: z for wᵢ and zₖ for Wₖᵢ, where i is the column. None for any other entry."""
        array = entry.base
        if not isinstance(array, Symbol) or array.name not in self.parameters:
            return None
        others = [(index, axis) for index, axis in zip(entry.indices, array.axes, strict=True) if index != column]
        if len(others) != len(entry.indices) - 1 or len(others) > 1:
            return None
        if any(not label or column.name in free(label) or axis == self.rows for label, axis in others):
            return None
        weight = n.Entry(array, tuple(self.column if index == column else self.label for index in entry.indices))
        if weight not in self.weights:
            self.weights[weight] = reserve(self.taken, "z", tuple(axis for _, axis in others))
        return n.Entry(self.weights[weight], (others[0][0],)) if others else self.weights[weight]

    def _without_bias(self, row: Formula, score: Symbol) -> tuple[Formula, Formula]:
        """Return the row with z for z + b, and b, if the same bias b is added to every z; otherwise the row and 0."""
        biases: set[Formula] = set()

        def visit(formula: Formula) -> Formula:
            terms = list(signed_terms(formula))
            for sign, z in [(sign, term) for sign, term in terms if root(term) == score]:
                biases.add(self._take_bias(terms, sign, z.indices[0] if isinstance(z, n.Entry) else None))
            return _added((sign, term if root(term) == score else rebuild(term, visit)) for sign, term in terms)

        merged = visit(row)
        if len(biases) == 1 and (bias := biases.pop()) != ZERO:
            return merged, self._by_class(bias, score)
        return row, ZERO

    def _take_bias(self, terms: list[_Signed], sign: int, label: Formula | None) -> Formula:
        """Remove the first bias from the terms, and return what it adds to a score of this sign; 0 if there is none."""
        for own, term in terms:
            if bias := self._as_bias(term, label):
                terms.remove((own, term))
                return bias if own == sign else -bias
        return ZERO

    def _as_bias(self, term: Formula, label: Formula | None) -> Formula | None:
        """Return the term at class `self.label` if it is one fixed entry of a parameter for each class, or None."""
        if label is None:
            return term if _is_fixed_entry(term, self.parameters) else None
        if not isinstance(term, n.Entry) or label not in term.indices:
            return None
        general = replace(term, indices=tuple(self.label if index == label else index for index in term.indices))
        return general if _is_fixed_entry(substitute(general, {self.label.name: ZERO}), self.parameters) else None

    def _by_class(self, formula: Formula, score: Symbol) -> Formula:
        return n.Array(formula, self.label, score.axes[0]) if score.axes else formula

    def _with_scalars_as_scores(self, row: Formula, parts: dict[Symbol, Score]) -> Formula:
        symbols = {part: reserve(self.taken, "z") for part in walk(row) if _is_fixed_entry(part, self.parameters)}
        parts.update({symbol: Score(n.Filled(ZERO, (self._columns,)), part) for part, symbol in symbols.items()})
        return transform(row, lambda part: symbols.get(part, part))


def _added(terms: Iterable[_Signed]) -> Formula:
    return n.add(term if sign > 0 else -term for sign, term in terms)


def _is_fixed_entry(formula: Formula, parameters: Collection[str]) -> bool:
    """Return whether the formula is a scalar parameter, or a parameter's entry at numeric indices, such as w₀."""
    base, indices = (formula.base, formula.indices) if isinstance(formula, n.Entry) else (formula, ())
    is_scalar = not formula.shape and all(isinstance(index, n.Number) for index in indices)
    return is_scalar and isinstance(base, Symbol) and base.name in parameters
