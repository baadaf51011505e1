"""The report as workflow commands, which GitHub Actions shows beside the lines."""

from collections.abc import Sequence

from derive.checking.claim import Claim
from derive.checking.formats.terminal import printable
from derive.checking.formats.wording import first_line, line_of, notes, skipped, summary

MAX_ANNOTATIONS = 10  # that the runner keeps of each level in one step


def render(claims: Sequence[Claim]) -> str:
    """Return the annotations and a summary. Each message begins with its position, which the runner's log omits."""
    levels = {"error": [claim for claim in claims if claim.failed], "notice": skipped(claims)}
    lines = [_annotation(level, claim) for level, found in levels.items() for claim in found]
    lines += [
        f"::warning title=derive::only {MAX_ANNOTATIONS} of {len(found)} {level}s are annotated; the log has them all"
        for level, found in levels.items()
        if len(found) > MAX_ANNOTATIONS
    ]
    return "\n".join([*lines, summary(claims), ""])


def _annotation(level: str, claim: Claim) -> str:
    """Return one workflow command. A line of a notebook's cell is no line of the file, so it goes in the title."""
    properties = {"file": claim.file, "title": f"derive: {line_of(claim)}" if claim.cell else "derive"}
    if not claim.cell:
        properties |= {"line": str(claim.line), "endLine": str(claim.end_line)}
    if not claim.cell and claim.line == claim.end_line:
        properties["col"] = str(claim.column)
    listed = ",".join(f"{name}={_property(value)}" for name, value in properties.items())
    return f"::{level} {listed}::" + "%0A".join(map(_escaped, [first_line(claim), *notes(claim)]))


def _escaped(text: str) -> str:
    return printable(text).replace("%", "%25")


def _property(text: str) -> str:
    return _escaped(text).replace(":", "%3A").replace(",", "%2C")
