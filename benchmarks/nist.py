"""Accuracy on NIST's nonlinear regression problems: each model typed as LaTeX, and fitted with the defaults.

    python benchmarks/nist.py FOLDER

FOLDER holds the .dat files of the Statistical Reference Datasets for nonlinear regression.
"""

import argparse
import re
import time
from pathlib import Path

import numpy as np

from derive import Loss

WANTED, CERTIFIED = 6, 11  # digits

SATURATION = r"b_1 (1 - e^{-b_2 x_j})"
CHWIRUT = r"\frac{e^{-b_1 x_j}}{b_2 + b_3 x_j}"
CUBICS = r"\frac{b_1 + b_2 x_j + b_3 x_j^2 + b_4 x_j^3}{1 + b_5 x_j + b_6 x_j^2 + b_7 x_j^3}"
DECAYS = r"b_1 e^{-b_2 x_j} + b_3 e^{-b_4 x_j} + b_5 e^{-b_6 x_j}"
PEAKS = r"b_1 e^{-b_2 x_j} + b_3 e^{-(x_j - b_4)^2 / b_5^2} + b_6 e^{-(x_j - b_7)^2 / b_8^2}"
MODELS = {
    "Bennett5": r"b_1 (b_2 + x_j)^{-1/b_3}",
    "BoxBOD": SATURATION,
    "Chwirut1": CHWIRUT,
    "Chwirut2": CHWIRUT,
    "DanWood": r"b_1 x_j^{b_2}",
    "ENSO": r"b_1 + b_2 \cos(2 \pi x_j / 12) + b_3 \sin(2 \pi x_j / 12) + b_5 \cos(2 \pi x_j / b_4)"
    r" + b_6 \sin(2 \pi x_j / b_4) + b_8 \cos(2 \pi x_j / b_7) + b_9 \sin(2 \pi x_j / b_7)",
    "Eckerle4": r"\frac{b_1}{b_2} \exp(-\frac{1}{2} (\frac{x_j - b_3}{b_2})^2)",
    "Gauss1": PEAKS,
    "Gauss2": PEAKS,
    "Gauss3": PEAKS,
    "Hahn1": CUBICS,
    "Kirby2": r"\frac{b_1 + b_2 x_j + b_3 x_j^2}{1 + b_4 x_j + b_5 x_j^2}",
    "Lanczos1": DECAYS,
    "Lanczos2": DECAYS,
    "Lanczos3": DECAYS,
    "MGH09": r"\frac{b_1 (x_j^2 + b_2 x_j)}{x_j^2 + b_3 x_j + b_4}",
    "MGH10": r"b_1 e^{b_2 / (x_j + b_3)}",
    "MGH17": r"b_1 + b_2 e^{-b_4 x_j} + b_3 e^{-b_5 x_j}",
    "Misra1a": SATURATION,
    "Misra1b": r"b_1 (1 - (1 + b_2 x_j / 2)^{-2})",
    "Misra1c": r"b_1 (1 - (1 + 2 b_2 x_j)^{-1/2})",
    "Misra1d": r"\frac{b_1 b_2 x_j}{1 + b_2 x_j}",
    "Nelson": r"b_1 - b_2 x_j e^{-b_3 t_j}",
    "Rat42": r"\frac{b_1}{1 + e^{b_2 - b_3 x_j}}",
    "Rat43": r"\frac{b_1}{(1 + e^{b_2 - b_3 x_j})^{1/b_4}}",
    "Roszman1": r"b_1 - b_2 x_j - \frac{1}{\pi} \arctan(\frac{b_3}{x_j - b_4})",
    "Thurber": CUBICS,
}
RESPONSES = {"Nelson": r"\log y_j"}


def read(path: Path) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The two starts and the certified values, as three rows, and the data by name."""
    text = path.read_text()
    values = np.loadtxt(re.findall(r"^\s*b\d+ =(.*)$", text, flags=re.MULTILINE)).T
    columns = np.loadtxt(text.rpartition("Data:")[2].splitlines()[1:]).T
    return values[:3], dict(zip("yxt", columns, strict=False))


def digits(found: np.ndarray, certified: np.ndarray) -> float:
    """The correct significant digits of the worst parameter."""
    return float(-np.log10(np.clip(np.abs(found / certified - 1).max(), 10.0**-CERTIFIED, 1))) + 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder, scores, converged = parser.parse_args().folder, [], 0
    print("| Problem | Start | Digits | Converged | Iterations | Seconds |\n|---|---|---|---|---|---|")
    for name, model in MODELS.items():
        (*starts, certified), data = read(folder / f"{name}.dat")
        parameters = ", ".join(f"b_{k + 1}" for k in range(len(certified)))
        loss = Loss(rf"S({parameters}) = \sum_{{j=1}}^{{M}} ({RESPONSES.get(name, 'y_j')} - ({model}))^2")
        for number, start in enumerate(starts, 1):
            began = time.perf_counter()
            fit = loss.compile(**data).fit(start=start)
            seconds = time.perf_counter() - began
            scores.append(digits(np.array(list(fit.params.values())), certified))
            converged += fit.converged
            print(f"| {name} | {number} | {scores[-1]:.1f} | {fit.converged} | {fit.iterations} | {seconds:.2f} |")
    reached = sum(score >= WANTED for score in scores)
    print(f"\n{reached} of {len(scores)} runs have at least {WANTED} correct digits; the worst has {min(scores):.1f}")
    print(f"{converged} of them report that they converged")


if __name__ == "__main__":
    main()
