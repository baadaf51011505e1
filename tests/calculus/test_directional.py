import pytest
import sympy as sp

from derive.calculus.derivation import Statement
from derive.calculus.directional import directional
from derive.errors import DeriveError
from derive.evaluate.compare import weigh
from derive.formula import nodes as n
from derive.formula.symbolic import to_sympy
from derive.latex.loss.reading import read_loss
from tests.calculus.confirm import assert_read, chains

x, y = sp.symbols("x y")
BROKEN = r"f(x, y) = \begin{cases} 0 & x^2 + y^2 = 0 \\ \frac{x^2 y}{x^2 + y^2} & \text{otherwise} \end{cases}"


def assert_confirmed(derivation, assumed=()):
    statements = [block.formula for block in derivation.blocks if isinstance(block, Statement)]
    facts = [*assumed, *(statement for statement in statements if isinstance(statement, n.Compare))]
    for chain in chains(derivation):
        for step in chain.steps:
            assert weigh(n.Compare(step.relation, chain.start, step.formula), facts).outcome == "holds", step


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize(
    "text",
    [
        r"f(\mathbf{x})",
        r"f(x, y)",
        r"f(x) = x^3",
        r"f(A) = \operatorname{tr}(A B A C); A = A^\top",
        r"f(x, y) = x^2 \sin y",
        r"f(\mathbf{w}, b) = (\mathbf{w} \cdot \mathbf{a} + b)^3",
    ],
)
def test_every_step_holds_along_any_unit_vector(text, order):
    objective = read_loss(text)
    assert_confirmed(directional(objective, order), objective.facts)


def test_the_curvature_by_a_matrix_is_a_trace():
    assert_read(directional(read_loss(r"f(A) = \log \det A; A \succ 0"), 2).results, ["−tr(ÛA⁻¹ÛA⁻¹)"])


def test_a_symmetric_matrix_moves_in_symmetric_directions_only():
    objective = read_loss(r"f(A) = A_{12}; A = A^\top; A \in \mathbb{R}^{2 \times 2}")
    assert to_sympy(directional(objective, 1, [[0, 1], [1, 0]]).results[0]) == sp.sqrt(2) / 2
    with pytest.raises(DeriveError, match="symmetric"):
        directional(objective, 1, [[0, 1], [0, 0]])


def test_the_slope_is_bounded_by_the_length_of_the_gradient():
    derivation = directional(read_loss(r"f(\mathbf{x})"))
    (product,), bound = derivation.results, derivation.steps[-1]
    assert isinstance(product, n.Dot) and (bound.relation, bound.formula) == ("<=", n.Norm(product.left, n.TWO))


@pytest.mark.parametrize(
    ("text", "order", "direction", "at", "expected"),
    [
        (r"f(x, y) = x^2 y", 1, [3, 4], {"x": 1, "y": 2}, sp.Rational(16, 5)),
        (r"f(x, y) = x^2 y", 2, [3, 4], {"x": 1, "y": 2}, sp.Rational(84, 25)),
        (r"f(x, y) = x^2 y", 1, [0, -2], None, -(x**2)),
        (r"f(x) = \sin x", 1, -3, {"x": sp.pi}, 1),
        (r"f(x, y) = |x| + y", 1, [1, 0], {"x": -2, "y": 0}, -1),
        (r"f(\mathbf{w}) = \|\mathbf{w}\|^2", 1, [1, 1], {"w": [0.5, 2]}, 5 / sp.sqrt(2)),
        (r"f(\mathbf{w}) = \sum_{i=0}^N i w_i", 1, [0, 3, 4], None, sp.Rational(11, 5)),
        (r"f(\mathbf{w}, b) = b \|\mathbf{w}\|^2", 1, [0, 3, 4], {"w": [1, 2], "b": 1}, sp.Rational(32, 5)),
        (r"f(W) = \det W", 2, [1, 0, 0, 1], {"W": [[1, 2], [3, 4]]}, 1),
        (r"f(x, y) = |x| + y", 1, [1, 1], {"x": 0, "y": 0}, sp.sqrt(2)),
        (BROKEN, 1, [1, 1], {"x": 0, "y": 0}, sp.sqrt(2) / 4),
    ],
)
def test_a_given_direction_is_normalised(text, order, direction, at, expected):
    derivation = directional(read_loss(text), order, direction, at)
    assert to_sympy(derivation.results[0]) == expected
    assert_confirmed(derivation)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((3,), "1 or 2"),
        ((1, [0, 0]), "zero vector"),
        ((1, [1, 2, 3]), "3 entries"),
        ((1, [1, 2], {"x": -1, "y": 1}), "no value"),
        ((2, [1, 2], {"x": 1, "y": 0}), "may not be smooth"),
    ],
)
def test_bad_requests(arguments, message):
    with pytest.raises(DeriveError, match=message):
        directional(read_loss(r"f(x, y) = \log x + |y|"), *arguments)
