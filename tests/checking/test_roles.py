"""Each kind of = that is not an identity raises no alarm."""

import pytest

from derive import check_text

HOLDS = ("proved", "tested")


def verdicts(text):
    return ["holds" if claim.verdict in HOLDS else claim.verdict for claim in check_text(text).claims if claim.display]


KINDS = {
    "unmarked definition": (r"$$r = y - Xw$$", ["given"]),
    "definition on the right": (r"$$X^T X = G$$ $$G^T = G$$", ["given", "holds"]),
    "definition, then identities": (r"$$L = (a-b)^2 = a^2 - 2ab + b^2$$", ["given", "holds"]),
    "redefinition": (r"$$f(x) = x^2$$ $$f(x) = e^x$$ $$f'(x) = e^x$$", ["given", "given", "holds"]),
    "rescaled loss": (r"$$E = \sum_{j=1}^M (y_j - w x_j)^2$$ $$E"
     r" = \frac{1}{M} \sum_{j=1}^M (w x_j - y_j)^2$$", ["given"] * 2),
    "symbol with two roles": (
        r"$$\sigma(z) = \frac{1}{1+e^{-z}}$$ $$\frac{d}{d\mu} \frac{(x-\mu)^2}{2\sigma^2} = \frac{\mu-x}{\sigma^2}$$",
        ["given", "holds"],
    ),
    "stationarity": (r"$$L(w) = \|Xw - y\|^2$$ $$\nabla L = 2X^T(Xw - y) = 0$$", ["given", "holds", "given"]),
    "rearranged equation": (r"$$A\mathbf{w} - \mathbf{b} = 0$$ $$A\mathbf{w} = \mathbf{b}$$", ["given", "holds"]),
    "solution": (r"$$A\mathbf{w} - \mathbf{b} = 0$$ $$\mathbf{w} = A^{-1} \mathbf{b}$$", ["given", "holds"]),
    "system": (r"$$\begin{aligned} x + y &= 3 \\ x - y &= 3 \end{aligned}$$", ["given", "given"]),
    "constraint": (r"$$\sum_i p_i = 1$$ $$\sum_i p_i (1 - p_i) = 1 - \sum_i p_i^2$$", ["given", "holds"]),
    "orthogonality": (r"$$Q^T Q = I$$ $$\|Q\mathbf{x}\|^2 = \mathbf{x}^T \mathbf{x}$$", ["given", "holds"]),
    "eigenvalue relation": (r"$$A\mathbf{v} = \lambda \mathbf{v}$$ $$A^2\mathbf{v}"
     r" = \lambda^2 \mathbf{v}$$", ["given", "holds"]),
    "conditional identity": (r"$$\nabla (x^T S x) = 2Sx$$", ["unchecked"]),
    "conditional identity, stated": (r"For a symmetric matrix $S$, $$\nabla (x^T S x) = 2Sx$$", ["holds"]),
    "assignment": (r"$$w = w - \eta g$$", ["given"]),
    "recurrence": (r"$$m_t = \beta m_{t-1} + g_t$$", ["given"]),
    "truncated expansion": (r"To first order, $$f(x+h) = f(x) + h f'(x)$$", ["given"]),
    "remainder": (r"$$e^h = 1 + h + O(h^2)$$", ["given"]),
    "up to a constant": (r"$$\log p = -z^2/2 + \text{const}$$", ["given"]),
    "same optimiser": (r"$$\arg\max_w e^{-L} = \arg\min_w L$$ $$\min_w 2 w^2 = \min_w w^2$$", ["given", "given"]),
    "rounded number": (r"$$\ln 2 = 0.693$$", ["holds"]),
    "worked instance": (r"$$f(x) = x^2$$ Take $x = 3$, so $$f'(x) = 6$$", ["given", "holds"]),
    "event": (r"$$P(Y = 1) = \frac{1}{2}$$", ["given"]),
    "range": (r"$$i = 1, \dots, n$$", ["given"]),
    "evaluation point": (r"$$\left. \frac{d}{dt} e^{2t} \right\vert_{t=0} = 2$$", ["holds"]),
    "case guard": (r"$$\delta_{ij} = 1 \text{ if } i = j$$", ["given", "given"]),
    "statistical model": (r"$$y = w^T x + \epsilon$$", ["given"]),
    "numerator layout": (r"With $A \in \mathbb{R}^{m \times n}$, $$\partial (Ax) / \partial x = A$$", ["holds"]),
    "denominator layout": (r"With $A \in \mathbb{R}^{m \times n}$, $$\partial (Ax) / \partial x = A^T$$", ["holds"]),
    "implicit summation": (r"$$(Ax)_i = A_{ij} x_j$$", ["holds"]),
    "broadcasting": (
        r"Let $X \in \mathbb{R}^{n \times d}$, $W \in \mathbb{R}^{d \times h}$, $b \in \mathbb{R}^h$. $$H = XW + b$$",
        ["given"],
    ),
    "overloaded norm": (r"$$\Vert M \Vert_2^2 = \sum_{ij} M_{ij}^2$$", ["unchecked"]),
    "differentials": (r"$$d(x^T x) = 2 x^T dx$$", ["holds"]),
    "mean value point": (r"$$f(b) - f(a) = f'(\xi)(b-a)$$", ["given"]),
    "deliberately false": (r"It is tempting to write $$(AB)^T = A^T B^T$$", ["given"]),
    "approximation": (r"$$\sin x \approx x, \quad p \propto e^{-E}, \quad w \leftarrow w - g$$", ["given"] * 3),
    "function named in prose": (r"$$g'(z) = g(z)(1 - g(z))$$", ["given"]),
    "some other sigma": (r"For an activation function $\sigma$, $$\sigma'(z) = \sigma(z)$$", ["given"]),
    "sigmoid named in prose": (r"$$\sigma'(z) = \sigma(z)(1 - \sigma(z))$$ where $\sigma$ is the sigmoid.", ["holds"]),
    "known mean": (r"For a random variable $X$, $$\mathbb{E}[X] = 0$$ $$\mathrm{Var}(X)"
     r" = \mathbb{E}[X^2]$$", ["given", "holds"]),
    "imaginary unit": (r"$$(1+i)^2 = 1 + 2i + i^2 = 2i$$", ["holds", "unchecked"]),
    "unstated total": (r"$$t = m - \frac{n_1 m}{n} + a = \frac{n_2 m}{n} + a n_1 / n + a n_2 / n$$",
     ["given", "unchecked"]),
    "another case": (r"Show that $B(x) = 0$ for large $x$. Show that $B(x) > 0$ near the origin.", []),
    "full stop as product": (r"$$\frac{d}{dt} t^3 = 3 . t^2 = 3 t.t.$$", ["holds", "holds"]),
    "abbreviation": (r"$$\frac{d}{dt} t^2 = 2t, i.e. \frac{\d}{\d t} t^2 - 2t = 0$$", ["holds", "holds"]),
    "stray comma": (r"$$(t+1)^2 \,, & = t^2 + \text{2} t + 1 \footnotesize$$", ["holds"]),
    "tied parameters": (r"$$u = x^2$$ $$f(x, u) = x u$$ $$\frac{\partial f}{\partial x} = u$$",
     ["given", "given", "unchecked"]),
    "chain rule of another example": (r"$$u = x^2$$ $$y = x + x^3$$ $$\frac{dy}{dx} = \frac{dy}{du} \frac{du}{dx}$$",
     ["given", "given", "unchecked"]),
    "contradiction": (r"$$0 = 1$$", ["given"]),
    "bare expression": (r"$$x^2 + 1$$", []),
}  # fmt: skip


@pytest.mark.parametrize(("text", "expected"), KINDS.values(), ids=KINDS)
def test_kind(text, expected):
    assert verdicts(text) == expected
