"""True steps are confirmed and their faulty twins refuted, in the notations that authors use."""

import pytest

from derive import DeriveError, check_text
from derive.checking.run import check_formula

HOLDS = ("proved", "tested")
SIGMOID = r"$\sigma(z) = \frac{1}{1+e^{-z}}$ "
ADALINE = r"$$E(w) = \frac12 \sum_{j=1}^M e_j^2$$ where $e = d - \mathbf{w} \cdot \mathbf{x}$. Then "

# The last claim of each text holds with the first filling, and is wrong with the second.
PAIRS = [
    (ADALINE + r"$$\frac{\partial E}{\partial w_k} = ? \sum_{j=1}^M {e_j x_k}_j$$", "-", ""),
    (ADALINE + r"$$\frac{\partial^2 E}{\partial w_k \partial w_l} = \sum_{j=1}^M (x_k x_?)_j$$", "l", "k"),
    (SIGMOID + r"$$\sigma'(z) = \sigma(z)(1 ? \sigma(z))$$", "-", "+"),
    (SIGMOID + r"$$\frac{d}{dz} \log \sigma(z) = \sigma(?z)$$", "-", ""),
    (SIGMOID + r"""$$J(\theta) = -\sum_{i=1}^m y^{(i)} \log h_\theta(x^{(i)}) + (1-y^{(i)}) \log(1-h_\theta(x^{(i)}))$$
        where $h_\theta(x) = \sigma(\theta^T x)$.
        $$\frac{\partial J}{\partial \theta_j} = \sum_{i=1}^m (h_\theta(x^{(i)}) ? y^{(i)}) x_j^{(i)}$$""", "-", "+"),
    (r"$$p_i = \frac{e^{z_i}}{\sum_k e^{z_k}}$$ $$\frac{\partial p_i}{\partial z_j}"
     r" = p_i (\delta_{ij} - p_?)$$", "j", "i"),
    (r"$$p_i = \frac{e^{z_i}}{\sum_k e^{z_k}}$$ For $i \neq j$, $$\frac{\partial p_i}{\partial z_j}"
     r" = ? p_i p_j$$", "-", ""),
    (r"$$\frac{d}{dx} \tanh x = 1 ? \tanh^2 x$$", "-", "+"),
    (r"$$\frac{d}{dx} \frac{f(x)}{g(x)} = \frac{f'(x) g(x) ? f(x) g'(x)}{g(x)^2}$$", "-", "+"),
    (r"$$\frac{d g(h(x))}{dx} = ? h'(x)$$", "g'(h(x))", r"\frac{d g(h(x))}{dx}"),
    (r"$$f'(?) = \lim_{x \to a} \frac{f(x) - f(a)}{x - a}$$", "a", "x"),
    (r"$$\nabla_x x^\top A x = (A ? A^\top) x$$", "+", "-"),
    (r"Let $\Sigma \in \mathbb{R}^{d \times d}$ be positive definite."
     r" $$\frac{\partial}{\partial \mu} (x-\mu)^T \Sigma^{-1} (x-\mu) = ?2 \Sigma^{-1} (x-\mu)$$", "-", ""),
    (r"$$\sin(x)^2 = ?$$", r"1 - \cos(x)^2", r"1 + \cos(x)^2"),
    (r"$$\nabla_A \log\det A = ?$$", r"A^{-\top}", r"-A^{-\top}"),
    (r"$$\nabla_u (\operatorname{tr}(u^\top u) + \operatorname{tr}(a^\top u)) = ?u + a$$", "2", ""),
    (r"$$\frac{\partial}{\partial w_i} \sum_i w_i^2 = ?$$", "2 w_i", r"\sum_i 2 w_i"),
    (r"Let $A, B \in \mathbb{R}^{n \times n}$. $$(AB)^{-1} = ?$$", "B^{-1} A^{-1}", "A^{-1} B^{-1}"),
    (r"$$(AB)^T = ?$$", "B^T A^T", "A^T B^T"),
    (r"Let $X$ be an $n \times p$ matrix and $y \in \mathbb{R}^n$. $$\hat\beta = (X^T X)^{-1} ? y$$", "X^T", "X"),
    (r"$$\|y - X\beta\|^2 = y^T y - ? \beta^T X^T y + \beta^T X^T X \beta$$", "2", ""),
    (r"$$\begin{aligned} S &= \sum_{i=1}^n (x_i - \bar{x})^2 \\ &= \sum_{i=1}^n x_i^2 - ? \bar{x}^2 \end{aligned}$$"
     r" where $\bar{x} = \frac{1}{n} \sum_{i=1}^n x_i$.", "n", ""),
    (r"$$\sum_{k=1}^n k = \frac{n(n ? 1)}{2}$$", "+", "-"),
    (r"$$\sum_{k=?}^{n} r^k = \frac{1 - r^{n+1}}{1 - r}$$", "0", "1"),
    (r"$$\mathbf{w} \cdot \mathbf{x} = w_1 x_1 + w_2 x_? + \dots + w_n x_n$$", "2", "1"),
    (r"$$\int_0^1 x^2 \, dx = \frac{1}{?}$$", "3", "2"),
    (r"$$\int x e^{x} \, dx = (x ? 1) e^x + C$$", "-", "+"),
    (r"$$\int_{-\infty}^{\infty} e^{-x^2/2} dx = \sqrt{? \pi}$$", "2", ""),
    (r"For a random variable $X$, $$\mathrm{Var}(aX + b) = a? \mathrm{Var}(X)$$", "^2", ""),
    (r"For a random variable $X$, $$\mathrm{Var}(X) = \mathbb{E}[X^2] ? \mathbb{E}[X]^2$$", "-", "+"),
    (r"""$$\ell(\mu, \sigma) = -n \log\sigma - \sum_{i=1}^n \frac{(x_i-\mu)^2}{2\sigma^2}$$
        $$\frac{\partial \ell}{\partial \sigma}
            = -\frac{n}{\sigma} + \sum_{i=1}^n \frac{(x_i-\mu)^2}{\sigma^?}$$""", "3", "2"),
    (r"""$$\ell = -\frac{n}{2} \log\sigma^2 - \frac{S}{2\sigma^2}$$
        $$\frac{\partial \ell}{\partial \sigma^2} = -\frac{n}{2\sigma^2} ? \frac{S}{2\sigma^4}$$""", "+", "-"),
    (r"$$A = \begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix}$$ $$\det A = ?2$$", "-", ""),
    (r"$$\begin{bmatrix} a & b \\ c & d \end{bmatrix}^{-1}"
     r" = \frac{1}{ad-bc} \begin{bmatrix} d & ?b \\ -c & a \end{bmatrix}$$", "-", ""),
    (r"$$f(x, y) = x^2 y$$ $$\nabla f(1, 2) = (4, ?)$$", "1", "2"),
    (r"$$\mathbf{z} = W\mathbf{x} + \mathbf{b}, \quad L = \frac12 \|\mathbf{z} - \mathbf{t}\|^2$$"
     r" $$\frac{\partial L}{\partial W} = (\mathbf{z} ? \mathbf{t}) \mathbf{x}^T$$", "-", "+"),
    (r"$$d(X^{-1}) = ? X^{-1} \, dX \, X^{-1}$$", "-", ""),
    (r"$$X^T (X\mathbf{w} - \mathbf{y}) + \lambda \mathbf{w} = 0$$ Hence $$\mathbf{w}"
     r" = (X^T X ? \lambda I)^{-1} X^T \mathbf{y}$$", "+", "-"),
    (r"$$3x + 1 = 7 \implies 3x = ?$$", "6", "8"),
    (r"$$\|\mathbf{x} + \mathbf{y}\| ? \|\mathbf{x}\| + \|\mathbf{y}\|$$", r"\le", r"\ge"),
    ("$$(a + b)^2$$\n\nexpands:\n\n$$= a^2 + ? ab + b^2$$", "2", ""),
    (r"$$\frac{1}{3^{40}} = \frac{3}{3^{?}}$$", "41", "42"),
    (r"$$(λ − 1) × (λ + 1) = λ² ? 1$$", "−", "+"),
    # a solution, against the derivative before it
    (r"$$J(w) = \frac{1}{2n} \|Xw - y\|^2 + \frac{\lambda}{2} \|w\|^2$$"
     r" $$\nabla J(w) = \frac1n X^T (Xw - y) + \lambda w$$"
     r" Hence $$w^* = (X^T X + ? \lambda I)^{-1} X^T y$$", "n", ""),
    (r"$$Q = (y - Xb)^T W (y - Xb), \quad W = W^T$$ $$\frac{\partial Q}{\partial b} = -2 X^T W (y - Xb)$$"
     r" The minimiser is $$\hat b_{WLS} = (X^T W X)^{-1} X^T ? y$$", "W", ""),
    (r"$$\log L(p) = k \log p + (n-k) \log(1-p)$$ $$\frac{d}{dp} \log L(p) = \frac{k}{p} - \frac{n-k}{1-p}$$"
     r" which vanishes at $$\hat p = ?$$", r"\frac{k}{n}", r"\frac{n}{k}"),
    (r"$$Z'(a) = -(1-r) e^{-a} + r e^a = 0$$ we find $$e^{2a} = \frac{1-r}{r}$$ that is, $$a = ? \ln \frac{1-r}{r}$$",
     r"\frac12", ""),
    # a value at a solution, and another form of a definition
    (r"Let $f(x) = \frac12 x^T A x - b^T x$ with $A$ symmetric, and $x^* = A^{-1} b$."
     r" $$f(x^*) = ?\frac12 b^T A^{-1} b$$", "-", ""),
    (r"$$s(z) = \log \sum_{k=1}^K e^{z_k}$$ $$s(z) = c + \log \sum_{k=1}^K e^{z_k ? c}$$", "-", "+"),
    # names given by their logarithm or square, or by convention
    (r"$$-\log p(x) = \frac{(x - \mu)^2}{2} + c$$ $$\frac{d}{dx} \log p(x) = ?$$", r"\mu - x", r"x - \mu"),
    (r"$$\sigma^2 = \frac1m \sum_{i=1}^m x_i^2$$"
     r" $$\frac{\partial \sigma^2}{\partial x_k} = \frac{?}{m} x_k$$", "2", "1"),
    (r"$$\sum_{i=1}^n (x_i - \bar x)(y_i - \bar y) = \sum_{i=1}^n x_i y_i - ? \bar x \bar y$$", "n", ""),
    (r"$$\tanh x = 2 \sigma(?x) - 1$$", "2", ""),
    (r"With $g$ the logistic function, $$\frac{d}{dz} \log g(z) = 1 ? g(z)$$", "-", "+"),
    (r"$$E[X] = \int_0^1 x \cdot a x^{a-1} dx = \frac{a}{a+1}$$ $$E[X^2] = \frac{a}{a+2}$$"
     r" $$\mathrm{Var}(X) = E[X^2] - E[X]^2 = \frac{a}{a+2} ? \frac{a^2}{(a+1)^2}$$", "-", "+"),
    (r"Let $u$ be the vector of all ones. $$u^\top x = ?\sum_i x_i$$", "", "-"),
    (r"$$\ell(\mu, \sigma^2) = -\frac12 \log \sigma^2 - \frac{(x - \mu)^2}{2 \sigma^2}$$"
     r" $$\ell(x, 4) = -? \log 2$$", "", "2"),
    (r"$$F(U) = \frac12 \|R - U V^\top\|_F^2$$ $$\nabla_U F = ?(R - U V^\top) V$$", "-", ""),
    (r"$$net = w x + b, \quad o = \tanh(net)$$ $$\frac{\partial o}{\partial net} = 1 ? o^2$$", "-", "+"),
    (r"$$\mathrm{Var}(X - Y) = \mathrm{Var}(X) + \mathrm{Var}(Y) ? 2 \mathrm{Cov}(X, Y)$$", "-", "+"),
    (r"For $W \in \mathbb{R}^{m \times n}$ and $x \in \mathbb{R}^n$, $$(Wx)_i = \sum_{k=1}^n W_{?} x_k$$", "ik", "ki"),
    # further edits
    (r"For $A \in \mathbb{R}^{n \times n}$, $$\det(cA) = c? \det A$$", "^n", ""),
    (r"$$h(r) = \begin{cases} r^2/2 & |r| \le c \\ c|r| - c^2/2 & |r| > c \end{cases}$$"
     r" $$h'(r) = \begin{cases} r & |r| \le c \\ ? \operatorname{sign}(r) & |r| > c \end{cases}$$", "c", ""),
    (r"Let $Y = XW$ with $X \in \mathbb{R}^{N \times D}$ and $W \in \mathbb{R}^{D \times M}$."
     r" $$\frac{\partial L}{\partial W} = ? \frac{\partial L}{\partial Y}$$", "X^T", "X"),
]  # fmt: skip


