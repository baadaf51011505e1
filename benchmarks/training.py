"""Training speed and memory beside other libraries, through the public API.

    python benchmarks/training.py [GROUP or WORD ...]

Groups: gradient, optimum, others, epochs, startup, memory. Other words keep only the rows whose name holds them.
Needs the test extra, JAX and glum. Times are the best of several warm runs; "first" adds deriving and compiling.
A peer is timed at the loosest tolerance at which it reaches the optimum, and the fastest peer counts.
"""

import subprocess
import sys
import time
import tracemalloc
import warnings
from functools import partial
from statistics import geometric_mean

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn import linear_model as sk

from derive import Loss

CLOSE = 1e-8  # two losses this close, relative, are the same optimum
TOLERANCES = (1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-8, 1e-10)
SCORE = r"\mathbf{w} \cdot \mathbf{x}_j"
STUDENT = rf"L(\mathbf{{w}}) = \sum_{{j=1}}^M \log(1 + (y_j - {SCORE})^2 / 4)"
SQUARED = rf"L(\mathbf{{w}}) = \frac{{1}}{{2}} \sum_{{j=1}}^M (y_j - {SCORE})^2"
RIDGE_LOGISTIC = rf"L(\mathbf{{w}}) = \sum_{{j=1}}^M (\log(1 + e^{{{SCORE}}}) - y_j {SCORE}) + \|\mathbf{{w}}\|^2 / 2"
RIDGE_SOFTMAX = (
    r"L(W) = \sum_{j=1}^M (\log \sum_{k=1}^K e^{z_{jk}} - z_{j, y_j}) + \|W\|_F^2 / 2;"
    r"z_{jk} = \sum_{i=1}^N W_{ki} x_{ji}; y_j \in \{1, \dots, K\}"
)
TEXTS = {"squared": SQUARED, "student-t": STUDENT, "ridge logistic": RIDGE_LOGISTIC, "ridge softmax": RIDGE_SOFTMAX}


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def best(work, seconds=0.5):
    """The best time of at least two runs, after the threads of whatever ran before have gone to sleep."""
    time.sleep(0.15)
    times = []
    while len(times) < 2 or sum(times) < seconds:
        times.append(timed(work)[0])
    return min(times)


def report(name, first, ours, peer, theirs):
    times = f"first {first * 1e3:6.0f} ms  derive {ours * 1e3:8.2f} ms  peer {theirs * 1e3:8.2f} ms"
    print(f"  {name:<42}{times}  {theirs / ours:6.1f}×  {peer}", flush=True)
    return theirs / ours


def features(rows, columns, kind="plain"):
    """Correlated columns, of which the first is constant, and scores of moderate size."""
    random = np.random.default_rng(0)
    x = random.standard_t(3, (rows, columns)) if kind == "heavy tails" else random.normal(size=(rows, columns))
    x += random.normal(size=(rows, 1)) * (1 if rows > columns else 0.2)
    x[:, 0] = 1
    if kind == "rare indicators":
        x[:, -10:] = random.random((rows, 10)) < np.logspace(-4, -2, 10)
    weights = random.normal(size=columns)
    z = np.clip(x @ (weights - weights.mean()) / np.sqrt(columns), -5, 5)
    return x, z


def target(name, z):
    random = np.random.default_rng(1)
    if "logistic" in name:
        return (random.random(len(z)) < expit(z)) * 1.0
    if "softmax" in name:
        return np.digitize(z + random.logistic(size=len(z)) / 2, np.linspace(-2, 2, 9) if len(z) > 200 else [-0.5, 0.5])
    if name in ("poisson", "gamma"):
        return random.poisson(np.exp(z)) * 1.0 if name == "poisson" else random.gamma(2, np.exp(z) / 2)
    return z + random.normal(size=len(z))


def row_losses(xp, z, y, name):
    """The loss of each row and its slope, as a careful person writes them in NumPy or JAX."""
    if name == "logistic":
        small = xp.exp(-abs(z))
        return xp.maximum(z, 0) + xp.log1p(small) - y * z, xp.where(z > 0, 1, small) / (1 + small) - y
    if name == "poisson":
        mean = xp.exp(z)
        return mean - y * z, mean - y
    r = z - y
    if name == "student-t":
        spread = 1 + r * r / 4
        return xp.log(spread), r / (2 * spread)
    if name == "huber":
        slope = xp.clip(r, -1, 1)
        return slope * (r - slope / 2), slope
    return r @ r / 2, r


def by_hand(xp, name, x, y, w):
    values, slopes = row_losses(xp, x @ w, y, name)
    return values.sum(), slopes @ x


