"""Step-by-step arithmetic on explicit matrices: sums, multiples, products and transposes."""

from collections.abc import Iterator

from derive.calculus.derivation import Chain, Derivation, Step
from derive.calculus.exact import Exact, cells, distinct, neat, places, shaped, spelled_out
from derive.errors import DeriveError
from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.tree import children, rebuild, walk

_RULES: dict[type[Formula], str] = {
    n.Add: "Add entry by entry",
    n.Neg: "Negate each entry",
    n.Mul: "Multiply each entry",
    n.Div: "Divide each entry",
    n.MatMul: "Each row times each column",
    n.Dot: "Sum of the products of the entries",
    n.Transpose: "Rows become columns",
    n.Named: "Definition",
    n.Trace: "Sum of the diagonal",
}


def worked(formula: Formula) -> Derivation:
    """Evaluate one operation per step, innermost first. `results` holds the final matrix or number."""
    if any(len(part.shape) > 2 or places(part.shape) is None for part in walk(formula)):
        raise DeriveError("only vectors and matrices of known size can be worked out entry by entry")
    chain = Chain(formula, distinct(formula, list(_steps(formula))))
    return Derivation("Entry by entry", (chain,), (chain.result,))


def _steps(formula: Formula) -> Iterator[Step]:
    while operation := _innermost(formula):
        entries = [spelled_out(cell) for cell in cells(operation)]
        yield Step(_rule(operation), _with(formula, operation, shaped(entries, operation.shape)))
        yield Step("Simplify", formula := _with(formula, operation, shaped(map(_simplified, entries), operation.shape)))
    if not formula.shape:
        yield Step("Simplify", _simplified(formula))


def _simplified(scalar: Formula) -> Formula:
    exact = Exact()
    return exact.read(neat(exact.write(scalar)))


def _innermost(formula: Formula) -> Formula | None:
    """The first operation on arrays whose operands are written out. A subtraction counts as one operation."""
    if _is_letter(formula):
        return None
    operands = [p.operand if isinstance(p, n.Neg) and isinstance(formula, n.Add) else p for p in children(formula)]
    if inner := next(filter(None, map(_innermost, operands)), None):
        return inner
    on_arrays = any(operand.shape for operand in operands)
    return formula if on_arrays or (formula.shape and not isinstance(formula, n.Grid)) else None


def _rule(operation: Formula) -> str:
    if isinstance(operation, n.Add) and all(isinstance(term, n.Neg) for term in operation.terms[1:]):
        return "Subtract entry by entry"
    return _RULES.get(type(operation), "Write out the entries")


def _with(formula: Formula, old: Formula, new: Formula) -> Formula:
    if formula == old:
        return new
    return formula if _is_letter(formula) else rebuild(formula, lambda part: _with(part, old, new))


def _is_letter(formula: Formula) -> bool:
    """Return whether it is an entry of a plain symbol, such as w₁."""
    return isinstance(formula, n.Entry) and isinstance(formula.base, n.Symbol)
