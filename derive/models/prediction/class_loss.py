"""A classifier's loss as a function of its scores, and the loss that one row would have in each class."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from derive.analysis.summands import Predicate, reads_other_rows, row_term, summands, unified, varying_terms
from derive.binding.signature import signature
from derive.formula import nodes as n
from derive.formula.alpha_equivalence import key
from derive.formula.nodes import Formula, Symbol
from derive.formula.objective import Objective
from derive.formula.tree import children, free, rebuild, substitute, transform, walk
from derive.models.prediction.row_terms import Supervised, new_indices, replaced
from derive.models.prediction.rule import Prediction, over_rows
from derive.models.scores import row_at, structures, unused
from derive.models.symbol_roles import Roles
from derive.models.weighting import recounted


@dataclass(frozen=True)
class RowLoss:
    """A classifier's loss in terms of the symbols in `scores`, or in terms of the features if it has no scores."""

    objective: Objective
    scores: tuple[tuple[Symbol, Prediction], ...]
    examples: Symbol  # the target of a row of each class
    total: Formula  # the loss of a data set with one row of each class, without a penalty
    by_class: Formula | None  # a matrix of rows by classes, if the loss is a sum over its rows


def find_row_loss(loss: Supervised) -> RowLoss:
    objective, roles = loss.objective, loss.roles
    index, label = new_indices(objective, (roles.rows, roles.rows), loss.body)
    body, scores = _with_linear_scores(loss, index) or _with_outputs(loss, index)
    if len(scores) == 1:
        body, scores = _widened(loss, body, *scores.popitem(), index)

    def is_fitted(formula: Formula) -> bool:
        return loss.is_fitted(formula) or any(z.name in free(formula) for z in scores)

    def varies(formula: Formula) -> bool:
        return loss.reads_target(formula) or is_fitted(formula)

    classes = n.upto(unused(objective, "C", (), body))
    examples = unused(objective, "u", (classes, *(axis for axis in roles.target.axes if axis != roles.rows)), body)
    own = _in_every_row(
        objective, roles, n.Entry(replace(examples, axes=(roles.rows, *examples.axes[1:])), (index,)), index
    )
    total = substitute(varying_terms(body, varies, roles.rows), {roles.target.name: own})
    by_class = None
    if term := row_term(body, varies, roles.rows, index):
        target = _in_every_row(objective, roles, n.Entry(examples, (label,)), index)
        term = transform(_without_totals(term, roles.rows, is_fitted), partial(_guarded, loss, is_fitted))
        term = substitute(recounted(term, roles.rows, n.ONE), {roles.target.name: target})
        by_class = n.Array(n.Array(term, label, classes), index, roles.rows)
    return RowLoss(objective, tuple((z, _score(loss, f, index)) for z, f in scores.items()), examples, total, by_class)


def _without_totals(formula: Formula, rows: n.Range, is_fitted: Predicate) -> Formula:
    """Return a row's term with ½ for each sum over the data that only scales it, as in 1/Σⱼ sⱼ."""
    if isinstance(formula, n.Add | n.Neg | n.Mul | n.Div):
        return rebuild(formula, lambda part: _without_totals(part, rows, is_fitted))
    is_total = isinstance(formula, n.Sum) and formula.range == rows and not is_fitted(formula)
    return n.ONE / 2 if is_total else formula


def _guarded(loss: Supervised, is_fitted: Predicate, formula: Formula) -> Formula:
    """Return a product such as y log p as cases, so that it is 0 where y is 0 even if p has underflowed."""
    if isinstance(formula, n.Mul) and is_fitted(formula):
        for factor in formula.factors:
            if loss.reads_target(factor) and not is_fitted(factor) and not factor.shape:
                return n.Cases((n.ZERO, formula), (n.Compare("=", factor, n.ZERO),))
    return formula


def _in_every_row(objective: Objective, roles: Roles, example: Formula, index: Symbol) -> Formula:
    """Return a target with this value in every row. A label that serves as an index is given counted from 0."""
    axis = signature(objective).labels.get(roles.target.name)
    target = n.Array(example + axis.first if axis else example, index, roles.rows)
    return target if roles.target.axes[0] == roles.rows else n.Transpose(target)


