"""The names that a derivation introduces for its reader: shorthands, softmax probabilities and one-hot labels."""

from collections.abc import Iterable

from derive.algebra.simplify.deltas import Ranges
from derive.algebra.tidy import tidy
from derive.calculus.derivation import Block, Statement, say
from derive.calculus.narration.lettering import Alphabet
from derive.formula import nodes as n
from derive.formula.alpha_equivalence import key, kinds, visit
from derive.formula.entries import component, nest
from derive.formula.nodes import Formula, Symbol
from derive.formula.tree import rebuild, root


class Names:
    """The definitions introduced so far. `news` holds the blocks that state those which are not yet told."""

    def __init__(self, alphabet: Alphabet, introduced: Iterable[n.Named]) -> None:
        self.alphabet = alphabet
        self.introduced = list(introduced)
        self.news: list[Block] = []

    def introduce(self, name: str, body: Formula, *remark: str | Formula, look: n.Look | None = None) -> n.Named:
        named = n.Named(name, self.alphabet.relabel(body), look)
        self.introduced.append(named)
        self.news += [say(*remark), Statement(named)]
        return named

    def shorthand(self, array: Formula) -> n.Named:
        """Return a name for an array that is long or has no matrix notation, and introduce it if it is new."""
        return self._name_of(array) or self.introduce(self.alphabet.take(*"guvqsrc"), array, "For short, write")

    def _name_of(self, body: Formula) -> n.Named | None:
        return next((named for named in self.introduced if key(named.body) == key(body)), None)

    def shares(self, array: Formula, whole: n.Sum) -> n.Named:
        """Introduce a name for the array of the terms of a sum, each divided by the sum."""
        remark = "The softmax probabilities are" if isinstance(whole.body, n.Call) else "The shares of the sum are"
        return self.introduce(self.alphabet.take(*("PQU" if array.shape[1:] else "pqu")), array, remark)

    def one_hot(self, formula: Formula, ranges: Ranges) -> Formula:
        """Write the δ of a label yⱼ and a class k as Yⱼₖ where it is a term, as in Pⱼₖ − Yⱼₖ. A factor stays a δ."""

        def encoded(term: Formula) -> Formula:
            match term:
                case n.Neg(operand):
                    return -encoded(operand)
                case n.Delta(left, right) | n.Indicator(n.Compare("=", left, right)):
                    return self._encoded(left, right, ranges) or self._encoded(right, left, ranges) or term
            return term

        if kinds(formula).isdisjoint((n.Delta, n.Indicator)):
            return formula
        return tidy(visit(formula, lambda part: rebuild(part, encoded) if isinstance(part, n.Add) else part))

    def _encoded(self, label: Formula, index: Formula, ranges: Ranges) -> Formula | None:
        """Return Yⱼₖ if `label` is a label yⱼ and `index` runs over its classes."""
        classes = [axis for own, axis in ranges if own == index and (root(label), axis) in ranges]
        if classes and isinstance(label, n.Entry) and isinstance(label.base, Symbol):
            return n.Entry(self._encoding(label.base, classes[0]), (*label.indices, index))
        return None

    def _encoding(self, labels: Symbol, classes: n.Range) -> n.Named:
        axes = (*labels.shape, classes)
        *rows, index = indices = [Symbol(f"#i{k}") for k in range(len(axes))]
        body = nest(n.Array, n.Delta(component(labels, rows), index), indices, axes)
        if known := self._name_of(body):
            return known
        capital = labels.name.upper()
        fits = len(capital) == 1 and self.alphabet.is_free(capital)
        name = self.alphabet.reserve(capital) if fits else self.alphabet.take(*"YTUV")
        return self.introduce(name, body, "The one-hot labels are")
