"""The words that `prose` knows. Each entry is a regular expression for lower-case text."""

from typing import Literal

Kind = Literal[
    "scalar",
    "integer",
    "vector",
    "ones vector",
    "row vector",
    "matrix",
    "function",
    "sigmoid",
    "random variable",
    "other",
]
Cue = Literal["assumed", "defined", "approximate", "denied", "rearranged", "optimal"]

# The first entry that matches wins, and kinds come before qualities. The reader knows the "other" things by their look.
KINDS: dict[Kind, str] = {
    "ones vector": r"(?:column )?vectors? of (?:all )?(?:ones|1'?s)|(?:all[- ])?ones (?:column )?vectors?",
    "other": r"(?:identity|unit) matri(?:x|ces)|identity(?! *$)|indicators?(?: functions?)?|(?:singular |eigen)values?",
    "row vector": r"row[- ](?:vectors?|matri(?:x|ces))",
    "vector": r"column[- ](?:vectors?|matri(?:x|ces))|vectors?(?![- ]valued)",
    "matrix": r"matri(?:x|ces)(?![- ]valued)",
    "random variable": r"random (?:variables?|estimates?|quantit(?:y|ies))|estimators?",
    "sigmoid": r"(?:logistic )?sigmoid(?: activation)?(?: functions?)?|logistic functions?",
    "function": r"functions?|map|mappings?",
    "integer": r"integers?|(?:natural|whole) numbers?|number(?= of)",
    "scalar": r"scalars?(?![- ]valued)|numbers?|reals",
}
QUALITIES = {
    "positive semidefinite": r"positive[- ]\(?semi[-) ]*definite|non-?negative[- ]definite|s?psd",
    "positive definite": r"positive[- ]definite|spd|(?:variance-)?covariance(?= matri)|precision(?= matri)",
    "symmetric": r"symmetric",
    "diagonal": r"diagonal",
    "invertible": r"invertible|non-?singular",
    "orthonormal columns": r"orthonormal columns",
    "orthogonal": r"orthogonal|orthonormal",
    "full rank": r"full[- ](?:column[- ]|row[- ])?rank|linearly independent (?:columns|rows)",
    "unit": r"unit(?:[- ](?:length|norm))?",
    "random": r"random",
    "constant": r"constants?|fixed|deterministic",
    "positive": r"positive",
    "nonnegative": r"non-?negative",
    "square": r"square",
    "even": r"even",
    "odd": r"odd",
}
# Words that say nothing about a symbol's value.
NEUTRAL = (
    r"real(?:[- ]valued)?|(?:scalar|vector|matrix)[- ]valued|given|arbitrary|general|generic|known"
    r"|unknown|also|just|always|still|strictly|necessarily|following|corresponding|same|other|new|two|three|smooth"
    r"|twice|continuously|differentiable|data|design|weights?|features?|inputs?|outputs?|targets?|parameters?|bias"
    r"|coefficients?|factor|restriction|multiplier|size|shape|dimensions?|length|entries|elements|components|valued"
)
ARTICLES = r"an?|the|some|any|every|each|all|both|another|our|its|their|this|these"
NEGATIONS = r"not|non|neither|nor|never"
COPULAS = (
    r"(?:is|are) (?:assumed|taken) to be|(?:to |must |will )?be|being|is|are|has|have"
    r"|denot(?:es?|ing)|represents?|stands? for"
)
# After a noun, a link goes on describing it, an aside turns to something else, and a stop ends the phrase.
LINKS = r"of|with|and|having|(?:which|that) (?:is|are|has|have)|\("
PREPOSITIONS = r"of|to|in|on|at|by|from|into|onto|over|under|between|among|around|about|through"
ASIDES = rf"whose|such that|satisfying|which|that|or|for|as|than|using|{PREPOSITIONS}"
STOPS = (
    r"let|where|here|suppose|assume|take|consider|fix|define|denote|write|writing|if|then|so|when|since|because|but"
    r"|we|it|thus|hence|now|[.;:!?&¶]"
)
# The subscript that the words before "norm" stand for. The empty one is that of a norm which is not supported.
NORMS = {
    "F": r"frobenius|hilbert[-–]+schmidt",
    "2": r"euclidean|spectral|[lℓ]-?[2₂]",
    "1": r"manhattan|taxicab|[lℓ]-?[1₁]",
    r"\infty": r"max(?:imum)?|sup(?:remum)?|infinity|uniform|chebyshev",
    "": r"nuclear|trace|dual|weighted|energy|mahalanobis|any|arbitrary|general|(?:be|is|denotes?) (?:an?|some)",
}
# The variables follow these words, as in "y is a function of x".
DEPENDENCE = r"functions? of|depend(?:s|ing|ent)? (?:up)?on|(?:var(?:y|ies|ying)|chang(?:es?|ing)) (?:with|in|over)"
# These mean something else before an unknown noun, as in "square root" and "orthogonal complement".
NEED_A_KIND = frozenset({"orthogonal", "square", "unit", "diagonal", "random", "constant", "even", "odd"})
# These begin a conclusion, which the "suppose" or "let" before them does not reach.
CONSEQUENCES = (
    r"then|we (?:\w+ )?(?:have|get|obtain|find|see)|gives?|yields?|it follows|becomes?|so that we"
    r"|dann|alors|entonces|тогда|то|则|那么|可得"
)
# These make an equation to solve of all that follows in their sentence.
SOLVING = r"setting|set(?= +⟦| the| it| this| them)|solv(?:e|es|ing)|equat(?:e|ing)|令[^，。]*[为于]\s*[0零]|приравн\w+"
CASES = r"even|odd"  # inside a formula, these restrict it to one case
CUES: dict[Cue, str] = {
    "assumed": r"suppos\w+|assum\w+|if|iff|such that|so that|subject to|s\.t\.|satisf\w+|constraints?"
    r"|requir\w+|provided|whenever|when|conditions?|hypothesis"
    r"|angenommen|falls|wenn|si|tel(?:le)?s? que|supong\w+|tal que|если|предполож\w+|假设|假定|如果|若|使得|满足",
    "defined": r"defin(?:e[ds]?|ing|ition)|denot\w+|let|where|(?:put|writ(?:e|ing))(?= +⟦)|call(?:ed)?"
    r"|sei(?:en)?|wobei|definier\w+|soi(?:en)?t|où|défini\w*|sean?|donde|пусть|где|обознач\w+|определ\w+"
    r"|其中|定义|令|(?<!假)设|记",
    "approximate": r"(?:first|second|leading|higher)[- ]order(?! (?:cond|optim|deriv|partial|term of))|approximat\w+"
    r"|up to (?:an? )?(?:\w+ )?(?:constants?|terms|factors?)|(?:ignor|neglect|dropp|omitt|discard)ing|roughly"
    r"|taylor|lineari[sz]\w+|näherung\w*|aproxima\w+|приближ\w+|近似|忽略|泰勒",
    "denied": r"tempt\w+|(?:not|n't) (?:\w+ ){0,2}(?:true|hold|correct|valid|the case|equal)|wrong(?:ly)?|incorrect\w*"
    r"|false|mistake\w*|erroneous\w*|fallacy|quiz|which of|contradiction|contrary|absurd\w*|cannot (?:write|say)"
    r"|falsch|widerspruch|faux|fals[oa]|неверн\w+|противореч\w+|错误|不成立|矛盾|反证",
    "rearranged": r"rearrang\w+|divid(?:e|ing)|therefore|hence|thus|which (?:gives|yields|implies|means)|both sides"
    r"|we (?:find|get|obtain)|that is,|so(?= +⟦| *$)|solving for|implies|equivalently"
    r"|daher|folglich|donc|d'où|por (?:lo )?tanto|следовательно|откуда|отсюда"
    r"|因此|所以|整理|移项",
    "optimal": r"(?:to|is|are|equals?) (?:zero|0)|vanish\w*|stationary|critical|(?:mini|maxi|opti)m\w+|mode|mle"
    r"|solv(?:e|es|ing)|solution|nullstelle|annul\w+|миним\w+|максим\w+|最[小大优]|极[小大值]|[为于]\s*[0零]",
}
# Near these, σ may be another function than the logistic one.
OTHER_SIGMAS = r"tanh|hyperbolic|relu|rectifi\w+|softmax|deviation"
