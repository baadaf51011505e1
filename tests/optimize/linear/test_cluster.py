"""Dask arrays train to the same optimum as arrays in memory."""

import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster, wait
from numpy.testing import assert_allclose

from derive import DeriveError, Loss
from derive.optimize.fit import Run

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(3000, 5))
Y = (X[:, 0] + RANDOM.logistic(size=3000) > 0) * 1.0


@pytest.mark.parametrize("name", ["ridge", "lasso", "logistic", "softmax", "quantile"])
def test_same_optimum_as_in_memory(name):
    y = X[:, 1] ** 3 if name == "quantile" else Y
    fit = Loss(name).compile(x=da.from_array(X, chunks=((2000, 0, 1000), 2)), y=da.from_array(y, chunks=1700)).fit()
    assert fit.converged
    assert_allclose(fit.value, Loss(name).compile(x=X, y=y).fit().value, rtol=1e-10)


def test_online_descent_visits_the_blocks_in_order():
    lazy, plain = (Loss("logistic").compile(x=x, y=Y[:90]) for x in (da.from_array(X[:90], chunks=40), X[:90]))
    options = {"solver": "sgd", "rate": 0.1, "epochs": 2}
    assert_allclose(lazy.fit(**options).params["w"], plain.fit(**options).params["w"], rtol=1e-12)
    with pytest.raises(DeriveError, match="shuffle"):
        lazy.fit(**options, shuffle=True)


def test_a_worker_may_die_during_the_fit(monkeypatch):
    expected, record, killed = Loss("logistic").compile(x=X, y=Y).fit(), Run.record, []
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster) as client:

        def record_and_kill(run, *state):
            record(run, *state)
            if len(run.history) == 2:
                address = next(iter(client.who_has(x).values()))[0]
                (nanny,) = (nanny for nanny in cluster.workers.values() if nanny.worker_address == address)
                killed.append(nanny.pid)
                client.sync(nanny.process.process.kill)

        monkeypatch.setattr(Run, "record", record_and_kill)
        x = da.from_array(X, chunks=(500, 5)).map_blocks(np.copy).persist()
        wait(x)  # so that blocks on one worker share a task
        fit = Loss("logistic").compile(x=x, y=da.from_array(Y, chunks=500)).fit()
    assert killed
    assert fit.converged
    assert_allclose(fit.params["w"], expected.params["w"], atol=1e-9)
