"""Narrate reverse accumulation: one chain for the adjoint of each name, with δ for those of a network's layers."""

from collections.abc import Sequence

from derive.calculus.derivation import Step, say
from derive.calculus.narration.narrator import Narrator
from derive.calculus.reverse_accumulation import Adjoints, accumulate, layers, weighted_layers
from derive.formula import nodes as n
from derive.formula.nodes import Derivative, Formula


def backpropagate(narrator: Narrator) -> Adjoints:
    """Tell and return the derivative of the loss by each name, outermost first."""
    objective, names = narrator.objective, narrator.names
    if layers(objective):
        narrator.tell(say("Apply the chain rule backwards, from the loss to the parameters."))
    letter = narrator.alphabet.take("delta", *"gu") if weighted_layers(objective)[1:] else ""

    def derive(start: Derivative, opening: Sequence[Step]) -> Formula:
        return narrator.derive(start, opening, "The derivative by ", start.variable, " is")

    def name(array: Formula, number: int) -> n.Named:
        """δ⁽¹⁾, δ⁽²⁾, ... for the layers of a network; a plain letter where there is only one."""
        if letter:
            look = n.Look(r"\delta" if letter == "delta" else letter[0], sup=f"({number})")
            remark = "Call this the error signal of the layer:"
            adjoint = names.introduce(f"{letter}_{number}", array, remark, look=look)
        else:
            adjoint = names.shorthand(array)
        narrator.tell()
        return adjoint

    return accumulate(objective, narrator.entry, derive, name)
