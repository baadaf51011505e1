"""Losses as authors type them are read as meant, and bad input gets one message that points at the place."""

import numpy as np
import pytest
from numpy import exp, log, tanh
from numpy.linalg import norm
from scipy.special import expit, gammaln, logsumexp, ndtr, softmax

from derive import DeriveError, Loss
from derive.errors import NotationError
from derive.evaluate.evaluator import evaluate
from derive.latex.loss.reading import read_loss
from derive.latex.read import read

normal = np.random.default_rng(0).normal
X, T, y, t = normal(size=(6, 4)), normal(size=(6, 3)), normal(size=6), exp(normal(size=6))
w, c, v = normal(size=4), normal(size=3), normal(size=2)
W, U, V, A = normal(size=(3, 4)), normal(size=(2, 4)), normal(size=(3, 2)), normal(size=(4, 4))
S = A @ A.T + np.eye(4)
signs, bits, labels = np.sign(y), (y > 0) * 1, np.arange(6) % 3
z, one_hot = X @ w, np.eye(3)[labels]

SQUARES = ((y - z) ** 2).sum()
LOGISTIC = np.logaddexp(0, -signs * z).sum()
CROSS_ENTROPY = -(one_hot * log(softmax(X @ W.T, axis=1))).sum()


def value(text, **values):
    loss = Loss(text)
    parameters = [values.pop(parameter.name) for parameter in loss.objective.parameters]
    return loss.compile(**values).value(*parameters)


@pytest.mark.parametrize(
    "text",
    [
        r"E(\mathbf{w}) = \sum_{j=1}^{M} e_j^2; \quad e_j = y_j - \mathbf{w} \cdot \mathbf{x}_j",
        r"J(w) = \sum_{i=1}^m (h_w(x^{(i)}) - y^{(i)})^2 \text{ where } h_w(x) = w^T x",
        r"RSS(w) = \sum_{i=1}^N \Big(y_i - \sum_{j=1}^p x_{ij} w_j\Big)^2",
        r"E(\mathbf{w}) = \sum_{n=1}^N \{ y_n - \mathbf{w}^{\mathrm{T}} \mathbf{x}_n \}^2",
        r"\mathrm{SSE}(\vec{w}) = \sum\limits_{i=1}^{n} (\vec{w} \cdot \vec{x}_i - y_i)^2.",
        r"\mathcal{L}(\boldsymbol w) = \sum_i |y_i - \langle \boldsymbol w, \boldsymbol x_i \rangle|^2",
        r"L(w) = (y - Xw)^T (y - Xw)",
        r"L(w) = (y - Xw)'(y - Xw)",
        r"$$\min_w \sum_i (y_i - X_i w)^2$$",
        r"\hat{w} = \arg\min_{w \in \mathbb{R}^d} \norm{Xw - y}^2",
        r"\underset{w}{\text{minimize}} \quad |Xw - y|^2",
        r"\min_w f(w) = \sum_i r_i^2; r = y - Xw",
        r"\sum_{i=1}^n (y[i] - w^T x[i])^2 \to \min_w",
        r"L(w) = \sum_{(x, y) \in D} (y - w^T x)^2",
        r"L(w) = \sum_{(x_i, y_i) \in D} (y_i - w^T x_i)^2 \quad (\text{least squares})",
        r"L(w; X, y) = \|Xw - y\|^2",
        r"L(w) = ||y - Xw||^2_2",
        r"L(w) = y^\top y - 2 w^\top X^\top y + w^\top X^\top X w",
        r"L(w) = \sum_{i=1}^n (y_i - (Xw)_i)^2",
        "L(w) = ∑_{i=1}^n (y_i − w·x_i)²",
        "L(w) = \\sum_i r_i^2 % residuals\r\nr_i = y_i\u00a0- w^\\top x_i",
        r"\begin{align} L(w) &= \sum_i \ell(y_i, \hat y_i) \\ \ell(a, b) &= (a-b)^2 \\ \hat y_i &= w^T x_i \end{align}",
    ],
)
def test_spellings_of_least_squares(text):
    matrix = "X" if "X" in text else "x"
    assert value(text, w=w, y=y, **{matrix: X}) == pytest.approx(SQUARES)


