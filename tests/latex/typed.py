"""Seeded scalar formulas in x, y and z, as people type them rather than as our printer would."""

from random import Random

_LEAVES = ("x", "y", "z", "2", "3", "0.5", r"\pi", "2x", "x y", "x^2", "y^{3}", r"\frac12", r"\sin x", r"\sqrt{z}")
_FORMS = (
    "A + B", "A - B", "A - (B)", "(-(A))", r"A \cdot B", r"A \times B", "(A)(B)", "3(A)", r"\left[A\right] y",
    "(A)^2", r"\left(A\right)^{3}", r"\frac{A}{1 + (B)^2}", r"\dfrac{A}{4}", "(A)/z", r"\sqrt{1 + (A)^2} \, z",
    r"\sqrt[3]{2 + (A)^2}", "e^{-(A)^2}", r"\exp(\cos(A))", r"\ln(1 + (A)^2)", r"\log_2(2 + (A)^2)", r"\sin(A)",
    r"\cos^2(A)", r"\tanh\left(A\right)", r"\arctan(A)", r"\left|A\right|", r"\max(A, B)", r"z^{\sin(A)}",
)  # fmt: skip


def formula(seed, depth=3):
    random = Random(seed)

    def part(depth):
        if depth == 0:
            return random.choice(_LEAVES)
        return "".join(part(depth - 1) if letter in "AB" else letter for letter in random.choice(_FORMS))

    return part(depth)
