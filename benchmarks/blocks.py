"""Logistic regression over Dask blocks, on a local cluster of two worker processes.

    python benchmarks/blocks.py [MEMORY_LIMIT_MB]

First on data that the workers hold, beside the same fit in memory. Then on data four times their combined memory
limit (800 MB each by default), whose blocks they make afresh at every pass.
"""

import pickle
import sys
import time
from itertools import cycle

import dask
import dask.array as da
import numpy as np
import psutil
from distributed import Client, LocalCluster, wait

from derive import Loss
from derive.optimize.linear.cluster import DaskRows

COLUMNS, WORKERS = 50, 2
BLOCK_ROWS, HELD_ROWS = 100_000, 4_000_000


def features(rows, seed):
    x = np.random.default_rng(seed).random((rows, COLUMNS))
    x -= 0.5
    return x


def labels(x):
    noise = np.random.default_rng(int(abs(x[0, 0]) * 2**52)).logistic(size=len(x))
    return (x @ np.linspace(-1, 1, COLUMNS) + noise > 0) * 1.0


def cluster(memory_limit):
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    return LocalCluster(n_workers=WORKERS, memory_limit=memory_limit, **options)


def best_fit(x, y, runs):
    """The best time after a first fit, which compiles."""
    times = []
    for _ in range(1 + runs):
        start = time.perf_counter()
        fit = Loss("logistic").compile(x=x, y=y).fit()
        times.append(time.perf_counter() - start)
    assert fit.converged
    return min(times[1:] or times), fit


def traffic(x, y):
    """The pickled size of what one value-and-gradient pass sends out, and of the results that it brings back."""
    sizes, each = [], DaskRows.each

    def measured(rows, work):
        results = each(rows, work)
        sizes[:] = len(pickle.dumps(work)) * len(results), len(pickle.dumps(results))
        return results

    DaskRows.each = measured
    Loss("logistic").compile(x=x, y=y).value(np.zeros(COLUMNS))
    DaskRows.each = each
    return f"a pass sends {sizes[0] / 1e3:.0f} kB of work and gets {sizes[1] / 1e3:.0f} kB back"


def dealt(client, array):
    """The array in eight blocks of rows, which go to the workers in turn."""
    turns = zip(np.split(array, 8), cycle(client.nthreads()))
    parts = [da.from_delayed(client.scatter(part, workers=[worker]), part.shape, float) for part, worker in turns]
    return da.concatenate(parts)


def held():
    x = features(HELD_ROWS, 0)
    y = labels(x)
    in_memory, expected = best_fit(x, y, 3)
    with cluster("4GB") as workers, Client(workers) as client:
        lazy_x, lazy_y = dask.persist(dealt(client, x), dealt(client, y))
        wait([lazy_x, lazy_y])
        seconds, fit = best_fit(lazy_x, lazy_y, 3)
        print(f"{x.nbytes / 1e9:.1f} GB held by the workers: {seconds:.2f} s, in memory {in_memory:.2f} s,", end=" ")
        print(f"{seconds / in_memory:.1f}× (target: at most 2×); losses differ by {fit.value / expected.value - 1:.0e}")
        print(" ", traffic(lazy_x, lazy_y))


def streamed(limit):
    seeds = range(-(-4 * WORKERS * limit // (BLOCK_ROWS * COLUMNS * 8)))
    with cluster(limit) as workers, Client(workers) as client:
        blocks = [dask.delayed(features)(BLOCK_ROWS, seed) for seed in seeds]
        x = da.concatenate([da.from_delayed(block, (BLOCK_ROWS, COLUMNS), float) for block in blocks])
        y = x.map_blocks(labels, drop_axis=1, dtype=float).persist()
        wait(y)
        seconds, fit = best_fit(x, y, 0)
        used = max(client.run(lambda: psutil.Process().memory_info().rss).values())
        print(f"{x.nbytes / 1e9:.1f} GB in {len(seeds)} blocks, workers limited to {limit / 1e6:.0f} MB each:", end=" ")
        print(f"{seconds:.1f} s, {fit.iterations} iterations; a worker then holds {used / 1e6:.0f} MB")
        print(" ", traffic(x, y))


if __name__ == "__main__":
    held()
    streamed(int(sys.argv[1] if sys.argv[1:] else 800) * 10**6)
