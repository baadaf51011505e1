import pytest

from derive.checking.suggestions.suggest import mend
from derive.evaluate.compare import weigh
from derive.formula.nodes import Compare
from derive.latex.read import read

SQUARE = r"A \in \mathbb{R}^{n \times n}; B \in \mathbb{R}^{n \times n}; v \in \mathbb{R}^n; b \in \mathbb{R}^n"
ADALINE = r"e_j = d_j - \sum_{i=1}^N w_i x_{ji}; E = \frac{1}{2} \sum_{j=1}^M e_j^2"


@pytest.mark.parametrize(
    ("text", "given", "words"),
    [
        (r"\frac{\partial E}{\partial w_k} = \sum_{j=1}^M e_j x_{jk}", ADALINE, "the sign is flipped"),
        (r"\frac{\partial E}{\partial w_k} = -\sum_{j=1}^M e_j", ADALINE, "is missing"),
        (r"(a - b)^2 = a^2 + 2ab + b^2", "", "the sign of"),
        (r"\frac{d}{da} (a - y)^2 = a - y", "", "factor 2 is missing"),
        (r"\frac{d}{dx} \sin(7x) = \cos(7x)", "", "factor 7 is missing"),
        (r"\frac{d}{dx} e^{x^2} = 2 e^{x^2}", "", "factor x is missing"),
        (r"\frac{d}{dm} \frac{1}{n} \sum_{i=1}^n (x_i - m)^2 = -2 \sum_{i=1}^n (x_i - m)", "", "is missing"),
        (r"\frac{d}{dx} \log x = \frac{y}{x}", "", "extra factor"),
        (r"\int_{-\pi}^{\pi} \cos(t)^2 dt = \frac{\pi}{2}", "", "extra"),
        (r"\frac{d}{dx} x^3 = 3 x^3", "", "x³ should be x²"),
        (r"\frac{d}{dx} x^n = n x^n", "", "should be"),
        (r"v^\top v = \sum_{i=1}^n v_i", SQUARE, "should be"),
        (r"\nabla_v (b^\top A v) = A b", SQUARE, "should be"),
        (r"(AB)^\top = A^\top B^\top", SQUARE, "wrong order"),
        (r"(AB)_{ij} = \sum_{k=1}^n A_{ik} B_{jk}", SQUARE, "should be"),
        (r"v^\top b = \sum_{i=2}^n v_i b_i", SQUARE, "start at 1"),
        (r"\frac{d}{dx} f(2x) = 2 f''(2x)", "", "should be"),
        (r"f''(x) = \lim_{h \to 0} \frac{f(x+h) + f(x-h) - 2f(x)}{h}", "", "should be"),
        (r"f'(x) = \lim_{h \to 0} \frac{f(x+h) - f(u)}{h}", "", "u should be x"),
        (r"\frac{a^2 + b^2}{s^2} = (\frac{a}{s^2})^2 + (\frac{b}{s^2})^2", "", "should be s"),
        (r"\mathbb{E}[(X - c)^2] = \mathbb{E}[(X - \mathbb{E}[X])^2] - (\mathbb{E}[X] - c)^2", "", "sign"),
        (r"v = -A^{-1} b", SQUARE + "; A v - b = 0", "the sign is flipped"),
        (r"2 \cdot 7 = 15", "", "15 should be 14"),
    ],
)
def test_one_edit_mends_the_right_side(text, given, words):
    reading = read(text, given)
    edit = mend(reading.formula, reading.facts)
    assert edit.side == "right"
    assert words in edit.sentence
    assert weigh(Compare("=", reading.formula.left, edit.formula), reading.facts).outcome == "holds"


@pytest.mark.parametrize(
    ("text", "given"),
    [
        ("2x + 1 = 5", ""),
        ("2x + 3 = 5", ""),
        ("x^2 = x", ""),
        ("x^2 = 2x", ""),
        ("x^2 - x = 0", ""),
        ("x^2 + x = 2x", ""),
        ("x^2 + y^2 = 1", ""),
        ("x + y = x - y", ""),
        ("a x + b = 0", ""),
        ("x y = x + y", ""),
        ("x = 2x", ""),
        ("x/2 = x", ""),
        ("2(x + 1) = x + 1", ""),
        (r"\frac{d}{dx} x^2 = 2", ""),
        (r"\frac{d}{dx} x^2 = 1", ""),
        (r"f'(x) = 0", ""),
        (r"f'(x) = f(x)", ""),
        (r"f(-x) = f(x)", ""),
        (r"f(x + y) = f(x) + f(y)", ""),
        (r"\frac{\partial E}{\partial w_k} = 0", ADALINE),
        (r"\sum_{i=1}^n (x_i - m) = 0", ""),
        (r"\sum_{i=1}^n p_i = 1", ""),
        ("A v = b", SQUARE),
        (r"A v = \lambda v", SQUARE),
        (r"A v - b = 0", SQUARE),
        (r"A^\top A v = A^\top b", SQUARE),
        (r"A = A^\top", SQUARE),
        (r"AB = BA", SQUARE),
        (r"AB = I", SQUARE),
        (r"A^\top A = I", SQUARE),
        (r"A^2 = A", SQUARE),
        (r"A^{-1} = A^\top", SQUARE),
        (r"A_{ij} = A_{ji}", SQUARE),
        (r"v^\top v = 1", SQUARE),
        (r"v = v - \eta b", SQUARE),
        ("x > 2x", ""),
    ],
)
def test_an_equation_to_solve_gets_no_edit(text, given):
    reading = read(text, given)
    assert mend(reading.formula, reading.facts) is None


def test_the_side_can_be_chosen():
    claim = read(r"(a + b)^2 = a^2 - 2ab + b^2").formula
    assert mend(claim, side="left").formula == read("(a - b)^2").formula
    assert mend(claim).formula == read("a^2 + 2ab + b^2").formula


def test_the_left_side_is_edited_if_the_right_cannot_be():
    assert mend(read(r"\sin^2 x - \cos^2 x = 1").formula).side == "left"