def gradient(wanted):
    """Value and gradient. Target: geometric mean 2.5×, none under 1.5×."""
    import jax

    jax.config.update("jax_enable_x64", True)
    for shape in ((10**6, 8), (10**6, 64), (50_000, 1000)):
        names = ("squared", "logistic", "poisson", "huber", "student-t")
        if not (names := [name for name in names if wanted(f"{name} {shape[0]}×{shape[1]}")]):
            continue
        x, z = features(*shape)
        w, on_device = np.random.default_rng(2).normal(size=shape[1]) / shape[1], jax.device_put(x)
        for name in names:
            y = target(name, z)
            ours = partial(Loss(TEXTS.get(name, name)).compile(x=x, y=y).value_and_gradient, w)
            first, result = timed(ours)
            np.testing.assert_allclose(np.hstack(result), np.hstack(by_hand(np, name, x, y, w)), rtol=1e-8)
            jitted = partial(jax.jit(partial(by_hand, jax.numpy, name)), on_device, *jax.device_put((y, w)))
            peers = {"NumPy": partial(by_hand, np, name, x, y, w), "JAX": lambda f=jitted: jax.block_until_ready(f())}
            theirs, peer = min((best(work, 0.2), peer) for peer, work in peers.items())
            yield report(f"{name} {shape[0]}×{shape[1]}", first, best(ours, 0.2), peer, theirs)


def race(title, name, x, y, peers, **constants):
    """From arrays to the optimum. `peers` makes each estimator from a tolerance, the likeliest winner first."""

    def ours():
        return Loss(TEXTS.get(name, name)).compile(x=x, y=y, **constants).fit()

    first, fit = timed(ours)
    value = Loss(TEXTS.get(name, name)).compile(x=x, y=y, **constants).value
    theirs, winner, again = np.inf, "no peer reached the optimum", None
    for peer, make in peers.items():
        for tolerance in TOLERANCES:
            seconds, model = timed(partial(make(tolerance).fit, x, y))
            excess = (value(np.squeeze(model.coef_)) - fit.value) / abs(fit.value)
            assert fit.converged and excess > -CLOSE, f"{peer} found a lower loss"
            if excess < CLOSE and seconds < theirs:
                theirs, winner, again = seconds, f"{peer}, tol {tolerance:g}", partial(make(tolerance).fit, x, y)
            if excess < CLOSE or seconds > theirs:
                break
    return report(title, first, best(ours), winner, min(theirs, best(again)) if again else theirs)


def peers_for(name, ridge=False, most=1000):
    """Every solver of scikit-learn that may be the fastest. Iterative ones stop after `most` iterations."""
    plain = {"fit_intercept": False}
    if name == "squared":
        return {
            "Ridge cholesky": lambda _: sk.Ridge(0, solver="cholesky", copy_X=False, **plain),
            "LinearRegression": lambda tol: sk.LinearRegression(tol=1e-15, **plain),
        }
    solvers = ["newton-cholesky", "lbfgs"]
    if name in ("poisson", "gamma"):
        model = partial(sk.PoissonRegressor if name == "poisson" else sk.GammaRegressor, alpha=0)
    else:
        model = partial(sk.LogisticRegression, C=1 if ridge else np.inf)
        solvers += ["newton-cg", "liblinear"][: ridge * (1 + ("softmax" not in name))]
    return {s: lambda tol, s=s: model(solver=s, tol=tol, max_iter=most, **plain) for s in solvers}


def optimum(wanted):
    """From arrays to the optimum, 500,000 × 50, badly scaled. Target: geometric mean 4×, none under 1.5×."""
    from glum import GeneralizedLinearRegressor

    families = {"squared": "normal", "logistic": "binomial", "poisson": "poisson", "gamma": "gamma"}
    for kind in ("plain", "heavy tails", "rare indicators", "sorted rows"):
        if not (names := [name for name in families if wanted(f"{name}, {kind}")]):
            continue
        x, z = features(500_000, 50, kind)
        x *= np.logspace(-2, 3, 50)
        for name in names:
            y = target(name, z)
            order = np.argsort(y, kind="stable") if kind == "sorted rows" else slice(None)
            glum = partial(GeneralizedLinearRegressor, alpha=0, family=families[name], fit_intercept=False)
            peers = {"glum": lambda tol, glum=glum: glum(gradient_tol=tol)} | peers_for(name, most=30)
            yield race(f"{name}, {kind}", name, x[order], y[order], peers)


