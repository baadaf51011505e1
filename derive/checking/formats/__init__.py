"""One module for each form of a report, each with `render(report) -> str`."""