Scored = tuple[Formula, dict[Symbol, Formula]]  # a loss that reads symbols for its scores, and each one's row


def _score(loss: Supervised, formula: Formula, index: Symbol) -> Prediction:
    return over_rows(loss, formula, [index], (loss.roles.rows,), "score")


def _symbol(loss: Supervised, score: Formula, taken: dict[Symbol, Formula]) -> Symbol:
    """Return the symbol for a score, and add it to `taken` if it is new."""
    known = {key(formula): symbol for symbol, formula in taken.items()}
    symbol = known.get(key(score)) or unused(loss.objective, "z", (loss.roles.rows, *score.shape), loss.body, *taken)
    taken[symbol] = score
    return symbol


def _with_linear_scores(loss: Supervised, index: Symbol) -> Scored | None:
    scores: dict[Symbol, Formula] = {}
    sums: dict[Formula, Formula] = {}
    for part, structure in structures(loss.objective).items():
        symbols = [_symbol(loss, substitute(z, {structure.index.name: index}), scores) for z in structure.scores]
        row = row_at(structure, [n.Entry(z, (structure.index,)) for z in symbols])
        sums[part] = n.Sum(substitute(row, {structure.index.name: index}), index, structure.rows) + structure.penalty
    return (replaced(loss.body, sums), scores) if sums else None


def _with_outputs(loss: Supervised, index: Symbol) -> Scored:
    """Take as the score the innermost output through which alone the features enter, or else all innermost ones."""

    def at_index(part: Formula) -> Formula:
        if isinstance(part, n.Binder) and part.range == loss.roles.rows and index.name not in free(part):
            renamed = {part.index.name: index}
            where = part.where and substitute(part.where, renamed)
            return replace(part, body=substitute(part.body, renamed), index=index, where=where)
        return part

    (body,) = unified(transform(loss.body, at_index))
    for parts in _cuts(loss, body, index):
        scores: dict[Symbol, Formula] = {}
        rest = replaced(body, {part: n.Entry(_symbol(loss, part, scores), (index,)) for part in parts})
        if not any(name in free(rest) for part in parts for name in _features(loss, part)):
            return rest, scores
    return body, {}


def _features(loss: Supervised, output: Formula) -> list[str]:
    """Return the names of the output's features and data matrices, which the loss may read only through scores."""
    return [s.name for s in loss.roles.inputs if s.name in free(output) and (s == loss.roles.features or s.axes[1:])]


def _cuts(loss: Supervised, body: Formula, index: Symbol) -> Iterator[list[Formula]]:
    outputs = [
        part
        for part in reversed(list(walk(body)))
        if index.name in free(part) and loss.is_output(part, [index]) and not reads_other_rows(part, loss.roles.rows)
    ]
    yield from ([part] for part in outputs)
    yield [part for part in outputs if not any(inner in outputs for inner in walk(*children(part)))]


def _widened(loss: Supervised, body: Formula, z: Symbol, score: Formula, index: Symbol) -> Scored:
    """Absorb into the only score any shift or factor that always goes with it, such as an offset or a threshold."""
    entry = n.Entry(z, (index,))
    match [part for part in walk(body) if entry in children(part)]:
        case [parent] if not score.shape and _is_affine(loss, parent, entry):
            return _widened(loss, replaced(body, {parent: entry}), z, replaced(parent, {entry: score}), index)
    return body, {z: score}


def _is_affine(loss: Supervised, formula: Formula, score: Formula) -> bool:
    """Return whether the formula is a·score + b, where a and b read neither the target nor other rows."""

    def reads_score(part: Formula) -> bool:
        return score in walk(part)

    terms = [(term.core, term.sums) for term in summands(formula, reads_score) if reads_score(term.core)]
    is_of_row = free(formula).keys() <= {*free(loss.body), *free(score)}
    is_of_row = is_of_row and not reads_other_rows(formula, loss.roles.rows)
    return terms == [(score, ())] and is_of_row and not loss.reads_target(formula)