@pytest.mark.parametrize(("text", "right", "wrong"), PAIRS)
def test_a_step_holds_and_its_twin_is_wrong(text, right, wrong):
    holding, failing = (check_text(text.replace("?", filling)) for filling in (right, wrong))
    last = [claim for claim in holding.claims if claim.display][-1]
    assert not holding.failed
    assert last.verdict in HOLDS or last.reason.startswith("it defines")
    assert [claim for claim in failing.claims if claim.display][-1].verdict == "wrong"


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        (r"$$-\frac{(x - m)^2}{2 s^2} = -\frac{x^2}{2 s^2} ? \frac{m x}{s^2} + \text{const}$$", "+", "-"),
        (r"$$e^x = 1 + x + \frac{x^2}{2} + \frac{x^3}{?} + O(x^4)$$", "6", "3"),
        (r"$$\ln(1 + x) = x ? \frac{x^2}{2} + \frac{x^3}{3} - \cdots$$", "-", "+"),
        (r"$$f(x + h) = f(x) + h f'(x) + ? h^2 f''(x) + O(h^3)$$", r"\frac12", ""),
    ],
)
def test_the_terms_before_a_remainder_are_checked(text, right, wrong):
    holding, failing = (check_text(text.replace("?", filling)).claims[-1] for filling in (right, wrong))
    assert (holding.verdict, failing.verdict) == ("given", "wrong")
    assert not check_text(f"$${failing.lhs} = {failing.suggestion}$$").failed


