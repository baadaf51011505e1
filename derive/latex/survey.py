"""How each name is used across a formula and the definitions it reaches: the evidence behind a first reading."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from derive.latex.context import INDEX_LETTERS, Context, Definition, signature
from derive.latex.ellipsis import has_dots
from derive.latex.syntax import EMPTY, Syntax, bare, binds, core, factors, labelled, node, primed, spellings


class Survey:
    def __init__(self, roots: Iterable[Syntax], context: Context) -> None:
        self.mentions: Counter[str] = Counter()
        self.labels: set[str] = set()  # the names mentioned, also with their subscripts taken as labels
        self.whole: set[str] = set()  # used without index or argument
        self.values: set[str] = set()  # used without an argument
        self.arrays: set[str] = set()  # transposed or in a norm, alone or as a term
        self.operands: set[str] = set()  # after a capital, as the w of Xw is
        self.indexed: dict[str, int] = {}  # used with a running index, and the rank that this suggests
        self.applied: dict[str, Syntax] = {}  # followed by a bracket, and the first such bracket
        self.signatures: dict[str, tuple[Syntax, ...]] = {}  # the first such bracket that holds only names
        self.sizes: set[str] = set()
        self.variables: dict[str, Syntax] = {}  # what is differentiated by
        self.dependents: dict[str, list[Syntax]] = {}  # y in dy/dx, with each such x
        self.differentials: dict[str, Syntax] = {}  # x in dx
        self.running: set[str] = set(INDEX_LETTERS)
        self.bold: set[str] = set()
        self.multiplied: set[str] = set()  # written next to another name, as the X of Xw is
        self.has_arrays = self.counts_from_zero = self.has_open_sum = False
        reached = _reached(list(roots), context)
        self.running |= {letter for root in reached for big in root.nodes if big.kind == "big" for letter in binds(big)}
        for root in reached:
            self._visit(root)
        for name in list(self.mentions):
            for declaration in context.declarations.get(name, ()):
                self.has_arrays |= declaration.firm and len(declaration.axes) > 1
                self.counts_from_zero |= any(axis[0].text == "0" for axis in declaration.axes if axis)
                self.sizes.update(size for axis in declaration.axes for end in axis or () for size in end.names)
        self.stated_sizes = frozenset(self.sizes)

    def _visit(self, syntax: Syntax, as_value: bool = True) -> None:
        parts = syntax.parts
        self.counts_from_zero |= has_dots(parts) and any(each.text == "0" for each in parts[0].nodes)
        match syntax.kind:
            case "name":
                self._name(syntax, as_value)
            case "big" if syntax.text in ("sum", "prod"):
                self.sizes |= (
                    {parts[0].parts[1].text} if parts[0].text == r"\in" and parts[0].parts[1].is_letter else set()
                )
                self.has_open_sum |= parts[1] is EMPTY
                self.counts_from_zero |= parts[0].kind == "relation" and parts[0].parts[1].text == "0"
                self.sizes |= {found.text for found in parts[1].nodes if found.is_letter}
            case "derivative":
                self._derivative(parts[0], parts[1:])
                self._visit(parts[0], as_value=core(bare(parts[0])).kind != "name")
                parts = parts[1:]
            case "product":
                self._product(parts)
                return
            case "power" | "prime":
                self._visit(parts[0], as_value)
                has_capitals = syntax.parts[0].kind == "bracket" and any(name[0].isupper() for name in syntax.names)
                is_transpose = _is_transposed(syntax) and (syntax.kind == "power" or has_capitals)
                self.has_arrays |= is_transpose
                self.arrays |= _last_factors(syntax.parts[0]) if is_transpose else set()
                parts = () if is_transpose else parts[1:]
            case "index":
                self.has_arrays |= parts[0].kind == "bracket" and any(name[0].isupper() for name in parts[0].names)
            case "quality":
                self.has_arrays |= "definite" in syntax.text
            case "word" | "bracket":
                self.arrays |= _last_factors(parts[0]) if syntax.text == "‖" else set()
                self.has_arrays |= syntax.text.lower() in ("‖", "tr", "det", "diag", "softmax")
        for part in parts:
            self._visit(part)

    def _name(self, name: Syntax, as_value: bool) -> None:
        self.mentions[name.text] += 1
        self.labels |= set(spellings(name))
        if name.bold:
            self.bold.add(name.text)
            self.has_arrays = True
        is_power = name.look.raised and name.parts[0].kind == "sum"
        if (
            name.parts
            and not is_power
            and any(index.names & self.running or index.names & self.sizes for index in name.parts)
        ):
            rank = len(name.parts) + (name.bold and len(name.parts) == 1)
            self.indexed[name.text] = max(rank, self.indexed.get(name.text, 0))
        elif as_value and not name.parts:
            self.whole.add(name.text)
        if as_value:
            self.values.add(labelled(name).text if name.parts and name.text not in self.indexed else name.text)

    def _product(self, items: tuple[Syntax, ...]) -> None:
        before = EMPTY
        for item, after in pairwise((*items, EMPTY)):
            head, operator = core(item), core(before)
            is_applied = head.kind == "name" and core(after).is_bracket("(")
            is_operand = operator.kind == "nabla" or (operator.kind == "derivative" and operator.parts[0] is EMPTY)
            if head.kind == "name" and ("name" in (operator.kind, core(after).kind) or core(after).kind == "word"):
                self.multiplied |= set(spellings(head))
                self.has_arrays |= head.look.letter == "W"
            if _is_transposed(items[0]) and after is EMPTY and item is not items[0] and item.kind == "name":
                self.arrays |= set(spellings(item)) | _last_factors(core(items[0]))
            if item.kind == "name" and after is EMPTY and before.kind == "name" and before.text[0].isupper():
                self.operands |= set(spellings(item))
                self.arrays |= (
                    {before.text, item.text} if before.parts and not item.parts and before.text == "X" else set()
                )
            if is_applied:
                self.applied.setdefault(head.text, core(after))
                if found := signature(node("product", head, core(after))):
                    self.signatures.setdefault(head.text, found[1])
            if is_operand:
                variables = operator.parts[operator.kind == "derivative" :]
                self._derivative(EMPTY if is_applied or item is not items[-1] else item, variables)
            is_differential = item.is_letter and item.text == "d" and core(after).kind in ("name", "bracket", "word")
            if is_differential and core(after).kind == "name":
                self.differentials[core(after).text] = core(after)
            self._visit(item, as_value=not (is_applied or is_operand or is_differential))
            before = item

    def _derivative(self, operand: Syntax, variables: tuple[Syntax, ...]) -> None:
        names = [core(variable) for variable in variables if core(variable).kind == "name"]
        self.variables |= {variable.text: variable for variable in names}
        dependent = bare(operand)
        if dependent.kind == "name" and len(factors(operand)) == 1:
            others = [variable for variable in names if variable.text != dependent.text]
            self.dependents.setdefault(dependent.text, []).extend(others)


def _is_transposed(syntax: Syntax) -> bool:
    is_primed = syntax.kind == "prime" and syntax.text == "1" and bool(syntax.parts[0].parts)
    return is_primed or (syntax.kind == "power" and syntax.parts[1].text in ("T", r"\top"))


def _last_factors(syntax: Syntax) -> set[str]:
    """The x and b of (Ax - b)."""
    if syntax.kind == "sum":
        return {name for term in syntax.parts for name in _last_factors(term)}
    is_call = syntax.kind == "product" and syntax.parts[-1].kind == "bracket"
    if syntax.kind in ("negative", "product") or syntax.is_bracket("(", "[", ""):
        return _last_factors(syntax.parts[-1]) if syntax.parts and not is_call else set()
    return set(spellings(syntax)) if syntax.kind == "name" else set()


def _reached(roots: list[Syntax], context: Context) -> list[Syntax]:
    """The roots, and the body of every definition that they may use."""
    seen = set()
    pending: list[tuple[Syntax, Definition | None]] = [(root, None) for root in roots]
    for syntax, within in pending:
        names = [name for name in map(primed, syntax.nodes) if name.kind == "name"]
        for name in dict.fromkeys(text for each in names for text in spellings(each)):
            definition = context.lookup(name, within)
            if definition and definition not in seen:
                seen.add(definition)
                pending.append((definition.body, definition))
    return [syntax for syntax, _ in pending]
