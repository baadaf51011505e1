"""Time the gradient, Hessian and convexity of each built-in loss, for all sizes, beside `sympy.hessian`.

SymPy gets one sample's logistic term with 50 explicit weights. Each measurement runs in a new process, so that no
cache helps either side; imports are not timed. Run `python benchmarks/symbolic.py [--repeats N]`.
"""

import argparse
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from time import process_time

import sympy as sp

from derive.calculus.convexity import convexity
from derive.calculus.gradient import gradient
from derive.calculus.hessian import hessian
from derive.latex.loss.reading import read_loss
from derive.losses import texts

WEIGHTS = 50
LOGISTIC_TARGET, OTHER_TARGET = 20, 3  # times faster than SymPy


def time_sympy(count: int) -> list[float]:
    weights, features = sp.symbols(f"w:{count}"), sp.symbols(f"x:{count}")
    score = sum(weight * feature for weight, feature in zip(weights, features, strict=True))
    term = sp.log(1 + sp.exp(score)) - sp.Symbol("y") * score
    start = process_time()
    sp.hessian(term, weights)
    return [process_time() - start]


def time_derive(name: str) -> list[float]:
    """Seconds for reading the loss, and for each derivation with its steps."""
    start = process_time()
    objective = read_loss(name)
    seconds = [process_time() - start]
    for derivation in (gradient, hessian, convexity):
        start = process_time()
        derivation(objective)
        seconds.append(process_time() - start)
    return seconds


def best(measure: Callable[..., list[float]], argument: object, repeats: int) -> list[float]:
    with ProcessPoolExecutor(max_workers=1, max_tasks_per_child=1) as pool:
        return min(pool.map(measure, [argument] * repeats), key=sum)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="runs of each measurement; the fastest counts")
    repeats = parser.parse_args().repeats
    (peer,) = best(time_sympy, WEIGHTS, repeats)
    print(f"sympy.hessian, one sample and {WEIGHTS} weights: {1000 * peer:.0f} ms of processor time\n")
    print("| Loss | Read, ms | Gradient, ms | Hessian, ms | Convexity, ms | Total, ms | Times faster | Target |")
    print("|---|---:|---:|---:|---:|---:|---:|---|")
    for name in texts():
        seconds = best(time_derive, name, repeats)
        ratio, target = peer / sum(seconds), LOGISTIC_TARGET if name == "logistic" else OTHER_TARGET
        times = " | ".join(f"{1000 * part:.0f}" for part in (*seconds, sum(seconds)))
        print(f"| {name} | {times} | {ratio:.0f} | {target}, {'met' if ratio >= target else 'missed'} |")


if __name__ == "__main__":
    main()
