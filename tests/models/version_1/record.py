"""Record the fixtures of `test_migration.py`: models as derive 0.2.0 saved them, with what it predicted.

Add a case, and run this file with a checkout of 0.2.0 as PYTHONPATH. It writes the fixtures that are missing.
"""

import json
from pathlib import Path

import numpy as np

from derive import Model

random = np.random.default_rng(0)
X, noise, g = random.normal(size=(60, 2)), random.normal(size=60), np.arange(60) % 3
y = X @ [1, -2] + g + noise
classes = np.digitize(y, [0, 2])
SQUARES = r"L(w, a) = \sum_j (y_j - \hat{y}_j)^2; \hat{y}_j = w^\top x_j + "
CURVE = r"L(a) = \sum_j (y_j - \hat{y}_j)^2; \hat{y}_j = "
MULTINOMIAL = r"L(W) = -\sum_j \sum_{k=1}^K \mathbf{1}[y_j = k] \log "
MULTINOMIAL += r"\frac{e^{w_k^\top x_j}}{\sum_{l=1}^K e^{w_l^\top x_j}}"
SCALED = r"L(w, s) = \sum_j (%s); z_j = w^\top x_j; s > 0"
ONE_TO_K = r"; g_j \in \{1, \dots, K\}"

# The loss, the features, the target and the options of `Model.train`.
CASES = {
    "ridge": ("ridge", X, y, {"constants": {"lambda_": 0.5}}),
    "poisson": ("poisson", X, classes, {}),
    "one-vs-rest": ("logistic", X, classes, {}),
    "softmax": ("softmax", X, np.array(["é", "b", "c"])[classes], {}),
    "network": ("mlp", X, np.tanh(X), {"constants": {"H": 2}, "epochs": 20}),
    "maximised-curve": (
        r"L(a, b) = -\sum_j (y_j - \hat{y}_j)^2; \hat{y}_j = a e^{b x_j}",
        X[:, 0], np.exp(X[:, 0]), {"maximize": True}),
    "index-from-zero": (SQUARES + "a_{g_j}", X, y, {"bind": {"g": g}}),
    "index-with-an-empty-first-class": (SQUARES + "a_{g_j}" + ONE_TO_K, X, y, {"bind": {"g": g + 1}}),
    "indicator-declared": (SQUARES + r"\sum_{k=1}^K \mathbf{1}[g_j = k] a_k" + ONE_TO_K, X, y, {"bind": {"g": g}}),
    "indicator-from-one": (
        SQUARES + r"\sum_{k=1}^K \mathbf{1}[g_j = k] a_k", X, y, {"bind": {"g": g + 1}, "constants": {"K": 3}}),
    "indicator-with-a-baseline": (
        SQUARES + r"\sum_{k=1}^K \mathbf{1}[g_j = k] a_k", X, y, {"bind": {"g": g}, "constants": {"K": 2}}),
    "ordered-comparison": (
        SQUARES + r"\sum_{k=1}^K \mathbf{1}[g_j \geq k] a_k" + ONE_TO_K,
        X, y, {"bind": {"g": g + 1}, "constants": {"K": 3}}),
    "target-compared": (MULTINOMIAL + r"; y_j \in \{1, \dots, K\}", X, classes + 1, {}),
    "target-listed": (MULTINOMIAL + r"; y_j \in \{1, 2, 3\}", X, classes + 1, {"constants": {"K": 3}}),
    "index-with-listed-values": (SQUARES + r"a_{g_j}; g_j \in \{1, 2, 3\}", X, y, {"bind": {"g": g % 2 + 1}}),
    "unused-statements": (
        SQUARES + r"a; w_2 = 0; c = 2a; f(z) = z^2; \lambda > 0; x_{j+1} = 2; j = 2, \dots, M \text{ positive}",
        X, y, {}),
    "defined-square": (
        SQUARES + r"a + \sigma; \sigma^2 = 4", X, y, {"constants": {"sigma": -2}}),
    "implicit-definition": (CURVE + "a c e^{x_j}; 2c = a + 1", X[:, 0], y, {"constants": {"c": 3}}),
    "default-of-an-entry": (SQUARES + "a w_1; w_1 = 2", X, y, {}),
    "bound-on-a-list": (r"\min_{w, \xi \geq 0} " + SQUARES[10:] + r"\xi", X, y, {}),
    "bound-on-a-subscripted-name": (
        r"L(a, b_t) = \sum_j (y_j - \hat{y}_j)^2; \hat{y}_j = a + b_t x_j; b_t \geq 0", X[:, 1], y, {}),
    "bound-with-a-range": (SQUARES + r"a; w_i \geq 0, i = 1, \dots, 1", X, y, {}),
    "constant-for-each-row": (SQUARES + "a c_j; c_j = 1", X, y, {"bind": {"c": noise}}),
    "star": (SQUARES + r"\mathbf{a}^\top (\mathbf{x}_j \ast \mathbf{x}_j)", X, y, {}),
    "pi-beside-weights": (
        r"L(\pi) = \sum_j (y_j - \hat{y}_j)^2 + \sum_k \pi_k^2; \hat{y}_j = x_j^\top (2\pi)", X, y, {}),
    "pi-as-a-parameter": (r"L(\pi) = \sum_j (y_j - \hat{y}_j)^2; \hat{y}_j = 2\pi x_j", X[:, 0], y, {}),
    "pi-as-the-number": (SQUARES + r"\sin(2\pi a) + \pi; \pi > 0", X, y, {}),
    "e-as-a-parameter": (r"L(e) = \sum_j (y_j - \hat{y}_j)^2; \hat{y}_j = e^{x_j}; e > 0", X[:, 0], y, {}),
    "mixed-number": (SQUARES + r"3\frac{1}{2} a", X, y, {}),
    "exp-of-a-square-matrix": (
        CURVE + r"a x_j^\top \exp(S) x_j; S \in \mathbb{R}^{2 \times 2}", X, y, {"constants": {"S": X[:2]}}),
    "primed-label": (CURVE + "a x_j + c_{k'}", X[:, 0], y, {"constants": {"c_1_k": 3}}),
    "primed-pair": (
        SQUARES + r"a + \sum_{k=1}^2 \sum_{k'=1}^2 c_{kk'} w_k w_{k'}", X, y, {"constants": {"c": [0.1, 0, 0, 0.2]}}),
    "event-with-another-relation": (
        CURVE + r"P(u \geq a | x_j); P(u > a | x) = a x", X[:, 0], y, {}),
    "product-without-an-intercept": (
        r"L(w) = \prod_j e^{-(y_j - \hat{y}_j)^2 / 200}; \hat{y}_j = w^\top x_j", X, y, {"maximize": True}),
    "asymmetric-laplace": (SCALED % r"\log s + \max(0.9 (y_j - z_j), -0.1 (y_j - z_j)) / s", X, y, {}),
    "gumbel": (SCALED % r"\log s + y_j / s - z_j / s + e^{z_j / s - y_j / s}", X, y, {}),
    "right-censored-gaussian": (
        SCALED % r"d_j (\log s + \frac{(y_j - z_j)^2}{2 s^2}) - (1 - d_j) \log \Phi(\frac{z_j - y_j}{s})",
        X, np.minimum(y, 3), {"bind": {"d": 1.0 * (y < 3)}}),
    "tobit": (
        SCALED % (r"\mathbf{1}[y_j < 3] (\log s + \frac{(y_j - z_j)^2}{2 s^2})"
                  r" - \mathbf{1}[y_j \geq 3] \log \Phi(\frac{z_j - 3}{s})"),
        X, np.minimum(y, 3), {}),
    "truncated-gaussian": (
        SCALED % r"\log s + \frac{(y_j - z_j)^2}{2 s^2} + \log \Phi(z_j / s)", X[y > 0], y[y > 0], {}),
    "transposed-ones": (CURVE + r"a \mathbf{1}^T e^{x_j}", X[:, 0], y, {"constants": {"T": 3}}),
}  # fmt: skip


def record(path, loss, x, target, options):
    model = Model.train(loss, x, target, **options)
    model.save(path)
    saved = json.loads(path.read_text(encoding="utf-8"))
    assert saved["version"] == 1
    rows = {**({} if x is None else {model.features: x}), **options.get("bind", {})}
    inputs = {name: rows[name][:6].tolist() for name in model.needs}
    methods = ["predict", *["decision_function"] * bool(model.labels), *["predict_proba"] * model.has_probabilities]
    outputs = {method: getattr(model, method)(**inputs).tolist() for method in methods}
    path.write_text(json.dumps({"model": saved, "inputs": inputs, "outputs": outputs}) + "\n", encoding="utf-8")


if __name__ == "__main__":
    for name, case in CASES.items():
        if not (path := Path(__file__).with_name(f"{name}.json")).exists():
            record(path, *case)
