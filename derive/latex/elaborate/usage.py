"""How each name is used across a formula and the definitions it reaches: the evidence behind a first reading."""

from collections import Counter
from collections.abc import Iterable

from derive.latex.context import Context, Definition, signature
from derive.latex.ellipsis import has_dots
from derive.latex.syntax import (
    EMPTY,
    INDEX_LETTERS,
    Syntax,
    bare,
    binds,
    core,
    factors,
    node,
    primed,
    rewritten,
    size_names,
    spellings,
    subscripts,
    terms,
    unsigned,
)

_OF_ARRAYS = ("tr", "det", "diag", "softmax")
_MOMENTS = ("E", "E_bb", "Var", "var", "Cov", "cov")


class Usage:
    def __init__(self, roots: Iterable[Syntax], context: Context) -> None:
        self.mentions: Counter[str] = Counter()
        self.labels: set[str] = set()  # the names mentioned, also with their subscripts taken as labels
        self.whole: set[str] = set()  # used without index or argument
        self.values: set[str] = set()  # used without an argument
        self.arrays: set[str] = set()  # transposed or in a norm, alone or as a term
        self.targets: set[str] = set()  # alone in a norm, or one side of a distance
        self.operands: set[str] = set()  # after a capital, as the w of Xw is
        self.multiplied: set[str] = set()  # standing where a matrix would, as the X of Xw does
        self.bold: set[str] = set()
        self.indexed: dict[str, int] = {}  # used with a running index, and the rank that this suggests
        self.applied: dict[str, Syntax] = {}  # followed by a bracket, and the first such bracket
        self.signatures: dict[str, tuple[Syntax, ...]] = {}  # the first such bracket that holds only names
        self.sizes: set[str] = set()
        self.sets: set[str] = set()  # the S of i ∈ S, if it can hold all the indices; it stands for their number too
        self.subsets: dict[str, int] = {}  # any other set of indices, and the rank of the array that marks its members
        self.variables: dict[str, Syntax] = {}  # what is differentiated by
        self.dependents: dict[str, list[Syntax]] = {}  # y in dy/dx, with each such x
        self.differentials: dict[str, Syntax] = {}  # x in dx
        self.averaged: set[str] = set()  # under an expectation, and so not the constant that the letter usually is
        self.has_arrays = False
        self.has_moments = False  # then X and W are as likely random numbers as matrices
        self.counts_from_zero = False
        self.has_open_sum = False  # one without an upper bound
        self.has_distinct_pairs = False  # a sum over i < j or i ≠ j
        reached = _reached(roots, context)
        bigs = [each for root in reached for each in root.find("big")]
        self.running = {*INDEX_LETTERS, *(letter for big in bigs for letter in binds(big))}
        scripts = {letter for root in reached for letter in subscripts(root)}
        self.running |= {letter for letter in scripts if letter.partition("_prime")[0] in self.running}
        self.derivatives = sum(each.kind in ("derivative", "nabla") for root in reached for each in root.nodes)
        self.free_indices = {letter for root in reached for letter in _free_letters(root)}
        for root in reached:
            self._visit(root)
        described = {name for assumption in context.assumptions for name in assumption.parts[0].names}
        if self.subsets or len(self.sets) > 1 or self.sets & described:
            self.subsets, self.sets = dict.fromkeys(self.sets, 1) | self.subsets, set()
        self.sizes |= self.sets
        for name in self.mentions:
            self._note_context(name, context)
        self.stated_sizes = frozenset(self.sizes)

    def _note_context(self, name: str, context: Context) -> None:
        for declaration in context.declarations.get(name, ()):
            axes = [axis for axis in declaration.axes if axis]
            self.has_arrays |= declaration.firm and len(declaration.axes) > 1
            self.counts_from_zero |= any(first.text == "0" for first, _ in axes)
            self.sizes.update(size for axis in axes for end in axis for size in size_names(end))
        if name in self.indexed and (definition := context.definitions.get(name)):  # r_i, where r = y - Xw
            self.has_arrays |= not definition.head.parts and _has_capitals(definition.body)

    def _visit(self, syntax: Syntax, as_value: bool = True) -> None:
        parts = syntax.parts
        self.counts_from_zero |= has_dots(parts) and any(each.text == "0" for each in parts[0].nodes)
        match syntax.kind:
            case "name":
                self._name(syntax, as_value)
            case "big" if syntax.text in ("sum", "prod"):
                self._limits(*parts)
            case "derivative":
                self._derivative(parts[0], parts[1:])
                self._visit(parts[0], as_value=core(bare(parts[0])).kind != "name")
                parts = parts[1:]
            case "product":
                for neighbours in zip((EMPTY, *parts), parts, (*parts[1:], EMPTY), strict=False):
                    self._factor(*neighbours, first=parts[0])
                parts = ()
            case "power" | "prime":
                self._visit(parts[0], as_value)
                parts = parts[1:]
                if _is_transposed(syntax) and (syntax.kind == "power" or _is_bracket_of_capitals(syntax.parts[0])):
                    self.has_arrays, parts = True, ()
                    self.arrays |= _last_factors(syntax.parts[0])
            case "index":
                self.has_arrays |= _is_bracket_of_capitals(parts[0])
                if parts[0].is_bracket("‖") and _has_capitals(parts[1]) and parts[1].text != "F":
                    self.multiplied |= _last_factors(core(parts[1]))  # the weights of a norm
            case "quality":
                self.has_arrays |= "definite" in syntax.text
            case "bracket" if syntax.text == "‖":
                self._norm(parts[0])
                if len(compared := terms(parts[0])) <= 2:
                    self.targets.update(each.text for each in map(unsigned, compared) if each.is_letter)
            case "word":
                self.has_arrays |= syntax.text.lower() in _OF_ARRAYS
        for part in parts:
            self._visit(part)

    def _name(self, name: Syntax, as_value: bool) -> None:
        self.mentions[name.text] += 1
        self.labels.update(spellings(name))
        if name.bold:
            self.bold.add(name.text)
            self.has_arrays = True
        is_power = name.look.raised and name.parts[0].kind == "sum"
        if not is_power and any(index.names & self.running or index.names & self.sizes for index in name.parts):
            rank = len(name.parts) + (name.bold and len(name.parts) == 1)
            self.indexed[name.text] = max(rank, self.indexed.get(name.text, 0))
        elif as_value and not name.parts:
            self.whole.add(name.text)
        if as_value:
            self.values.add(name.label.text if name.parts and name.text not in self.indexed else name.text)

    def _limits(self, below: Syntax, above: Syntax, body: Syntax) -> None:
        self.has_open_sum |= above is EMPTY
        self.sizes |= size_names(above)
        self.has_distinct_pairs |= any(each.text in ("<", ">", "!=") for each in below.nodes)
        self.counts_from_zero |= below.kind == "relation" and below.parts[1].text == "0"
        for each in below.nodes:
            if each.text in (r"\in", r"\notin") and factors(each.parts[1])[0].kind == "name":
                self._membership(each, subscripts(body), is_bounded=above is not EMPTY)

    def _membership(self, relation: Syntax, indices: set[str], is_bounded: bool) -> None:
        subject, space = relation.parts
        head, *arguments = factors(space)
        count = len(subject.parts) if subject.kind == "bracket" and subject.names <= indices else 1
        rank = count + len(head.parts) + sum(len(argument.parts) for argument in arguments)
        are_values = subject.names.isdisjoint(indices | INDEX_LETTERS)
        if are_values and subscripts(head).isdisjoint(self.running):
            self.sizes |= size_names(space) if space.kind == "name" else set()
        elif rank == 1 and relation.text == r"\in" and not is_bounded:
            self.sets.add(head.text)
        else:
            self.subsets[head.text] = rank

    def _norm(self, inner: Syntax) -> None:
        """Record that the operand of a norm is an array, and so that the A of ‖A(x - b)‖ is a matrix."""
        self.has_arrays = True
        self.arrays |= _last_factors(inner)
        for term in terms(inner):
            match factors(unsigned(term)):
                case *_, Syntax("name", text), Syntax("bracket", "(", (Syntax("sum") as operand,)) if text[0].isupper():
                    self.multiplied.add(text)
                    self._norm(operand)

    def _factor(self, before: Syntax, item: Syntax, after: Syntax, first: Syntax) -> None:
        head, operator, following = core(item), core(before), core(after)
        is_applied = head.kind == "name" and following.is_bracket("(")
        is_operand = operator.kind == "nabla" or (operator.kind == "derivative" and operator.parts[0] is EMPTY)
        is_differential = item.is_letter and item.text == "d" and following.kind in ("name", "bracket", "word")
        if head.kind == "name":
            self._among_arrays(before, item, after, first)
        if is_applied:
            self.applied.setdefault(head.text, following)
            if found := signature(node("product", head, following)):
                self.signatures.setdefault(head.text, found[1])
        if head.text in _MOMENTS and following.is_bracket("(", "[", r"\{"):
            self._moment(following)
        if is_operand:
            variables = operator.parts[1:] if operator.kind == "derivative" else operator.parts
            self._derivative(item if after is EMPTY else EMPTY, variables)
        if is_differential and following.kind == "name":
            self.differentials[following.text] = following
        self._visit(item, as_value=not (is_applied or is_operand or is_differential))

    def _moment(self, bracket: Syntax) -> None:
        """Record the names that an expectation shows to be random variables: the e of E[e²], or the I of E[I]."""
        names = rewritten(bracket, lambda each: each.parts[1] if _is_exponential(each) else None).names
        self.has_moments = True
        self.averaged |= names if len(names) == 1 else names & {"e"}

    def _among_arrays(self, before: Syntax, item: Syntax, after: Syntax, first: Syntax) -> None:
        """Record what a name's position in a product suggests about its shape."""
        head = core(item)
        if core(before).kind == "name" or core(after).kind in ("name", "word") or _is_transposed(before):
            self.multiplied.update(spellings(head))
            self.has_arrays |= head.look.letter == "W" and not self.has_moments
        if item is not head or after is not EMPTY:
            return
        if _is_transposed(first):
            self.arrays |= {*spellings(item), *_last_factors(core(first))}
        if before.kind == "name" and before.text[0].isupper():
            self.operands.update(spellings(item))
            self.has_arrays |= before.text == "X" and not (before.parts or self.has_moments) and item.text[0].islower()
            if before.text == "X" and before.parts and not item.parts:
                self.arrays |= {before.text, item.text}

    def _derivative(self, operand: Syntax, variables: tuple[Syntax, ...]) -> None:
        names = [core(variable) for variable in variables if core(variable).kind == "name"]
        self.variables |= {variable.text: variable for variable in names}
        if (dependent := bare(operand)).kind == "name":
            others = [variable for variable in names if variable.text != dependent.text]
            self.dependents.setdefault(dependent.text, []).extend(others)