# fmt: off
AUTHORS = {
    "intercept beside its vector": (
        r"R(\beta_0, \beta) = \sum_{i=1}^N (y_i - \beta_0 - \sum_{j=1}^p x_{ij}\beta_j)^2 + \lambda \sum_j |\beta_j|",
        {"beta_0": 1, "beta": w, "x": X, "y": y, "lambda_": 2}, ((y - 1 - z) ** 2).sum() + 2 * norm(w, 1)),
    "ones": (r"L(w, b) = \|Xw + b\mathbf{1} - y\|^2", {"w": w, "b": 2, "X": X, "y": y}, ((z + 2 - y) ** 2).sum()),
    "weights": (
        r"S(\boldsymbol\beta) = \sum_{i=1}^n w_i (y_i - \mathbf{x}_i^\top \boldsymbol\beta)^2, \quad w_i > 0",
        {"beta": w, "w": t, "x": X, "y": y}, t @ (y - z) ** 2),
    "generalised least squares": (
        r"Q(\beta) = (y - X\beta)' \Omega^{-1} (y - X\beta); \Omega \succ 0",
        {"beta": w, "X": X, "y": y, "Omega": np.diag(t)}, ((y - z) ** 2 / t).sum()),
    "nested functions": (
        r"J(\theta) = -\sum_{i=1}^m \left[ y^{(i)} \log h_\theta(x^{(i)}) + (1-y^{(i)}) \log(1 - h_\theta(x^{(i)}))"
        r"\right]; h_\theta(x) = g(\theta^T x); g(z) = \frac{1}{1+e^{-z}}",
        {"theta": w, "x": X, "y": bits}, LOGISTIC),
    "where and and": (
        r"E(\mathbf{w}) = -\sum_{n=1}^N \{ t_n \ln y_n + (1-t_n)\ln(1-y_n) \} \text{ where } y_n = \sigma(a_n)"
        r"\text{ and } a_n = \mathbf{w}^T \phi_n; \sigma(a) = 1/(1+\exp(-a))",
        {"w": w, "phi": X, "t": bits}, LOGISTIC),
    "entrywise functions": (
        r"J(\theta) = -y^T \log(h) - (1-y)^T\log(1-h); h = g(X\theta); g(z) = \frac{1}{1+e^{-z}}",
        {"theta": w, "X": X, "y": bits}, LOGISTIC),
    "probit": (
        r"L(\beta) = -\sum_{i=1}^n [y_i \ln \Phi(x_i'\beta) + (1-y_i)\ln(1-\Phi(x_i'\beta))]",
        {"beta": w, "x": X, "y": bits}, -log(ndtr(signs * z)).sum()),
    "positive part": (
        r"L(w) = \frac1n\sum_{i=1}^n [1 - y_i w^\top x_i]_+", {"w": w, "x": X, "y": signs},
        np.maximum(0, 1 - signs * z).mean()),
    "offset and factorial": (
        r"\ell(\beta) = \sum_{i=1}^n (\mu_i - y_i \log \mu_i + \log y_i!), \quad \mu_i = t_i \exp(x_i^T \beta)",
        {"beta": w, "x": X, "y": labels, "t": t}, (t * exp(z) - labels * (log(t) + z) + gammaln(labels + 1)).sum()),
    "risk sets": (
        r"\ell(\beta) = \sum_{i=1}^n \delta_i (\log \sum_{j: t_j \ge t_i} \exp(\beta^\top x_j) - \beta^\top x_i)",
        {"beta": w, "x": X, "t": t, "delta": bits}, bits @ ([logsumexp(z[t >= own]) for own in t] - z)),
    "pairs": (
        r"L(\theta) = \sum_{i<j} n_{ij} \log(1 + e^{\theta_j - \theta_i})", {"theta": w, "n": A},
        np.triu(A * np.logaddexp(0, w - w[:, None]), 1).sum()),
    "a label as an index": (
        r"L(W) = -\sum_{i=1}^N \log \frac{\exp(w_{y_i}^\top x_i)}{\sum_{c=1}^C \exp(w_c^\top x_i)}",
        {"W": W, "x": X, "y": labels}, CROSS_ENTROPY),
    "an indicator": (
        r"J(\theta) = -\sum_{i=1}^m \sum_{k=1}^K 1\{y_i = k\} \log \frac{\exp(\theta_k^\top x_i)}"
        r"{\sum_{j=1}^K \exp(\theta_j^\top x_i)}; y_i \in \{1, \dots, K\}",
        {"theta": W, "x": X, "y": labels}, CROSS_ENTROPY),
    "softmax": (
        r"L(W) = -\sum_{i=1}^n \mathbf{y}_i^\top \log \mathrm{softmax}(W \mathbf{x}_i)",
        {"W": W, "x": X, "y": one_hot}, CROSS_ENTROPY),
    "a network in matrices": (
        r"L(U, V) = \|Y - \tanh(X U) V\|_F^2", {"U": U.T, "V": V.T, "X": X, "Y": T},
        ((T - tanh(X @ U.T) @ V.T) ** 2).sum()),
    "a network in indices": (
        r"E(w, v) = \sum_p \sum_k (t_{pk} - \sum_j v_{kj} h_{pj})^2; h_{pj} = \sigma(\sum_i w_{ji} x_{pi});"
        r"\sigma(z) = (1+e^{-z})^{-1}",
        {"w": U, "v": V, "x": X, "t": T}, ((T - expit(X @ U.T) @ V.T) ** 2).sum()),
    "a network with numbered layers": (
        r"L(W^{(1)}, w^{(2)}) = \sum_{i=1}^m (y^{(i)} - w^{(2)} \cdot \mathrm{ReLU}(W^{(1)} x^{(i)}))^2",
        {"W_1": U, "w_2": v, "x": X, "y": y}, ((y - np.maximum(X @ U.T, 0) @ v) ** 2).sum()),
    "rows of the factors": (
        r"L(U, V) = \sum_{i,j} (r_{ij} - u_i^\top v_j)^2 + \|U\|_F^2", {"U": U, "V": W, "r": V.T},
        ((V.T - U @ W.T) ** 2).sum() + (U**2).sum()),
    "a mixture": (
        r"L(\mu) = -\sum_{n=1}^N \ln \sum_{k=1}^K \pi_k \exp(-\|x_n - \mu_k\|^2); x_n \in \mathbb{R}^D",
        {"mu": W, "x": X, "pi": exp(c)}, -logsumexp(c - ((X[:, None] - W) ** 2).sum(axis=2), axis=1).sum()),
    "groups": (r"L(W) = \sum_{j=1}^p \|W_{j,:}\|_2", {"W": W}, norm(W, axis=1).sum()),
    "a determinant between bars": (
        r"L(\mu, \Sigma) = n \log|\Sigma| + \sum_{i=1}^n (x_i-\mu)^\top \Sigma^{-1} (x_i-\mu); \Sigma \succ 0",
        {"mu": w, "Sigma": S, "x": X}, 6 * log(np.linalg.det(S)) + np.trace((X - w) @ np.linalg.solve(S, (X - w).T))),
    "a product": (
        r"L(\theta) = \prod_{i=1}^n \theta^{x_i} (1-\theta)^{1-x_i}; \theta \in (0,1)", {"theta": 0.3, "x": bits},
        np.where(bits, 0.3, 0.7).prod()),
    "a curve": (
        r"E(a, \omega) = \sum_{k=1}^n (y_k - f(t_k))^2 \text{ with } f(t) = a \sin(\omega t)",
        {"a": 2, "omega": 3, "t": t, "y": y}, ((y - 2 * np.sin(3 * t)) ** 2).sum()),
    "an axis from 0": (r"p(\mathbf{w}) = \sum_{j=0}^M w_j x^j", {"w": w, "x": 2}, np.polyval(w[::-1], 2)),
    "neighbours": (r"F(u) = \sum_{i=1}^{n-1} |u_{i+1} - u_i|", {"u": y}, norm(np.diff(y), 1)),
    "a maximum": (r"f(x) = \max_i |a_i^\top x - b_i|", {"x": w, "a": X, "b": y}, norm(z - y, np.inf)),
    "Unicode": ("f(x, λ) = √(1 + x²) + 2×λ⁴ − π x/4", {"x": 4, "lambda_": 2}, 17**0.5 + 32 - np.pi),
    "Euler's number and an error": (r"E(e) = \frac{1}{2} \sum_j e_j^2", {"e": w}, w @ w / 2),
    "a number before a bracket": (r"f(y) = \eta(y - 1); \eta = 2", {"y": 5}, 8),
    "the order of indices": (r"f(a) = \sum_i \sum_j (a_{ij} - a_{ji})^2", {"a": A}, ((A - A.T) ** 2).sum()),
    "entries of a plain letter": ("f(w) = 1e3 w_1^2 + 2.5e-1 w_2", {"w": v}, 1000 * v[0] ** 2 + v[1] / 4),
    "a weighted norm": (r"f(x) = \|x\|_W^2; W \succ 0", {"x": w, "W": S}, w @ S @ w),
    "a mean without limits": (r"L(w) = \frac1N \sum_i (y_i - w)^2", {"w": 1, "y": y}, ((y - 1) ** 2).mean()),
    "two forms": (r"L(w) = \|y - Xw\|^2 = (y - Xw)^T (y - Xw)", {"w": w, "X": X, "y": y}, SQUARES),
    "a variance": (
        r"\ell(\mu, \sigma^2) = n \log\sigma + \frac{1}{2\sigma^2} \sum_{i=1}^n (y_i - \mu)^2",
        {"mu": 1, "sigma_2": 4, "y": y}, 6 * log(2) + ((y - 1) ** 2).sum() / 8),
    "a mask called I": (
        r"L(U, V) = \sum_{i,j} I_{ij} (R_{ij} - U_i^T V_j)^2", {"U": U, "V": W, "R": V.T, "I": V.T > 0},
        ((V.T - U @ W.T) ** 2)[V.T > 0].sum()),
    "observed pairs": (
        r"L(U, V) = \frac{1}{|\Omega|} \sum_{(i,j) \in \Omega} (R_{ij} - U_i^T V_j)^2",
        {"U": U, "V": W, "R": V.T, "Omega": V.T > 0}, ((V.T - U @ W.T) ** 2)[V.T > 0].mean()),
    "two sets": (
        r"L(w) = \sum_{i \in P} \log(1 + e^{-w^T x_i}) + \sum_{i \notin P} \log(1 + e^{w^T x_i})",
        {"w": w, "x": X, "P": bits}, LOGISTIC),
    "clusters": (
        r"L(\mu) = \sum_{k=1}^K \sum_{i \in C_k} \|x_i - \mu_k\|^2", {"mu": W, "x": X, "C": one_hot.T},
        ((X - W[labels]) ** 2).sum()),
    "the points of each cluster": (
        r"L(\mu) = \sum_{k=1}^K \sum_{x \in C_k} \|x - \mu_k\|^2", {"mu": W, "x": X, "C": one_hot.T},
        ((X - W[labels]) ** 2).sum()),
    "a condition alone": (r"L(w) = \sum_{y_i = 1} w^T x_i", {"w": w, "x": X, "y": bits}, bits @ z),
    "a set spelled out": (r"f(w) = \sum_{s \in \{\pm 1\}} e^{s w}", {"w": 2}, 2 * np.cosh(2)),
    "dissimilarities": (
        r"L(x) = \sum_{i<j} (x_i - x_j - \delta_{ij})^2", {"x": w, "delta": A},
        np.triu((w[:, None] - w - A) ** 2, 1).sum()),
    "an inverse between brackets": (
        r"L(x) = (x - a)^T B^{-1} (x - a)", {"x": w, "a": X[0], "B": S}, (w - X[0]) @ np.linalg.solve(S, w - X[0])),
    "an inverse under a norm": (r"L(x) = \|x\|_{B^{-1}}^2", {"x": w, "B": S}, w @ np.linalg.solve(S, w)),
    "a matrix before a bracket": (
        r"L(x) = \|A(x - b)\|_{\ell_1}", {"x": w, "b": X[0], "A": A}, norm(A @ (w - X[0]), 1)),
    "a row of biases": (
        r"L(W, b) = \|XW + b - Y\|_F^2", {"W": W.T, "b": c, "X": X, "Y": T}, ((X @ W.T + c - T) ** 2).sum()),
    "a parameter as the target": (r"L(w, z) = \|Xw - z\|^2", {"w": w, "z": y, "X": X}, SQUARES),
    "a parameter beside data": (r"L(y) = \|y - Xw\|^2", {"y": y, "X": X, "w": w}, SQUARES),
    "outliers": (
        r"L(w, e) = \|y - Xw - e\|^2 + \|e\|_1", {"w": w, "e": t, "X": X, "y": y}, ((y - z - t) ** 2 + t).sum()),
    "a bias in brackets": (
        r"L(w, b) = \|y - (Xw + b)\|^2", {"w": w, "b": 2, "X": X, "y": y}, ((y - z - 2) ** 2).sum()),
    "a size with a label": (r"L(w) = w^T x; x \in \mathbb{R}^{n_x}", {"w": w, "x": X[0]}, z[0]),
    "a parameter called pi": (r"L(\pi) = \log \pi", {"pi": 0.5}, log(0.5)),
    "typed powers and numbers": (r"f(w) = w^(2) + w^-1 + 1\,000 + 0{,}5 + 25\%", {"w": 2}, 1005.25),
    "a short sum": (r"f(x) = \sum_{j=1}^3 x_j", {"x": c}, c.sum()),
}
# fmt: on