@pytest.mark.parametrize(
    "text",
    [
        r"$$\frac{\delta}{\delta x} (u v) = u \frac{\delta v}{\delta x} + v \frac{\delta u}{\delta x}$$",
        r"$$d(\ln |X|) = |X|^{-1} d(|X|)$$",
        r"$$P^\top = P$$ $$P^2 = P$$",
        r"$$E(X) = p$$ $$E(X^2) - E(X)^2 = p (p + 1) - p^2$$",
        r"Let $0_1$ and $0_2$ be neutral. $$0_2 = 0_2 + 0_1 = 0_1$$",
        r"$$f(x) = \frac{1}{b - a} \mathbb{1}_{[a, b]}(x)$$",
        r"With $\mathbb{E}[X_i] = c$, $$\prod_{i=1}^n c^{X_i} = c^{\sum_{i=1}^n X_i}$$",
        r"$$\log p(x) = -x^2$$ In another model, $$\log p(x) = -e^x$$ $$\frac{d}{dx} \log p(x) = -e^x$$",
        r"$$\sigma^2 = \frac1n \sum_{i=1}^n x_i^2$$ Or else $$\sigma^2 = \frac{1}{n - 1} \sum_{i=1}^n x_i^2$$",
        r"Given $h(x) = a x^2 + b x$, the other root is $$x^* = -\frac{b}{a}$$",
        r"We minimise $f(x) = (x - a)^2$ over a half-line. The constraint is active, so $$x^* = \frac{a}{2}$$",
        r"$$f(x) = \frac{L}{2} x^2 - b x$$ $$f'(x) = Lx - b$$ One short step lands at $$x = \frac{b}{2L}$$",
        r"With the hyperbolic tangent as $\sigma$, $$\sigma'(z) = 1 - \sigma(z)^2$$",
        r"$$v = \frac1n \sum_{i=1}^n x_i^2$$ Without bias, $$v = \frac{1}{n - 1} \sum_{i=1}^n x_i^2$$",
        r"$$w x + b = 1 - c$$ and on the other side we get $$w x + b = -1 - c$$",
        r"If $v(a) = -2$, the speed is 2. Let $s(t) = t^2$. $$a(t) = v'(t) = s''(t)$$",
        r"For a random variable $X$, $$c = E[X^3] - E[X] E[X^2] = E[X^3] - 0 \cdot E[X^2]$$",
        r"$$f(x) = x^2 - 2x$$ $$f'(x) = 2x - 2$$ Try $x = 3$.",
        r"$$\frac{\partial}{\partial v} \left(n \log v + \frac{S}{v}\right) = \frac{n}{v} - \frac{S}{v^2}$$"
        r" $$\hat v = \frac{S}{n}$$ Without bias, $$\hat v = \frac{S}{n - 1}$$",
        r"$$\sqrt{n + 1} = \sqrt{n} + \frac{1}{2 \sqrt{n}} + O(n^{-3/2})$$",
        r"$$\frac{x}{x - 1} = 1 + \frac{1}{x} + \frac{1}{x^2} + \cdots$$",
        r"$$J(w) = \sum_i (y_i - w x_i)^2$$ With a penalty, $$J(w) = \sum_i (w x_i - y_i)^2 + \lambda w^2$$",
    ],
)
def test_what_is_no_error_raises_no_alarm(text):
    assert not check_text(text).failed


