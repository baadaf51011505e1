"""The errors that a user's input can cause."""


class DeriveError(Exception):
    """A fault in the user's input. The message names the cause and the place."""


class LimitError(DeriveError):
    """Input past a stated limit, or work past its budget."""


class NotationError(DeriveError):
    """LaTeX that cannot be read. `span` holds the offsets of the offending text in `source`."""

    def __init__(self, reason: str, span: tuple[int, int] = (0, 0), source: str = "") -> None:
        super().__init__(reason)
        self.reason, self.span, self.source = reason, span, source

    def __str__(self) -> str:
        if not self.source:
            return self.reason
        start, end = self.span
        number = self.source.count("\n", 0, start)
        column = start - self.source.rfind("\n", 0, start) - 1
        skipped = max(0, column - 60)
        line = self.source.split("\n")[number].replace("\t", " ")[skipped : skipped + 110]
        carets = " " * (column - skipped) + "^" * max(1, min(end - start, len(line) - column + skipped))
        return f"line {number + 1}, column {column + 1}: {self.reason}\n  {line}\n  {carets}"


class ShapeError(NotationError):
    """Shapes that cannot fit. `shapes` maps each operand, as written, to its shape."""

    shapes: dict[str, str]
