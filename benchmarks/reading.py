"""Time reading a formula beside latex2sympy2, and starting the command beside `import sympy`.

Both readers get the same generated scalar formulas, each for the first time, after warming up on others.
Run `python -m benchmarks.reading [--formulas N] [--repeats N]` from the repository's root.
"""

import argparse
import subprocess
import sys
from collections.abc import Callable
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

from latex2sympy2 import LatexCalculator

from derive.latex.read import read
from tests.latex.typed import formula

WARM_UP = 50  # formulas
READING_TARGET = 20  # times faster than latex2sympy2
SHOW_TARGET = 2  # times as long as importing SymPy
COMMANDS = {
    "import sympy": ["-c", "import sympy"],
    "derive --help": ["-m", "derive", "--help"],
    "derive show adaline": ["-m", "derive", "show", "adaline"],
}


def time_reader(reader: Callable[[str], object], texts: list[str]) -> float:
    """Processor seconds a formula."""
    for text in texts[:WARM_UP]:
        reader(text)
    start = process_time()
    for text in texts[WARM_UP:]:
        reader(text)
    return (process_time() - start) / len(texts[WARM_UP:])


def time_command(arguments: list[str], cache: str) -> float:
    """With bytecode cached, as it is in an installed package."""
    start = perf_counter()
    options = ["-E", "-X", f"pycache_prefix={cache}"]
    subprocess.run([sys.executable, *options, *arguments], check=True, stdout=subprocess.DEVNULL)
    return perf_counter() - start


def compare_readers(count: int) -> None:
    texts = list(dict.fromkeys(map(formula, range(WARM_UP + count))))
    ours, theirs = (time_reader(reader, texts) for reader in (read, LatexCalculator().latex2sympy))
    verdict = "met" if theirs / ours >= READING_TARGET else "missed"
    print("| Reader | ms a formula |\n|---|---:|")
    print(f"| derive | {1000 * ours:.2f} |\n| latex2sympy2 | {1000 * theirs:.2f} |")
    print(f"\n{theirs / ours:.0f} times faster; the target is {READING_TARGET}: {verdict}\n")


def compare_starts(repeats: int) -> None:
    with TemporaryDirectory() as cache:
        rounds = [{name: time_command(command, cache) for name, command in COMMANDS.items()} for _ in range(repeats)]
    best = {name: min(times[name] for times in rounds) for name in COMMANDS}
    print("| Command | ms | Relative |\n|---|---:|---:|")
    for name, seconds in best.items():
        print(f"| `{name}` | {1000 * seconds:.0f} | {seconds / best['import sympy']:.2f} |")
    verdict = "met" if best["derive show adaline"] <= SHOW_TARGET * best["import sympy"] else "missed"
    print(f"\nThe target for `derive show adaline` is at most {SHOW_TARGET}: {verdict}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--formulas", type=int, default=100, help="how many to read")
    parser.add_argument("--repeats", type=int, default=10, help="runs of each command; the fastest counts")
    arguments = parser.parse_args()
    compare_readers(arguments.formulas)
    compare_starts(arguments.repeats)


if __name__ == "__main__":
    main()