def _free_letters(syntax: Syntax) -> set[str]:
    """Return the letters that occur outside every sum that has them in its lower limit."""
    inner = {letter for part in syntax.parts for letter in _free_letters(part)}
    if syntax.kind == "big":
        return inner - syntax.parts[0].names
    return {syntax.text} if syntax.is_letter else inner


def _is_exponential(syntax: Syntax) -> bool:
    return syntax.kind == "power" and syntax.parts[0].text == "e" and syntax.parts[1].kind != "number"


def _has_capitals(syntax: Syntax) -> bool:
    return any(name[0].isupper() for name in syntax.names)


def _is_bracket_of_capitals(syntax: Syntax) -> bool:
    return syntax.kind == "bracket" and _has_capitals(syntax)


def _is_transposed(syntax: Syntax) -> bool:
    is_primed = syntax.kind == "prime" and syntax.text == "1" and bool(syntax.parts[0].parts)
    return is_primed or (syntax.kind == "power" and syntax.parts[1].text in ("T", r"\top"))


def _last_factors(syntax: Syntax) -> set[str]:
    """Return the names that end each term, such as the x and b of (Ax - b)."""
    if syntax.kind == "sum":
        return {name for term in syntax.parts for name in _last_factors(term)}
    is_call = syntax.kind == "product" and syntax.parts[-1].kind == "bracket"
    if syntax.kind in ("negative", "product") or syntax.is_bracket("(", "[", ""):
        return _last_factors(syntax.parts[-1]) if syntax.parts and not is_call else set()
    return set(spellings(syntax)) if syntax.kind == "name" else set()


def _reached(roots: Iterable[Syntax], context: Context) -> list[Syntax]:
    """Return the roots, and the body of every definition that they may use."""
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
