"""Narrate the calculations of a `Differentiator`: in short chains, sub-results first, and in the author's letters."""

from __future__ import annotations

from collections.abc import Sequence

from derive.calculus.derivation import Block, Chain, Step, say
from derive.calculus.differentiate import pending
from derive.calculus.differentiator import Differentiator
from derive.calculus.narration.condensing import condensed
from derive.calculus.narration.lettering import Alphabet
from derive.calculus.narration.naming import Names
from derive.calculus.rulebook import depends
from derive.formula import nodes as n
from derive.formula.alpha_equivalence import definitions
from derive.formula.entries import component
from derive.formula.nodes import Derivative, Formula
from derive.formula.objective import Objective
from derive.formula.tree import free, root

MOST_ROWS = 12
_ROWS_FOR_A_DEFINITION = 7  # a chain with fewer to spare gets the derivative of a name as a sub-result


class Narrator(Differentiator):
    """Writes the blocks of one section. It can go on from the names and sub-results of an earlier one."""

    def __init__(self, objective: Objective, earlier: Narrator | None = None, rows: int = MOST_ROWS) -> None:
        self.rows = rows
        self.blocks: list[Block] = []
        added: list[n.Named] = earlier.names.introduced if earlier else []
        text = n.Add((objective.body, *objective.parameters, *objective.definitions, *added))
        self.alphabet: Alphabet = Alphabet(objective.named, text, *objective.facts)
        self.names: Names = Names(self.alphabet, added)
        super().__init__(objective, added, self.names.shares)
        self._known.update(earlier._known if earlier else {})

    def entry(self, array: Formula, *beside: Formula) -> Formula:
        """Return a typical entry, such as wₖ, in letters that suit the author's."""
        return component(array, self.alphabet.indices(array, beside))

    def tell(self, *blocks: Block) -> None:
        """Add the blocks, after the definitions of the names that are new."""
        self.blocks += [*self.names.news, *blocks]
        self.names.news.clear()

    def chain(self, start: Formula, rows: Sequence[Step], *remark: str | Formula) -> Formula:
        """Tell a chain, and return its end."""
        shown = [Step(row.rule, self.alphabet.relabel(row.formula, free(start))) for row in condensed(rows, self.rows)]
        self.tell(say(*remark), Chain(start, tuple(shown)))
        return shown[-1].formula

    def derive(self, start: Formula, opening: Sequence[Step], *remark: str | Formula) -> Formula:
        """Tell the chain that goes on from its opening steps until no derivative is left, and return its end."""
        rows = self._calculation(start, opening)
        rows.append(Step("One-hot labels", self.names.one_hot(rows[-1].formula, self._ranges(start, opening))))
        return self.chain(start, rows, *remark)

    def _aside(self, start: Formula, opening: Step, about: Formula) -> Formula:
        return self.derive(start, [opening], "We will need the derivative of ", about, ":")

    def _blank(self, parameter: n.Symbol) -> n.Symbol:
        return parameter if self.alphabet.is_free(parameter.name) else self.alphabet.spare("tuvsc")

    def _fits_inline(self, part: Formula, rows: list[Step]) -> bool:
        """Return whether the derivative of a name is new, needs no other name, is used only here, and has room."""
        if not isinstance(part, Derivative) or (root(part.body), root(part.variable)) in self._known:
            return False
        varying = {named for named in definitions(part.body) if depends(named, part.variable)}
        if len(varying - {root(part.variable)}) > 1:
            return False
        if any(root(part.body) in definitions(other) for other in pending(rows[-1].formula) if other != part):
            return False
        return len(condensed(rows, self.rows)) + _ROWS_FOR_A_DEFINITION <= self.rows
