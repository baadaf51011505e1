"""The Numba kernels compute what NumPy does, on every layout of X, without copying it."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, special
from threadpoolctl import threadpool_limits

from derive import DeriveError, Loss
from derive.codegen import vectormath
from derive.codegen.lowering import runtime
from derive.optimize.linear import kernels, linear_problem

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(1103, 7)).astype(np.float32).astype(float) * (RANDOM.random((1103, 7)) < 0.6)
Y, W = (RANDOM.random(1103) < 0.4) * 1.0, RANDOM.normal(size=7)
Z = r"(\mathbf{w} \cdot \mathbf{x}_j + b)"
LOGISTIC = rf"L(\mathbf{{w}}, b) = \sum_{{j=1}}^M (\log(1 + e^{{{Z}}}) - y_j {Z})"


@pytest.fixture
def fused(monkeypatch):
    """Make every problem count as large, and return the numbers of rows that kernels then handle."""
    counts, sweep = [], kernels.sweep

    def counted(*arguments):
        result, count = sweep(*arguments)
        counts.append(count)
        return result, count

    monkeypatch.setattr(linear_problem, "LARGE", 0)
    monkeypatch.setattr(kernels, "sweep", counted)
    return counts


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        *[(name, getattr(np, name)) for name in ("exp", "expm1", "log", "log1p", "tanh")],
        *[(name, getattr(special, name)) for name in ("expit", "log_ndtr")],
        *[(name, getattr(runtime, name)) for name in ("softplus", "logcosh", "mills")],
    ],
)
@np.errstate(all="ignore")
def test_elementary_functions_are_accurate_everywhere(name, reference):
    sizes = np.concatenate([np.logspace(-310, 150, 500), np.linspace(0, 750, 500), np.linspace(0, 3, 500), [np.inf]])
    points = np.concatenate([sizes, -sizes, [np.nan]])
    loop = kernels.compiled(_mapping(vectormath.FUNCTIONS[name]))
    loop(points, results := np.empty_like(points))
    assert_allclose(results, reference(points), rtol=1e-12 if name in ("mills", "log_ndtr") else 4e-15, atol=1e-300)


def _mapping(function):
    def loop(points, results):
        for k in range(len(points)):
            results[k] = function(points[k])

    return loop


@pytest.mark.parametrize(
    "layout",
    [
        np.ascontiguousarray,
        np.asfortranarray,
        np.float32,
        sparse.csr_matrix,
        sparse.coo_array,
        pytest.param(lambda x: np.hstack([x, x])[:, :7], id="some columns"),
    ],
)
def test_kernels_read_each_layout(layout, fused):
    value, (slopes, bias) = Loss(LOGISTIC).compile(x=layout(X), y=Y).value_and_gradient(W, 0.5)
    z = X @ W + 0.5
    errors = special.expit(z) - Y
    assert min(fused) > 1000
    assert_allclose([value, *slopes, bias], [np.sum(np.logaddexp(0, z) - Y * z), *errors @ X, errors.sum()], rtol=1e-12)


@pytest.mark.parametrize("layout", [sparse.csc_array, np.int8, np.bool_, lambda x: x[::-1], lambda x: x.astype(">f8")])
def test_other_layouts_go_through_numpy(layout, fused):
    x = layout(X)
    plain = x.toarray() if sparse.issparse(x) else np.array(x, float)
    given, expected = (Loss(LOGISTIC).compile(x=features, y=Y) for features in (x, plain))
    assert_allclose(given.gradient(W, 0.5)[0], expected.gradient(W, 0.5)[0], rtol=1e-12)
    assert_allclose(given.hessian(W, 0.5), expected.hessian(W, 0.5), atol=1e-10)


@pytest.mark.parametrize(
    "row",
    [
        r"\begin{cases} (y_j - z_j)^2 & |y_j - z_j| \leq 1 \\ 2 |y_j - z_j| - 1 & \text{otherwise} \end{cases}",
        r"\max(0, 1 - y_j z_j) + \sqrt{1 + z_j^2} + \log y_j!",
        r"-y_j \log \Phi(z_j) - (1 - y_j) \log(1 - \Phi(z_j))",
        r"\log \Gamma(1 + z_j^2) + y_j",  # Numba has no digamma function
    ],
)
@pytest.mark.parametrize("scale", [1, 800])
def test_kernels_equal_lambdify(row, scale, request):
    loss = Loss(rf"L(\mathbf{{w}}) = \frac{{1}}{{M}} \sum_{{j=1}}^M ({row}); z_j = \mathbf{{w}} \cdot \mathbf{{x}}_j")
    expected = np.hstack(loss.compile(x=X, y=Y).value_and_gradient(scale * W))
    fused = request.getfixturevalue("fused")
    assert_allclose(np.hstack(loss.compile(x=X, y=Y).value_and_gradient(scale * W)), expected, rtol=1e-11)
    assert bool(fused) == ("Gamma" not in row)


@pytest.fixture(scope="module")
def mapped(tmp_path_factory):
    path, random = tmp_path_factory.mktemp("data") / "x.npy", np.random.default_rng(1)
    np.save(path, random.random((300_000, 32)) - 0.5)
    x = np.load(path, mmap_mode="r")
    return x, (x[:, 0] + random.logistic(size=len(x)) > 0) * 1.0


def test_a_memory_map_streams(mapped):
    x, y = mapped
    with threadpool_limits(2):
        Loss(LOGISTIC).compile(x=x, y=y).fit()
        tracemalloc.start()
        fit = Loss(LOGISTIC).compile(x=x, y=y).fit()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert fit.converged
    assert abs((special.expit(x @ fit.params["w"] + fit.params["b"]) - y) @ x).max() < 1e-3
    assert peak < 0.15 * x.nbytes


def test_results_do_not_depend_on_the_threads(mapped):
    x, y = mapped
    results = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            results.append(Loss(LOGISTIC).compile(x=x, y=y).gradient(np.ones(32), 1)[0])
    assert_array_equal(*results)


def test_nan_in_a_large_matrix_is_found(mapped):
    x = np.array(mapped[0])
    x[123_456, 7] = np.nan
    with pytest.raises(DeriveError, match="row 123456, column 7"):
        Loss(LOGISTIC).compile(x=x, y=mapped[1]).fit()


def test_small_problems_never_import_numba():
    script = (
        "import sys, numpy, derive; x = numpy.random.rand(2000, 20);"
        "derive.Loss('logistic').compile(x=x, y=x[:, 0] > 0.5).fit(); sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
