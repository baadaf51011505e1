"""One module for each form of a report, each with `render(claims) -> str`."""

from derive.checking.formats import github, html, json, terminal

__all__ = ["github", "html", "json", "terminal"]
