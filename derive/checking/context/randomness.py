"""Record what the text says about whether a name is random. `expectations` draws the conclusions."""

import re
from collections.abc import Iterable

from derive.checking.context.prose import Description
from derive.checking.context.scope import Scope
from derive.documents import Piece, Prose
from derive.latex.context import listed, quality
from derive.latex.elaborate.expectations import role
from derive.latex.elaborate.usage import Usage
from derive.latex.syntax import Syntax

_PARAMETER = re.compile(
    r"\b(ha(s|ve|ving)|with|of|and) ((an?|the|common|finite|known|unknown) )*"
    r"(mean|expectation|expected value|(co)?variance|standard deviation|rate|parameter)$"
)


def note_law(scope: Scope, drawn: Syntax, law: Syntax) -> None:
    """Record from x ∼ N(μ, σ²) that x is random and μ and σ are parameters. The x of y ∼ p(y | x) may be random too."""
    kind = "condition" if any("|" in each.text for each in law.nodes) else "parameter"
    names = (law.names | Usage([law], scope.context).mentions.keys()) - drawn.names
    random = (quality(each, "random") for each in listed(drawn) if each.kind == "name")
    scope.context = scope.context.assume(*random, *(role(kind, each) for each in sorted(names)))


def note_words(scope: Scope, subjects: Iterable[Syntax], before: Piece, description: Description) -> None:
    """Record that the prose calls a name a parameter of a distribution, or describes it so that it may be random."""
    words = " ".join(before.text.lower().split()[-6:]) if isinstance(before, Prose) else ""
    is_parameter = bool(_PARAMETER.search(words))
    if is_parameter or description.unread or description.kind == "function":
        kind = "parameter" if is_parameter else "described"
        scope.context = scope.context.assume(*(role(kind, each.text) for each in subjects if each.kind == "name"))
