"""Conventional meanings of undefined names, such as x̄ and σ. They count as particular knowledge (see `scope`)."""

from collections.abc import Iterator
from dataclasses import replace

from derive.checking.context.scope import Scope
from derive.checking.finding import shown
from derive.latex.context import Context, Definition, as_head
from derive.latex.elaborate.usage import Usage
from derive.latex.parsing.statements import statements
from derive.latex.syntax import Syntax, binds, name, node

_SIGMA, _PARAMETER, _LOGISTIC = (statements(latex)[0].sides[0] for latex in (r"\sigma", "z", r"\frac{1}{1 + e^{-z}}"))


def conventions(stated: Syntax, scope: Scope) -> dict[Definition, str]:
    """Return the conventional definitions that the link may rely on, each with its wording for the report."""
    context = scope.particular
    usage = Usage([stated], context)
    bodies = [each.body for text, each in context.definitions.items() if text in usage.labels]
    nodes = [each for root in (stated, *bodies) for each in root.nodes]
    found = {mean: f"{shown(mean.head)} the mean" for mean in _means(nodes, context)}
    is_sigma_open = "sigma" in usage.applied.keys() - usage.whole and not context.knows("sigma")
    for text, head in (scope.sigmoids | ({"sigma": _SIGMA} if is_sigma_open else {})).items():
        if text in usage.labels and text not in context.definitions:
            found[Definition(head, (_PARAMETER,), _LOGISTIC, Context())] = f"{shown(head)} the logistic function"
    return found


def _means(nodes: list[Syntax], context: Context) -> Iterator[Definition]:
    """Define each undefined x̄ as the mean of the x_i, over the range of a sum in which they occur."""
    sums = [each for each in nodes if each.kind == "big" and each.text == "sum" and _counts_from_one(each)]
    for barred in dict.fromkeys(each for each in nodes if each.kind == "name" and each.look.accent == "bar"):
        head, letter = as_head(barred, ()), name(replace(barred.look, accent="", raised=False)).text
        totals = (
            total.holding(*total.parts[:2], term)
            for total in sums
            for term in total.parts[2].nodes
            if term.text == letter and [index.text for index in term.parts] == binds(total)
        )
        if head and head.text not in context.definitions and (total := next(totals, None)):
            yield Definition(head, None, node("fraction", total, total.parts[1]), Context())


def _counts_from_one(total: Syntax) -> bool:
    lower, upper, _ = total.parts
    return lower.text == "=" and lower.parts[1].text == "1" and upper.is_letter
