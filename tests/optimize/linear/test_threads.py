"""BLAS has as many threads after any overlap of fits as it had before."""

import numpy as np
import pytest
from threadpoolctl import ThreadpoolController

from derive.optimize.linear import threads
from derive.optimize.linear.threads import allowed_threads, single_threaded_blas


@pytest.fixture
def blas():
    controller = ThreadpoolController()
    controller.lib_controllers = threads._libraries()
    if not controller.lib_controllers:
        pytest.skip("threadpoolctl cannot control this BLAS")
    with controller.limit(limits=3):
        yield controller


def counts(blas):
    return {library["num_threads"] for library in blas.info()}


def test_limits_that_overlap_in_any_order(blas, monkeypatch):
    monkeypatch.setattr(threads, "usable_cores", lambda: 8)
    random, held = np.random.default_rng(0), []
    for remaining in range(200, 0, -1):
        if held and (len(held) >= remaining - 1 or random.random() < 0.55):
            held.pop(random.integers(len(held))).__exit__(None, None, None)
        elif remaining > 1:
            held.append(single_threaded_blas())
            held[-1].__enter__()
        assert counts(blas) == {1 if held else 3}
        assert allowed_threads() == 3
    assert not held


def test_a_limit_of_another_package_that_ends_during_a_fit(blas):
    theirs = blas.limit(limits=1)
    with single_threaded_blas():
        theirs.restore_original_limits()
    assert counts(blas) == {3}


def test_no_more_threads_than_usable_cores(blas, monkeypatch):
    monkeypatch.setattr(threads, "usable_cores", lambda: 2)
    assert (counts(blas), allowed_threads()) == ({3}, 2)
