"""Narration: present the calculation of a derivative as a lecturer would.

The `Narrator` writes the chains of a section. It takes its letters from `lettering` and its new names from `naming`,
and fits the steps into a few rows by `condensing`. `backpropagation` tells the adjoints of a network, and `assembly`
goes from one entry to the whole array. Training uses none of this.
"""

from derive.calculus.narration.assembly import assemble, fit_one_display, is_short
from derive.calculus.narration.backpropagation import backpropagate
from derive.calculus.narration.lettering import Alphabet
from derive.calculus.narration.narrator import MOST_ROWS, Narrator

__all__ = ["MOST_ROWS", "Alphabet", "Narrator", "assemble", "backpropagate", "fit_one_display", "is_short"]
