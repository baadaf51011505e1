"""A kink outside the data makes a plateau. A symmetry that leaves the kinks in place does not."""

import numpy as np
import pytest

from derive import Loss

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    "bend",
    [
        r"\max(0, x_i - d))^2",
        r"|x_i - d|)^2",
        r"h(x_i - d))^2; h(t) = \begin{cases} t & t > 0 \\ 0 & \text{otherwise} \end{cases}",
    ],
)
def test_a_broken_stick_has_converged_only_with_its_knot_among_the_data(bend):
    loss, random = Loss(rf"L(a, b, c, d) = \sum_i (y_i - a - b x_i - c {bend}"), np.random.default_rng(0)
    for origin in (0, 2000):
        x = origin + np.arange(1.0, 21)
        trainer = loss.compile(x=x, y=2 * np.maximum(0, x - origin - 12.5) + 0.1 * random.normal(size=20))
        for knot in (-4, 12.4, 30):
            fit = trainer.fit(start=(0, 0, 1, origin + knot))
            assert fit.converged == (x[0] < fit.params["d"] < x[-1]), (origin, knot, fit.params, fit.message)


@pytest.mark.parametrize(
    "text",
    [
        r"L(a, b, c) = \sum_i (y_i - c \max(0, a x_i + b))^2",
        r"L(a, b, c) = \sum_i (y_i - \max(0, a c x_i + b))^2",
    ],
)
def test_a_symmetry_that_leaves_an_outlying_kink_in_place_is_no_plateau(text):
    x = np.arange(1.0, 21)
    y = 3 + 2 * x + np.random.default_rng(0).normal(size=20)
    fit = Loss(text).compile(x=x, y=y).fit(start=(1, 1, 1))
    assert (fit.converged, "c" in fit.unidentified) == (True, True)
    assert fit.value == pytest.approx(np.polyfit(x, y, 1, full=True)[1][0])


def test_a_knot_that_stays_at_its_start_of_zero_is_on_a_plateau():
    loss, x = Loss(r"L(a, b, c, d) = \sum_i (y_i - a - b \min(x_i, d) - c x_i)^2"), np.arange(1.0, 21)
    for noise in np.random.default_rng(0).normal(size=(4, 20)):
        fit = loss.compile(x=x, y=2 * np.maximum(0, x - 12.5) + 0.1 * noise).fit()
        assert fit.converged == (1 < fit.params["d"] < 20), fit.params
