import io
import pickle

import numpy as np
import pytest

from derive import DeriveError, Loss
from derive.optimize import fit as fit_module

random = np.random.default_rng(0)
X, Y = random.normal(size=(6, 2)), random.normal(size=(6, 3))


def differences(function, theta):
    return np.array([(function(theta + step) - function(theta - step)) / 2e-6 for step in 1e-6 * np.eye(theta.size)])


def test_several_parameters_come_in_the_order_of_the_left_side():
    trainer, theta = Loss("mlp").compile(x=X, y=Y), random.normal(size=27)

    def split(theta):
        return theta[:8].reshape(4, 2), theta[8:12], theta[12:24].reshape(3, 4), theta[24:]

    def by_hand(theta):
        first, bias, second, offset = split(theta)
        return ((np.tanh(X @ first.T + bias) @ second.T + offset - Y) ** 2).sum() / 2

    def flat_gradient(theta):
        return np.concatenate(trainer.gradient(*split(theta)), axis=None)

    assert trainer.value(*split(theta)) == pytest.approx(by_hand(theta))
    assert [part.shape for part in trainer.gradient(*split(theta))] == [(4, 2), (4,), (3, 4), (3,)]
    np.testing.assert_allclose(flat_gradient(theta), differences(by_hand, theta), atol=1e-6)
    np.testing.assert_allclose(trainer.hessian(*split(theta)), differences(flat_gradient, theta), atol=1e-6)


def test_formulas_that_other_tools_fail_to_compile():
    assert Loss(r"f(w) = \sum_i ((w_i - 1)^2 + e^{w_i - 1})").compile().value([1, 1]) == 2
    assert Loss("f(x, y) = x^3 + y^2").compile().hessian(2, 5).tolist() == [[12, 0], [0, 2]]
    is_small = np.abs(Y[:, 0]) <= 1
    huber = Loss("huber").compile(x=X, y=Y[:, 0])
    np.testing.assert_allclose(huber.hessian([0, 0]), X[is_small].T @ X[is_small])


def test_conventions_at_kinks():
    trainer = Loss(r"f(a, b, w) = |a| + \max(0, b) + \|w\|_2; w \in \mathbb{R}^2").compile()
    assert np.concatenate(trainer.gradient(0, 0, [0, 0]), axis=None).tolist() == [0, 0, 0, 0]


def test_maximize_reports_the_function_as_written():
    fit = Loss("f(x) = 5 - (x - 2)^2").compile().fit(maximize=True)
    assert (fit.params["x"], fit.value, fit.history[0].value, fit.converged) == (pytest.approx(2), 5, 1, True)


def test_a_definition_is_evaluated_on_new_data():
    trainer, w = Loss("poisson").compile(x=X, y=np.arange(6)), np.array([0.5, -1])
    np.testing.assert_allclose(trainer.evaluate("y_hat", {"w": w}), np.exp(X @ w))
    np.testing.assert_allclose(trainer.evaluate("y_hat", {"w": w}, x=X[:2]), np.exp(X[:2] @ w))
    with pytest.raises(DeriveError, match="does not define q"):
        trainer.evaluate("q", {"w": w})


def test_a_trainer_and_a_fit_can_be_pickled():
    trainer = Loss(r"f(x) = \cosh(x - c)").compile(c=2)
    fit = trainer.fit()
    copy, again = pickle.loads(pickle.dumps((trainer, fit)))
    assert copy.value(2) == again.value == 1


def test_a_fit_displays_itself():
    fit = Loss("f(x) = (x + 1)^2; x < -2").compile().fit()
    assert str(fit).splitlines()[1:] == ["loss = 1", "x = -2."]
    assert "x &lt; −2" in fit._repr_html_()


def test_progress_is_shown_only_on_a_terminal(monkeypatch, capsys):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    trainer = Loss("f(x) = x^4").compile()
    monkeypatch.setattr(fit_module, "PATIENCE", 0)
    trainer.fit("gd", rate=0.1, epochs=3, start=1)
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr("sys.stderr", terminal := Terminal())
    trainer.fit("gd", rate=0.1, epochs=3, start=1)
    assert "fitting" in terminal.getvalue()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"solver": "adam"}, "no solver 'adam'"),
        ({"rate": 0.1}, "rate applies only to"),
        ({"solver": "gd", "rate": -1}, "rate must be a positive number"),
        ({"solver": "gd", "epochs": 2.5}, "epochs must be a whole number"),
        ({"start": {"xx": 1}}, "did you mean x"),
        ({"start": {"x": np.nan}}, "start of x has NaN"),
        ({"start": {"x": [1, 2]}}, "x should be a number"),
        ({"start": {"x": -1}}, "not finite at the given start"),
        ({"solver": "sgd"}, "sum over the rows"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(DeriveError, match=message):
        Loss(r"f(x) = x - \log x").compile().fit(**options)


def test_the_wrong_number_of_arguments():
    with pytest.raises(DeriveError, match="one value for each of x, y"):
        Loss("f(x, y) = x y").compile().value(1)


@pytest.mark.parametrize("hinge", [r"\max(z_j, 0)", r"\max(0, z_j)", r"\mathrm{ReLU}(z_j)"])
def test_kinks_that_cancel_leave_the_derivatives_right_at_zero(hinge):
    x, y = np.array([[1.0, 2], [3, -1], [0, 1]]), np.array([1.0, 0, 1])
    text = rf"L(w) = \sum_j ({hinge} - z_j y_j + \log(1 + e^{{-|z_j|}})); z_j = w^T x_j"
    trainer = Loss(text).compile(x=x, y=y)
    assert trainer.gradient([0, 0]) == pytest.approx(x.T @ (0.5 - y))
    assert trainer.hessian([0, 0]) == pytest.approx(x.T @ x / 4)
    assert trainer.value([-400, 0]) == pytest.approx(400 + np.log(2))


def test_thresholds_start_in_order():
    loss = Loss(r"L(a, b) = -\log \Phi(a) - 2 \log(\Phi(b) - \Phi(a)) - \log(1 - \Phi(b))")
    fit = loss.compile().fit()
    assert [fit.params["a"], fit.params["b"]] == pytest.approx([-0.67448975, 0.67448975])