def test_the_row_that_departs_is_blamed_once():
    rows = r"(a+b)^2 &= (a+b)(a+b) \\", r"&= a^2 + ab + b^2 \\", r"&= b^2 + 2ab + a^2"
    report = check_text("\n".join(["$$", r"\begin{aligned}", *rows, r"\end{aligned}", "$$"]))
    assert [(claim.line, claim.verdict) for claim in report.claims] == [(3, "proved"), (4, "wrong"), (5, "proved")]


def test_a_counterexample_is_small_and_cites_its_definitions():
    claim = check_text("$$f(x) = x^3$$\n\n$$f'(x) = 3x$$").claims[-1]
    x = claim.counterexample["values"]["x"]
    assert abs(x) <= 2
    assert (claim.counterexample["left"], claim.counterexample["right"]) == (3 * x**2, 3 * x)
    assert [(name, place.line) for name, place in claim.using] == [("f", 1)]


def test_a_refuted_line_is_no_premise():
    text = r"$$f(x) = x^2$$ $$f'(x) = -2x$$ $$f'(x) + f'(x) = 4x$$"
    assert [claim.verdict for claim in check_text(text).claims] == ["given", "wrong", "proved"]


def test_capitals_are_not_taken_for_numbers():
    assert check_formula("(A + B)^2 = A^2 + 2AB + B^2").claims[0].verdict == "unchecked"