@pytest.mark.parametrize(("text", "values", "expected"), AUTHORS.values(), ids=AUTHORS)
def test_a_loss_is_read_as_meant(text, values, expected):
    assert value(text, **values) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "given", "values", "expected"),
    [
        ("f'(x)", "f(x) = x^3", {"x": 2}, 12),
        (r"\frac{dL}{dw}", "L = w^3", {"w": 2}, 12),
        (r"\frac{\partial E}{\partial w_k}", r"E = \sum_{i=1}^N w_i^2", {"w": w, "N": 4, "k": 2}, 2 * w[1]),
        ("X^T X", r"X \in \mathbb{R}^{6 \times 4}", {"X": X}, X.T @ X),
        (r"U^\top H U", r"U \in \mathbb{R}^{4 \times 2}", {"U": U.T, "H": A}, U @ A @ U.T),
    ],
)
def test_derivatives_and_transposes_survive(text, given, values, expected):
    np.testing.assert_allclose(np.array(evaluate(read(text, given).formula, values), dtype=float), expected)


def test_a_deep_network_settles_each_bias():
    layers = range(1, 9)
    units = "; ".join(rf"h^{{({k})}}_i = \tanh(W_{k} h^{{({k - 1})}}_i + b_{k})" for k in layers)
    parameters = ", ".join(f"W_{k}, b_{k}" for k in layers)
    objective = read_loss(rf"L({parameters}) = \sum_i \|y_i - h^{{(8)}}_i\|^2; h^{{(0)}}_i = x_i; {units}")
    assert [len(parameter.shape) for parameter in objective.parameters] == [2, 1] * 8


