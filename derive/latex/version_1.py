"""Read a loss as it was read when models were saved in format version 1, which holds only the LaTeX."""

from derive.formula.objective import Objective
from derive.latex.loss import read_loss


def read_version_1(text: str) -> Objective:
    """Return the objective that the text of a version 1 model was trained as."""
    return read_loss(text)
