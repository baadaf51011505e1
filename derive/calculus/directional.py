"""Directional derivatives: from the limit to ∇f · û, the steepest ascent, and ûᵀ H û."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import reduce
from itertools import combinations_with_replacement, islice, product

from derive.algebra.simplify import simplify
from derive.algebra.simplify.by_facts import assuming
from derive.algebra.simplify.collect import LARGEST
from derive.algebra.simplify.matrix_form import matrix_form
from derive.algebra.tidy import is_zero, tidy
from derive.analysis.semidefinite import is_symmetric
from derive.calculus.branches import is_smooth_at, is_smooth_inside, value_at
from derive.calculus.derivation import Block, Chain, Derivation, Remark, Statement, Step, listed, say
from derive.calculus.differentiate import work_out
from derive.calculus.exact import (
    Exact,
    Point,
    as_formula,
    at_point,
    cells,
    distinct,
    fitted,
    places,
    put_in,
    shaped,
    spelled_out,
    where,
)
from derive.calculus.gradient import gradient
from derive.calculus.hessian import Blocks, hessian, mirrored
from derive.calculus.limits import objective_function, sided
from derive.calculus.narration import Alphabet
from derive.errors import DeriveError
from derive.formula import nodes as n
from derive.formula.alpha_equivalence import kinds, size
from derive.formula.entries import component, nest, new_indices
from derive.formula.nodes import ONE, TWO, ZERO, Derivative, Formula, Symbol
from derive.formula.objective import Objective
from derive.formula.shapes import collected
from derive.formula.tree import transform, unfold

_TITLES = {1: "Directional derivative", 2: "Second directional derivative"}


def directional(
    objective: Objective, order: int = 1, direction: object = None, at: Mapping[str, object] | None = None
) -> Derivation:
    """Derive the first or second derivative along a direction, which is normalised, or along any unit vector.

    A direction lists one number for each entry of the parameters, in order. `results` holds the final formula.
    """
    if order not in (1, 2):
        raise DeriveError(f"the order of a directional derivative is 1 or 2, not {order!r}")
    point = {name: as_formula(value) for name, value in (at or {}).items()}
    given = None if direction is None else as_formula(direction)
    objective, sizes = _at_known_sizes(objective, point, given)
    line = _Line(objective, given)
    blocks: list[Block] = [say("Take ", n.Compare("=", Symbol(name), count), ".") for name, count in sizes.items()]
    blocks += line.introduction()
    if point and not is_smooth_at(objective, point):
        return _at_a_kink(line, order, point, blocks)
    lead, chain = line.slope() if order == 1 else line.curvature()
    blocks += [lead, chain]
    result = chain.result
    if point or given:
        steps = at_point(result, point)
        blocks.append(say("At the given point:" if point else "In the given direction:"))
        blocks += [Chain(where(line.form(order), point), distinct(result, list(steps)) or steps[-1:])]
        result = steps[-1].formula
    if order == 1 and not given and len(line.parts) == 1:
        blocks += line.steepest_ascent()
    if not is_smooth_inside(spelled_out(objective.body)) and not point:
        blocks.append(say("This holds away from the kinks of ", objective.named, "."))
    return Derivation(_TITLES[order], tuple(blocks), (result,))


def _at_known_sizes(objective: Objective, point: Point, direction: Formula | None) -> tuple[Objective, Point]:
    """Return the objective at the sizes that the point and direction imply (itself if none), and those sizes."""
    sized, sizes = fitted(objective, point)
    first, *others = sized.parameters
    if direction and not others and len(direction.shape) == len(first.shape):
        sized, more = fitted(sized, {first.name: direction})
        sizes |= more
    return sized if sizes else objective, sizes


class _Line:
    """The line through the parameters along a unit vector, which has one part for all scalars or one for each array."""

    def __init__(self, objective: Objective, given: Formula | None) -> None:
        self.objective, self.given = objective, given
        self.function = objective_function(objective)
        self.alphabet = Alphabet(objective.named, *objective.parameters, *objective.definitions, *objective.facts)
        parameters = objective.parameters
        self.scalars = len(parameters) > 1 and not any(parameter.shape for parameter in parameters)
        shapes = [(n.upto(len(parameters)),)] if self.scalars else [parameter.shape for parameter in parameters]
        letters = [self._part(shape) for shape in shapes]
        self.parts: list[Formula] = [*(self._normalised(letters, given) if given else letters)]
        self.moves = cells(self.parts[0]) if self.scalars else self.parts
        pairs = zip(parameters, self.moves, strict=True)
        self.symmetric = [move for parameter, move in pairs if is_symmetric(parameter, objective.facts)]
        if given and any(cells(unfold(move)) != cells(n.Transpose(unfold(move))) for move in self.symmetric):
            raise DeriveError("the direction of a symmetric matrix must be symmetric too")
        self.step = Symbol(self.alphabet.take("h", "t", "s"))

    def _part(self, shape: n.Shape) -> Symbol:
        letter = self.alphabet.take(*"uvpqrdzabc")
        return Symbol(f"{letter}_hat", shape, n.Look(letter, "hat", font="mathbf" if len(shape) == 1 else ""))

    def _normalised(self, letters: list[Symbol], given: Formula) -> Iterator[n.Named]:
        entries, counts = cells(given), [len(places(letter.shape) or ()) for letter in letters]
        if not all(counts):
            raise DeriveError("a direction for several arrays needs their sizes: give the point too")
        if sum(counts) != len(entries):
            raise DeriveError(f"the direction has {len(entries)} entries, where {sum(counts)} are needed")
        exact = Exact()
        if (length := exact.write(n.call("sqrt", n.add(entry**2 for entry in entries)))) == 0:
            raise DeriveError("the direction must not be the zero vector")
        supply = (exact.read(exact.write(entry) / length) for entry in entries)
        for letter, count in zip(letters, counts, strict=True):
            yield n.Named(letter.name, _on_axes(shaped(islice(supply, count), letter.shape), letter.shape), letter.look)

    def introduction(self) -> Iterator[Block]:
        if self.given:
            yield say("Divide the direction ", self.given, " by its length, which gives the unit vector")
            yield from map(Statement, self.parts)
            return
        norms = [n.Norm(part, TWO) if part.shape else n.call("abs", part) for part in self.parts]
        verb = "be" if len(norms) == 1 else "make up"
        yield say("Let ", *listed(self.parts), f" {verb} a direction of unit length:")
        yield Statement(n.Compare("=", n.add(norm**2 for norm in norms) if len(norms) > 1 else norms[0], ONE))
        if self.symmetric:
            yield say("A symmetric matrix stays so only in a direction that is symmetric too:")
            yield from map(Statement, self._symmetries())

    def _symmetries(self) -> list[Formula]:
        return [n.Compare("=", move, n.Transpose(move)) for move in self.symmetric]

    def along(self) -> Formula:
        """f(x + h û)"""
        pairs = zip(self.objective.parameters, self.moves, strict=True)
        return n.Apply(self.function, tuple(parameter + self.step * move for parameter, move in pairs))

    def _by_chain_rule(self, start: Formula) -> Step:
        """Differentiate with the function treated as unknown, which gives the general chain rule."""
        unknown = replace(self.function, body=None)
        result = work_out(transform(start, lambda part: unknown if part == self.function else part))[-1].formula
        return Step("Chain rule", self.alphabet.relabel(transform(tidy(result), self._in_leibniz_form)))

    def _in_leibniz_form(self, part: Formula) -> Formula:
        """∂f/∂xᵢ for the partial derivative of f by its argument."""
        application, indices = (part.base, part.indices) if isinstance(part, n.Entry) else (part, ())
        if part.shape or not isinstance(application, n.Apply) or application.function.name != self.function.name:
            return part
        result, supply = self._subject(), filter(None, indices)
        for parameter in (self.objective.parameters[k] for k in application.partials):
            result = Derivative(result, component(parameter, [next(supply) for _ in parameter.shape]))
        return result

    def _subject(self) -> Formula:
        return self.objective.named if self.function.body else self.objective.body

    def _derivatives(self, order: int) -> Blocks:
        """The blocks of the gradient or the Hessian, as symbols."""
        parameters = self.objective.parameters
        places = combinations_with_replacement(range(len(parameters)), order)
        return {place: reduce(Derivative, (parameters[k] for k in place), self._subject()) for place in places}

    def form(self, order: int, blocks: Blocks | None = None) -> Formula:
        """∇f · û or ûᵀ H û"""
        blocks = blocks or self._derivatives(order)
        if self.scalars:
            column = n.Grid(tuple((block,) for block in blocks.values()))
            return _contracted(column if order == 1 else mirrored(blocks, len(self.moves)), self.parts * order)
        terms = {place: _contracted(block, [self.moves[k] for k in place]) for place, block in blocks.items()}
        kept = {place: term for place, term in terms.items() if not is_zero(blocks[place])}
        return n.add(2 * term if len(set(place)) > 1 else term for place, term in kept.items())

    def _worked_out(self, order: int) -> list[Step]:
        name = "gradient" if order == 1 else "Hessian"
        steps = [Step(f"Definition of the {name}", self.form(order))]
        if self.function.body:
            results = (gradient if order == 1 else hessian)(self.objective).results
            blocks = dict(zip(self._derivatives(order), results, strict=True))
            steps.append(Step(f"The {name}", self.alphabet.relabel(self.form(order, blocks))))
            if self.scalars:
                steps.append(Step("Multiply out", tidy(spelled_out(self._multiplied_out(order, blocks)))))
            elif order == 2 and any(len(block.shape) > 2 for block in results):
                steps += self._shortened(steps[-1].formula)
        return steps

    def _shortened(self, sums: Formula) -> Iterator[Step]:
        """Yield the steps that contract the deltas of a sum over matrix entries, and write it as traces if possible."""
        if size(sums) > LARGEST:
            return
        facts = [*self.objective.facts, *self._symmetries()]
        yield Step("Simplify", shorter := self.alphabet.relabel(simplify(sums, facts)))
        if (form := matrix_form(shorter)) and n.Sum not in kinds(form):
            yield Step("Matrix form", assuming(form, facts))

    def _multiplied_out(self, order: int, blocks: Blocks) -> Formula:
        """Σᵢ gᵢ uᵢ or Σᵢ Σⱼ uᵢ Hᵢⱼ uⱼ, for parameters that are scalars."""
        terms = []
        for place in product(range(len(self.moves)), repeat=order):
            *before, last = (self.moves[k] for k in place)
            terms.append(n.multiply([*before, blocks[tuple(sorted(place))], last]))
        return n.add(terms)

    def slope(self) -> tuple[Remark, Chain]:
        start = n.Limit((self.along() - n.Apply(self.function, self.objective.parameters)) / self.step, self.step, ZERO)
        rate = n.At(Derivative(self.along(), self.step), (self.step,), (ZERO,))
        steps = [Step("Definition of the derivative", rate), self._by_chain_rule(rate), *self._worked_out(1)]
        lead = say("The slope in that direction is the limit of the rise over a step of length ", self.step, ":")
        return lead, Chain(start, distinct(start, steps))

    def curvature(self) -> tuple[Remark, Chain]:
        start = n.At(Derivative(Derivative(self.along(), self.step), self.step), (self.step,), (ZERO,))
        steps = [replace(self._by_chain_rule(start), rule="Chain rule, twice"), *self._worked_out(2)]
        lead = say("Differentiate twice by the length ", self.step, " of a step in that direction:")
        return lead, Chain(start, distinct(start, steps))

    def steepest_ascent(self) -> Iterator[Block]:
        (unit,), slope = self.parts, self.form(1)
        if not isinstance(slope, n.Dot):
            return
        length = n.Norm(slope.left, TWO)
        cosine = slope / (length * n.Norm(unit, TWO))
        angle = n.Named(self.alphabet.take("theta", "phi", "psi"), n.call("arccos", cosine))
        yield say("Where the gradient is not zero, its angle with ", unit, " is")
        yield Statement(angle)
        steps = (
            Step("Cosine form", length * n.Norm(unit, TWO) * n.call("cos", angle)),
            Step("Unit length", length * n.call("cos", angle)),
            Step("A cosine is at most 1", length, "<="),
        )
        yield say("Then")
        yield Chain(slope, steps)
        yield say(
            "The bound is reached when the angle is zero. So the ascent is steepest along the gradient, with its "
            "length as the slope, and the descent is steepest against it."
        )


def _on_axes(grid: Formula, axes: n.Shape) -> Formula:
    """Return the same entries, indexed as the axes are: w₀, w₁, ..."""
    if grid.shape == axes:
        return grid
    indices = new_indices(len(axes), grid)
    shifted = [collected(index - axis.first + 1) for index, axis in zip(indices, axes, strict=True)]
    return nest(n.Array, n.Entry(grid, tuple(shifted)), indices, axes)


def _contracted(block: Formula, moves: list[Formula]) -> Formula:
    """Contract a block of derivatives with the parts of the direction, along all its axes."""
    arrays, scalars = [move for move in moves if move.shape], [move for move in moves if not move.shape]
    if len(arrays) < 2:
        return n.multiply([n.Dot(block, arrays[0]) if arrays else block, *scalars])
    if len(block.shape) == 2:
        return n.Transpose(arrays[0]) @ block @ arrays[1]
    indices, rank = new_indices(len(block.shape), block, *moves), len(arrays[0].shape)
    term = component(arrays[0], indices[:rank]) * component(block, indices) * component(arrays[1], indices[rank:])
    return nest(n.Sum, term, indices, block.shape)


def _at_a_kink(line: _Line, order: int, point: Point, blocks: list[Block]) -> Derivation:
    """Derive the one-sided directional derivative from its definition, since the gradient may not exist here."""
    objective = line.objective
    if order != 1 or not line.given or any(parameter.name not in point for parameter in objective.parameters):
        raise DeriveError(f"{objective.name} may not be smooth at this point: ask for order 1 with a direction")
    moved = {
        p.name: shaped([a + line.step * b for a, b in zip(cells(point[p.name]), cells(move), strict=True)], p.shape)
        for p, move in zip(objective.parameters, line.moves, strict=True)
    }
    here = value_at(put_in(objective.body, point), {}) or ZERO
    quotient = tidy(put_in(objective.body, {**point, **moved}) - here) / line.step
    account, slopes = sided(quotient, line.step, ZERO, objective.facts)
    if slopes.get(1) is None:
        raise DeriveError(f"{objective.name} has no slope in this direction at this point")
    blocks += [say("The function may have no gradient at this point, so take the slope from its definition."), *account]
    if slopes.get(-1) != slopes[1]:
        blocks.append(say("The two sides differ. The slope in the given direction is the one from the right."))
    return Derivation(_TITLES[order], tuple(blocks), (as_formula(slopes[1]),))
