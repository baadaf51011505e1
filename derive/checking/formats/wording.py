"""The sentences that every form of a report shares."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, get_args

from derive.checking.claim import Claim, Verdict
from derive.documents import Position


def headline(claim: Claim) -> str:
    if claim.failed and claim.intended:
        return "marked as wrong, but it holds"
    return f"{claim.verdict}{' on purpose' if claim.intended and claim.verdict == 'wrong' else ''}: {claim.reason}"


def first_line(claim: Claim) -> str:
    cell = f":cell {claim.cell}" if claim.cell else ""
    return f"{claim.file}{cell}:{claim.line}:{claim.column}: {headline(claim)}"


def evidence(claim: Claim) -> Iterator[str]:
    """Yield the lines that give the counterexample, then the definitions used."""
    example = claim.counterexample or {}
    if "shapes" in example:
        yield _listed([f"{name} has shape {shape}" for name, shape in example["shapes"].items()])
    if "left" in example:
        values = "".join(f"{_assignment(name, value)}, " for name, value in example.get("values", {}).items())
        sides = f"the left side is {_value(example['left'])} and the right side is {_value(example['right'])}"
        yield f"with {values}{sides}" if values else sides
    if claim.using:
        yield "using " + _listed([f"{name} from {_seen_from(claim, place)}" for name, place in claim.using])


def _assignment(name: str, value: Any) -> str:
    """Format `name = value`. A function's value has its own left side, and lambda_ loses its Python underscore."""
    is_function = isinstance(value, str) and value.startswith(f"{name}(")
    return str(value) if is_function else f"{name.removesuffix('_')} = {_value(value)}"


def notes(claim: Claim) -> list[str]:
    return [*evidence(claim), *([f"try: {claim.suggestion}"] if claim.suggestion else [])]


def skipped(claims: Sequence[Claim]) -> list[Claim]:
    """Return the unchecked claims in displays, one for each line and reason."""
    unchecked = (claim for claim in claims if claim.verdict == "unchecked" and claim.display)
    return list({(claim.file, claim.cell, claim.line, claim.reason): claim for claim in unchecked}.values())


def counted(claims: Sequence[Claim]) -> dict[Verdict, int]:
    return {verdict: sum(claim.verdict == verdict for claim in claims) for verdict in get_args(Verdict)}


def summary(claims: Sequence[Claim]) -> str:
    intended = sum(claim.intended and claim.verdict == "wrong" for claim in claims)
    remarks = {"wrong": f" ({intended} on purpose)"} if intended else {}
    counts = ", ".join(f"{count} {verdict}{remarks.get(verdict, '')}" for verdict, count in counted(claims).items())
    return f"{len(claims)} claim{'' if len(claims) == 1 else 's'}: {counts}"


def line_of(place: Claim | Position) -> str:
    return f"cell {place.cell}, line {place.line}" if place.cell else f"line {place.line}"


def _seen_from(claim: Claim, place: Position) -> str:
    return line_of(place) if place.file == claim.file else f"{place.file}, {line_of(place)}"


def _value(value: Any) -> str:
    match value:
        case list() | tuple():
            return f"[{', '.join(map(_value, value))}]"
        case Mapping():
            return ", ".join(f"{name} = {_value(entry)}" for name, entry in value.items())
        case float():
            return f"{value:.15g}"
    return str(value)


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