def test_what_holds_for_small_matrices_only_is_wrong():
    formula = r"\operatorname{tr}(A)^3 + 2\operatorname{tr}(A^3) = 3\operatorname{tr}(A)\operatorname{tr}(A^2)"
    assert check_formula(formula).claims[0].verdict == "wrong"


def test_given_supplies_a_premise():
    formula = r"\nabla_x x^\top A x = 2 A x"
    assert check_formula(formula).claims[0].verdict == "unchecked"
    assert check_formula(formula, given=r"A \in \mathbb{R}^{n \times n}").claims[0].verdict == "wrong"
    assert check_formula(formula, given=r"A = A^\top").claims[0].verdict == "proved"


def test_hints():
    false = r"$$\frac{d}{dx} x^2 = x$$"
    assert check_text("<!-- derive: ignore -->\n" + false).claims[0].verdict == "unchecked"
    assert not check_text("<!-- derive: wrong -->\n" + false).failed
    assert check_text("<!-- derive: wrong -->\n$$1 + 1 = 2$$").failed
    assert check_text("<!-- derive: given x > 0 -->\n" + r"$$\sqrt{x^2} = x$$").claims[0].verdict in HOLDS
    with pytest.raises(DeriveError, match=r":1: the hint cannot be read"):
        check_text("<!-- derive: given x > (0 -->\n" + false)