def others(wanted):
    """Other problems, beside scikit-learn. Target: none slower."""
    small = [(name, *shape) for shape in ((150, 4), (2000, 20)) for name in ("squared", "logistic", "lasso", "softmax")]
    for name, rows, columns in [("softmax", 100_000, 50), ("lasso", 200_000, 100), ("lasso", 1000, 5000), *small]:
        if not wanted(title := f"{name} {rows}×{columns}"):
            continue
        x, z = features(rows, columns)
        y = target(name, z)
        if name == "lasso":
            weight = abs(y @ x).max() / (5 if columns > rows else 20)
            lasso = partial(sk.Lasso, weight / rows, fit_intercept=False, max_iter=3000)
            peers = {
                f"Lasso, precompute={gram}": lambda tol, gram=gram, lasso=lasso: lasso(tol=tol, precompute=gram)
                for gram in ([True, False] if rows > columns else [False])
            }
            yield race(title, name, x, y, peers, lambda_=weight)
        else:
            yield race(title, name if name == "squared" else f"ridge {name}", x, y, peers_for(name, ridge=True))
    if wanted(title := "sparse logistic 200000×20000"):
        random, count = np.random.default_rng(0), 200_000 * 30
        places = (np.arange(count, dtype=np.int32) // 30, (20_000 * random.random(count) ** 3).astype(np.int32))
        x = sparse.csr_array((random.random(count), places))
        y = target("logistic", x @ random.normal(size=x.shape[1]) / 2)
        peers = peers_for("logistic", ridge=True)
        yield race(title, "ridge logistic", x, y, {name: peers[name] for name in ("newton-cg", "liblinear", "lbfgs")})


def epochs(wanted):
    """ADALINE, 500,000 × 50. Target: batch 20×, online 2×."""
    x, z = features(500_000, 50)
    d = np.sign(target("squared", z))

    def batch():
        w = np.zeros(50)
        for _ in range(100):
            w += 1e-8 * ((d - x @ w) @ x)
        return w

    def online():
        options = {"learning_rate": "constant", "eta0": 1e-4, "max_iter": 10, "tol": None, "shuffle": False}
        return sk.SGDRegressor(penalty=None, fit_intercept=False, **options).fit(x, d).coef_

    rows = (
        ("100 batch epochs", "gd", 1e-8, 100, "NumPy", batch),
        ("10 online epochs", "sgd", 1e-4, 10, "SGDRegressor", online),
    )
    for title, solver, rate, count, peer, work in rows:
        if wanted(title):

            def ours(solver=solver, rate=rate, count=count):
                return Loss("adaline").compile(x=x, d=d).fit(solver=solver, rate=rate, epochs=count)

            first, fit = timed(ours)
            np.testing.assert_allclose(fit.params["w"], work(), atol=1e-10)
            yield report(title, first, best(ours), peer, best(work))


STARTUP = """
import time, numpy, derive
x = numpy.random.default_rng(0).normal(size=(500_000, 50))
y = x[:, 0] + numpy.random.default_rng(1).logistic(size=len(x)) > 0
for _ in range(2):
    start = time.perf_counter()
    derive.Loss("logistic").compile(x=x, y=y).fit()
    print(time.perf_counter() - start)
"""


def startup(_):
    """The first large fit in a new process. Target: at most 3 s more than a warm one."""
    runs = [subprocess.check_output([sys.executable, "-c", STARTUP]).split() for _ in range(2)]
    print(f"  logistic 500000×50: {min(float(first) - float(warm) for first, warm in runs):.2f} s more")
    return ()


def memory(wanted):
    """Peak memory of a warm fit beyond the data, 1,000,000 × 64. Target: under 15% of X."""
    x, z = features(10**6, 64)
    for name in filter(wanted, ("squared", "logistic", "poisson", "huber")):
        loss, y = Loss(TEXTS.get(name, name)), target(name, z)
        loss.compile(x=x, y=y).fit()
        tracemalloc.start()
        loss.compile(x=x, y=y).fit()
        print(f"  {name}: {tracemalloc.get_traced_memory()[1] / x.nbytes:.1%}", flush=True)
        tracemalloc.stop()
    return ()


def main(words):
    groups = {group.__name__: group for group in (gradient, optimum, others, epochs, startup, memory)}
    chosen, filters = [word for word in words if word in groups], [word for word in words if word not in groups]
    warnings.simplefilter("ignore")  # the peers' convergence warnings
    for name in chosen or groups:
        print(groups[name].__doc__, flush=True)
        if ratios := list(groups[name](lambda title: all(word in title for word in filters))):
            print(f"  geometric mean {geometric_mean(ratios):.1f}×, lowest {min(ratios):.1f}×")


if __name__ == "__main__":
    main(sys.argv[1:])