def test_names_in_python():
    objective = read_loss(r"L(\boldsymbol{\beta}, b_1) = \lambda \sum_j (\hat{y}_j - b_1 - \beta^\top x^{(j)})^2")
    ranks = {symbol.name: len(symbol.shape) for symbol in (*objective.parameters, *objective.data.values())}
    assert ranks == {"beta": 1, "b_1": 0, "lambda_": 0, "y_hat": 1, "x": 2}


def test_a_default_stays_a_symbol():
    text = r"f(x) = \lambda x; \lambda = \frac{1}{2}"
    assert (value(text, x=4), value(text, x=4, lambda_=3)) == (2, 12)


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        ("f(x) = w(x+1", "(", "never closed"),
        ("f(x) = x + 1)", ")", ")"),
        (r"f(x) = x^2 + \foo{x}", r"\foo", "unknown command"),
        ("x^2", "x^2", "name and parameters"),
        (r"L(w) = \sum_j (y_j - w x_k)^2", "k", "loose"),
        (r"L(w) = \log \rho(w)", r"\rho", "not defined"),
        (r"L(w) = \epsilon - \varepsilon w", r"\varepsilon", "rename"),
        (r"L(w) = X w; X \in \mathbb{R}^{m \times n}; w \in \mathbb{R}^n", "X w", "must be a number"),
        (r"L(w) = w^\top v; w \in \mathbb{R}^2; v \in \mathbb{R}^3", r"w^\top v", "3"),
        ("f(x) = a/bx", "a/bx", "may mean"),
        (r"L(w) = \log (1 - w)^2", r"\log (1 - w)^2", "may mean"),
        (r"L(A) = \|A\|_2; A \in \mathbb{R}^{n \times n}", "2", "operator norm"),
        ("L(w) = a; a = w; a = 2w", "a", "twice"),
        ("L(w) = a; a = b + w; b = a", "a", "itself"),
        (r"L(w) = w x; x \in \mathbb{R}^{x_{i+1}}", "{x_{i+1}}", "itself"),
        (r"L(w) = w^T x; x \in \mathbb{R}^n; n = x^T x", "x", "itself"),
        ("L(w) = (w - a)^2 = w^2 - a^2", "(w - a)^2", "does not equal"),
        ("L(w) = w^2 = 0", "0", "none of the parameters"),
        (r"L(W) = \|W\|_{2,1}", "2,1", "not supported"),
        (r"L(w) = \sum_{i=1}^n (y^i - w x^i)^2", "y^i", "if this is an index"),
        (r"L(w) = \sum_i (y_i - w^T x_i)^2 + \sum_{j \in S} |w_j|", "S", "subset"),
        ("f(t) = a[t - 1]^2", "t", "loose"),
        (r"L(a) = \frac{da}{db}", "b", "depends"),
        ("L(w) = w^2; w + 1", "w + 1", "states nothing"),
    ],
)
def test_bad_input_is_pointed_at(text, place, cause):
    with pytest.raises(NotationError) as caught:
        read_loss(text)
    start, end = caught.value.span
    heading, line, carets = str(caught.value).split("\n")
    assert text[start:end] == place
    assert heading.startswith(f"line 1, column {start + 1}: ") and cause in caught.value.reason
    assert line[carets.index("^") : len(carets)] == place


