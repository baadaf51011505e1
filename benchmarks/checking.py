"""Measure the checker: its speed, the share of planted errors that it catches, and its soundness.

Run from the repository's root:
    python -m benchmarks.checking speed FILE
    python -m benchmarks.checking mutations FILE... [--count N] [--misses]
    python -m benchmarks.checking soundness [--count N] [--kinds KIND...]
"""

import argparse
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from random import Random
from time import process_time

from latex2sympy2 import LatexCalculator

from derive import check_text
from derive.checking.claim import Claim
from derive.documents import Math, read_text
from derive.documents.discovery import KINDS
from derive.files import read_text as read_file
from tests.checking import identities

CONFIRMED = ("proved", "tested")
VERDICTS = (*CONFIRMED, "wrong", "given", "unchecked")
MUTATIONS = {
    "flip a sign": (r"(?<![\^_{])[+-]", lambda sign: "+" if sign == "-" else "-"),
    "drop a factor": (
        r"(?:\\frac\{1\}\{\w\}|(?<![\w^_{}.=])[2-9](?= ?[A-Za-z(\\]))(?: ?\\(?:cdot|times)\b)?",
        lambda _: " ",
    ),
    "change an index": (
        r"(?<=_)[ijk]|(?<=_\{)[ijk](?=\w?\})|(?<=\^\{\()[ijk]",
        lambda index: "i" if index == "j" else "j",
    ),
}


def load(path: Path) -> tuple[str, str]:
    return read_file(path), KINDS.get(path.suffix.lower(), "text")


def speed(path: Path) -> None:
    """Processor time, after the imports. The first check is of a text that this process has not seen."""
    text, kind = load(path)
    check_text(r"$$\frac{d}{dx} x^2 = 2x$$")
    print("| Work | Items | s |\n|---|---:|---:|")
    for copies in (1, 10):
        start = process_time()
        claims = check_text("\n\n".join([text] * copies), kind=kind).claims
        print(f"| derive checks the document × {copies} | {len(claims)} links | {process_time() - start:.2f} |")
    displays = [each.source for each in read_text(text, kind).pieces if isinstance(each, Math) and each.display]
    LatexCalculator().latex2sympy("x^2 + 1")
    start, parsed = process_time(), 0
    for display in displays:
        with suppress(Exception):  # what latex2sympy2 raises
            LatexCalculator().latex2sympy(display)
            parsed += 1
    print(f"| latex2sympy2 parses its displays | {parsed} of {len(displays)} | {process_time() - start:.2f} |")


def mutants(text: str, kind: str) -> Iterator[tuple[str, str, Claim]]:
    """For each confirmed link and each change that applies: its name, the changed text, and the link as it was.

    The text is cut one paragraph after the link, where a "where" clause would stand.
    """
    starts = [0, *(line_end.end() for line_end in re.finditer("\n", text))]
    for claim in check_text(text, kind=kind).claims:
        start, end = (starts[claim.line - 1] + offset for offset in claim.underline)
        cut = re.compile(r"(?:.*?(?:\n\s*\n|\Z)){2}", re.DOTALL).match(text, end).end()
        for name, (pattern, change) in MUTATIONS.items():
            if claim.verdict in CONFIRMED and (places := list(re.compile(pattern).finditer(text, start, end))):
                place = Random(claim.rhs).choice(places)
                yield name, text[: place.start()] + change(place[0]) + text[place.end() : cut], claim


def mutations(paths: list[Path], count: int, show_misses: bool) -> None:
    """A change after which the link is still confirmed is taken not to alter its value."""
    documents = {path: load(path) for path in paths}
    planted = [(path, *mutant) for path, (text, kind) in documents.items() for mutant in mutants(text, kind)]
    counts: dict[str, Counter[str]] = {name: Counter() for name in (*MUTATIONS, "all")}
    for path, name, text, old in Random(0).sample(planted, min(count, len(planted))):
        claims = check_text(text, kind=documents[path][1]).claims
        new = next((each for each in claims if (each.line, each.column) == (old.line, old.column)), None)
        verdict = new.verdict if new else "unchecked"
        for row in (name, "all"):
            counts[row][verdict] += 1
        if show_misses and verdict != "wrong":
            print(f"{path}:{old.line}: {name}: {verdict}: {new and new.reason}\n  {old.latex}\n  {new and new.latex}")
    print("| Change | Not altered | wrong | given | unchecked | Caught |\n|---|---:|---:|---:|---:|---:|")
    for name, found in counts.items():
        same = sum(found[verdict] for verdict in CONFIRMED)
        share = found["wrong"] / max(1, found.total() - same)
        print(f"| {name} | {same} | {found['wrong']} | {found['given']} | {found['unchecked']} | {share:.0%} |")


def soundness(count: int, kinds: list[str]) -> None:
    """This many claims of each kind, half of them false. Each unsound verdict is printed with its document."""
    rows = []
    for kind in kinds:
        counts: Counter[tuple[bool, str]] = Counter()
        for document, is_true in map(identities.KINDS[kind], range(count)):
            verdict = identities.verdict_on(document)
            counts[is_true, verdict] += 1
            if identities.is_unsound(verdict, is_true):
                print(f"{is_true}, but {verdict}:\n{document}", flush=True)
        rows += [(kind, is_true, *(counts[is_true, verdict] for verdict in VERDICTS)) for is_true in (True, False)]
    print(f"| Kind | Truth | {' | '.join(VERDICTS)} |\n|---|---|{'---:|' * len(VERDICTS)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    timed, mutated, random = (commands.add_parser(run.__name__) for run in (speed, mutations, soundness))
    timed.add_argument("path", type=Path)
    timed.set_defaults(run=speed)
    mutated.add_argument("paths", nargs="+", type=Path, help="documents other than notebooks")
    mutated.add_argument("--count", type=int, default=200)
    mutated.add_argument("--misses", dest="show_misses", action="store_true", help="list the changes not caught")
    mutated.set_defaults(run=mutations)
    random.add_argument("--count", type=int, default=1000, help="of each kind")
    random.add_argument("--kinds", nargs="+", choices=identities.KINDS, default=list(identities.KINDS))
    random.set_defaults(run=soundness)
    arguments = vars(parser.parse_args())
    arguments.pop("run")(**arguments)


if __name__ == "__main__":
    main()
