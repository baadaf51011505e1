import pytest
import sympy as sp

from derive.calculus.limits import continuity, from_definition, limit
from derive.errors import DeriveError
from derive.evaluate.compare import weigh
from derive.formula import nodes as n
from derive.formula.symbolic import to_sympy
from derive.latex.loss.reading import read_loss
from derive.latex.read import read
from tests.calculus.confirm import chains

x = sp.Symbol("x")
STEP = r"f(x) = \begin{cases} 1 & x \geq 0 \\ 0 & \text{otherwise} \end{cases}"


def outcome(derivation):
    """The result, if there is one, once the evaluator has confirmed each chain that ends in a finite value."""
    for chain in chains(derivation):
        if chain.steps and not to_sympy(chain.result).has(sp.oo, -sp.oo, sp.Limit):
            for step in chain.steps:
                assert weigh(n.Compare("=", chain.start, step.formula)).outcome == "holds", step
    return to_sympy(derivation.results[0]) if derivation.results else None


@pytest.mark.parametrize(
    ("text", "point", "expected"),
    [
        (r"x^2 + 1", 2, 5),
        (r"\frac{x^2 - 1}{x - 1}", 1, 2),
        (r"\frac{\sin x}{x}", 0, 1),
        (r"\frac{2x + 1}{x - 3}", sp.oo, 2),
        (r"e^x", -sp.oo, 0),
        (r"x \log x", 0, 0),
        (r"\frac{1}{x^2}", 0, sp.oo),
        (r"\frac{1}{x}", 0, None),
        (r"\frac{|x|}{x}", 0, None),
        (r"\lfloor x \rfloor", 1, None),
        (r"\sin \frac{1}{x}", 0, None),
        (r"e^{1/x}", 0, None),
        (r"\operatorname{sign}(\lfloor x \rfloor + 1/2)", 0, None),
    ],
)
def test_limits(text, point, expected):
    assert outcome(limit(read(text).formula, n.Symbol("x"), point)) == expected


def test_each_side_gets_its_own_chain():
    sides = chains(limit(read(r"\frac{|x|}{x}").formula, n.Symbol("x"), 0))
    assert [(chain.start.side, to_sympy(chain.result)) for chain in sides] == [("-", -1), ("+", 1)]


@pytest.mark.parametrize(
    ("text", "point", "value"),
    [(r"f(x) = |x|", 0, 0), (STEP, 0, None), (STEP, 1, 1), (r"f(x) = \frac{x}{x}", 0, None)],
)
def test_continuity(text, point, value):
    assert outcome(continuity(read_loss(text), point)) == value


@pytest.mark.parametrize(
    ("text", "point", "slope"),
    [
        (r"f(x) = x^3", None, 3 * x**2),
        (r"f(x) = \frac{1}{x}", None, -1 / x**2),
        (r"f(x) = \sin x", None, sp.cos(x)),
        (r"f(x) = x |x|", 0, 0),
        (r"f(x) = |x|", 0, None),
        (r"f(x) = x^{1/3}", 0, None),
        (STEP, 0, None),
    ],
)
def test_the_derivative_from_its_definition(text, point, slope):
    assert outcome(from_definition(read_loss(text), point)) == slope


def test_a_limit_is_taken_inside_the_stated_domain():
    objective = read_loss(r"f(x) = \frac{|x|}{x}; x > 0")
    assert outcome(limit(objective.body, n.Symbol("x"), 0, objective.facts)) == 1


def test_a_limit_says_what_it_takes_for_granted():
    first, *_ = limit(read(r"\frac{x}{x + a}").formula, n.Symbol("x"), 0).blocks
    assert n.Compare("!=", n.Symbol("a"), n.ZERO) in first.parts


def test_oscillations_that_may_cancel_are_not_said_to_have_no_limit():
    with pytest.raises(DeriveError, match="could not"):
        limit(read(r"\sin^2 x + \cos^2 x").formula, n.Symbol("x"), sp.oo)


def test_bad_requests():
    with pytest.raises(DeriveError, match="finite"):
        continuity(read_loss("f(x) = 1/x"), sp.oo)
    with pytest.raises(DeriveError, match="no values near"):
        limit(read(r"\log x").formula, n.Symbol("x"), -1)
    with pytest.raises(DeriveError, match="one number"):
        continuity(read_loss("f(x, y) = x y"), 0)
    with pytest.raises(DeriveError, match="no value at the point"):
        from_definition(read_loss("f(x) = 1/x"), 0)
    with pytest.raises(DeriveError, match="could not"):
        from_definition(read_loss("f(x) = |x|"))