@pytest.mark.parametrize(
    "formula",
    ["9^{9^{9^9}} = 1", "10^{9}! = 1", r"\sum_{k=1}^{10^{12}} \sin k = 1", "(" * 500 + "x" + ")" * 500 + " = 2x",
     "x" + " + x" * 20_000 + " = 2x", r"\foo{x} = 1", "2x = " + "9" * 5000 + "x", "2x = x" + "!" * 5000],
    ids=lambda formula: formula[:20],
)  # fmt: skip
def test_past_a_limit_the_rest_is_still_checked(formula):
    report = check_text(f"$${formula}$$\n\n$$1 + 1 = 2$$")
    assert [claim.verdict for claim in report.claims] == ["unchecked", "proved"]


def test_the_same_input_gives_the_same_report():
    text = PAIRS[0][0].replace("?", "")
    assert check_text(text).json() == check_text(text).json()


def test_a_long_article_with_reused_letters():
    """Old definitions, shapes from prose and several meanings of x must neither hide an error nor raise one."""
    text = "\n\n".join([
        r"A unit maps an input vector $\mathbf{x}$ to",
        r"$$f(x) = \begin{cases} 1 & w x > b \\ -1 & w x \le b \end{cases}$$",
        *["Some words about cost functions. " * 40] * 3, "Now take a function $f(x)$ of one variable.",
        r"$$f'(x) = \lim_{h \to 0} \frac{f(x+h) - f(x)}{h}$$", r"$$f'(x) = \lim_{x \to a} \frac{f(x) - f(a)}{x - a}$$",
        r"$$E(w) = \frac12 \sum_{j=1}^M e_j^2$$", "with", r"$$e = d - \mathbf{w} \cdot \mathbf{x}$$",
        r"$$\frac{\partial E}{\partial w_k} = -\sum_{j=1}^M {e_j {x_k}_j}$$",
        *[rf"$$x_t = x - {rate} \nabla f$$" for rate in range(2, 14)], "Here $x_t$ and $x$ are vectors.",
        r"$$\frac{\partial E}{\partial w_k} = \sum_{j=1}^M {{e_j x_k}_j}$$",
    ])  # fmt: skip
    decided = [claim.verdict for claim in check_text(text).claims if claim.verdict != "given"]
    assert ["holds" if verdict in HOLDS else verdict for verdict in decided] == ["holds", "wrong", "holds", "wrong"]


def test_a_link_that_fails_for_the_arrays_of_earlier_lines_is_not_confirmed_for_numbers():
    text = r"Let $a, b \in \mathbb{R}^{n \times n}$." + "$$1 + 1 = 2$$ " * 4 + r"$$(a b)^{-1} = a^{-1} b^{-1}$$"
    assert check_text(text).claims[-1].verdict not in HOLDS
