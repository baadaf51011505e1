"""The result of a check, and its output formats."""

from dataclasses import dataclass

from derive.checking import formats
from derive.checking.claim import Claim, Verdict
from derive.checking.formats.wording import counted


@dataclass(frozen=True)
class Report:
    claims: tuple[Claim, ...] = ()

    @property
    def counts(self) -> dict[Verdict, int]:
        return counted(self.claims)

    @property
    def failed(self) -> bool:
        return any(claim.failed for claim in self.claims)

    def text(self) -> str:
        """Each error in full, the unchecked displays in brief, and a count of every verdict."""
        return formats.terminal.render(self.claims)

    def json(self) -> str:
        return formats.json.render(self.claims)

    def github(self) -> str:
        """Annotations for GitHub Actions."""
        return formats.github.render(self.claims)

    def html(self) -> str:
        """One self-contained page."""
        return formats.html.render(self.claims)

    def _repr_html_(self) -> str:
        return formats.html.fragment(self.claims)

    def __str__(self) -> str:
        return self.text()