def test_a_later_line_is_counted():
    with pytest.raises(NotationError, match="line 2, column 7"):
        read_loss("L(w) = e^2\ne = w \\foo")


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "no formula"), ("adalin", "Did you mean adaline"), ("f(x) = " + "(" * 500 + "x" + ")" * 500, "deep")],
    ids=["empty", "near miss", "nested"],
)
def test_what_is_no_loss(text, cause):
    with pytest.raises(DeriveError, match=cause):
        read_loss(text)


@pytest.mark.parametrize(
    "text",
    [
        r"L(W, b) = \sum_j (y_j - x_j^T W - b)^2",
        r"L(W, b) = \sum_j \log(1 + e^{-y_j (x_j^T W + b)})",
        r"L(w, b) = \sum_j \|w^T x_j + b - y_j\|^2",
    ],
)
def test_one_score_a_row_has_a_vector_of_weights_and_one_bias(text):
    objective = read_loss(text)
    assert [len(each.shape) for each in (*objective.parameters, objective.data["y"])] == [1, 0, 1]


def test_readings_of_equal_cost_do_not_stop_the_search():
    objective = read_loss(r"L(w) = \sum_j |y_j - w \cdot x_j|; w \geq 0")
    assert objective.data.keys() == {"x", "y"}
    with pytest.raises(DeriveError):
        read_loss(r"L(w) = p((y_{y_i}_{f'}, d(0.5)) | y); y > 0")


def _nested(template, levels, inner="w"):
    return _nested(template, levels - 1, template.replace("@", inner)) if levels else inner


def _defined_in_turn(template, levels, count):
    """The loss v0, where each of v0, v1, ... is the next one inside so many copies of the template."""
    names = [rf"\mathrm{{v{k}}}" for k in range(count)]
    bodies = [_nested(template, levels, inner) for inner in (*names[1:], "w")]
    return "; ".join([names[0], *map(" = ".join, zip(names, bodies, strict=True))])


TOO_DEEP = {
    "operators": _nested(r"\log " * 90 + "(@)", 20),
    "derivatives": _nested(r"\nabla_w " * 90 + "(@)", 20),
    "quotients": _nested("(@)" + "/2" * 45, 25),
    "primes": "(w^2)" + "'" * 2000,
    "arguments": r"2 \max(w" + ", 1" * 2000 + ") w",
    "conditions": "[w > 0" + r" \land w > 1" * 1500 + "]",
    "definitions": _defined_in_turn(r"\sin 2 \frac{@}{2}", 13, 20),
    "bounds": _defined_in_turn(r"\sum_{i=1}^{@} w", 13, 20),
}


@pytest.mark.parametrize("name", TOO_DEEP)
def test_deep_nesting_meets_a_stated_limit(name):
    with pytest.raises(NotationError, match=r"than the limit of 1[05]0"):
        read_loss(f"L(w) = {TOO_DEEP[name]}")


@pytest.mark.parametrize("body", [_nested("(1 - w @)^2", 28), _defined_in_turn(r"\log(1 + 2 @^2)", 1, 24)])
def test_nesting_within_the_limits_is_read(body):
    assert [each.name for each in read_loss(f"L(w) = {body}").parameters] == ["w"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("w f; f(f) = 1", "lead back to it"),
        ("w f; f(g) = 1; g(f) = 2", "lead back to it"),
        (r"w^2 \sum_{j=1}^{\sum_i x_i} x_j", "depends on the length"),
        (r"w \sum_{j=1}^{\sum_i y_i} x_j + \sum_{j=1}^{\sum_i x_i} y_j", "depends on the length"),
    ],
)
def test_a_cycle_is_named(body, cause):
    with pytest.raises(NotationError, match=cause):
        read_loss(f"L(w) = {body}")
