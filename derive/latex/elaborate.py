"""Syntax to a typed formula: one case for each kind of node."""

from dataclasses import replace
from fractions import Fraction
from typing import cast, get_args

from derive.formula import nodes as n
from derive.formula.nodes import Formula
from derive.formula.shapes import as_matrix, squeezed
from derive.latex import algebra, binders, calls, derivatives, names
from derive.latex.ellipsis import has_dots, is_dots
from derive.latex.products import read_product
from derive.latex.reader import Reader
from derive.latex.syntax import EMPTY, Syntax, bare, binds, factors, node, one, primed, subscripts, unbound

MAX_DIGITS = 1000
_OF_SQUARES = ("square", "symmetric", "positive definite", "positive semidefinite", "diagonal", "invertible")


def elaborate(r: Reader, syntax: Syntax) -> Formula:
    parts = syntax.parts
    match syntax.kind:
        case "value" if syntax.value is not None:
            return syntax.value
        case "name":
            return names.read_name(r, syntax)
        case "number":
            return _number(r, syntax)
        case "sum":
            return algebra.plus(r, syntax, binders.dotted_sum(r, parts) if has_dots(parts) else _terms(r, parts))
        case "negative":
            return n.Neg(r.value(parts[0]))
        case "product":
            return read_product(r, parts)
        case "fraction":
            return algebra.divide(r, syntax, r.value(parts[0]), r.value(parts[1]))
        case "power":
            return _power(r, syntax, *parts)
        case "index":
            return _indexed(r, syntax, parts[0], parts[1:])
        case "prime":
            return _prime(r, syntax, parts[0], int(syntax.text))
        case "bracket":
            return _bracket(r, syntax)
        case "matrix":
            return _cases(r, syntax) if syntax.text == "cases" else _matrix(r, syntax, [row.parts for row in parts])
        case "row":
            return _list(r, syntax, parts)
        case "big":
            return binders.read_big(r, syntax)
        case "call":
            return calls.call(r, parts[0], parts[1])
        case "derivative" if parts[0] is not EMPTY:
            return derivatives.leibniz(r, syntax, r.value(parts[0]), parts[1:])
        case "root":
            radicand = r.value(parts[0])
            return radicand ** (1 / r.scalar(parts[1])) if parts[1:] else n.call("sqrt", radicand)
        case "factorial":
            return n.call("factorial", r.value(parts[0]))
        case "binomial" if not syntax.text or r.choose("binomials", {True: 0, False: 0.4}):
            return n.call("binomial", *map(r.scalar, parts))
        case "binomial":
            return _list(r, syntax, parts)
        case "relation":
            return _relation(r, syntax, *parts)
        case "quality":
            return _quality(r, syntax, r.value(parts[0]))
        case "sign" if syntax.text == r"\infty":
            return n.Constant("infinity")
        case "error":
            raise parts[0].error(syntax.text)
        case "word" | "nabla" | "derivative":
            return read_product(r, [syntax])
    raise syntax.error(f"{syntax.text or 'this'} cannot stand here")


def _number(r: Reader, syntax: Syntax) -> Formula:
    if len(syntax.text) > MAX_DIGITS:
        raise syntax.error(f"the number has more than the limit of {MAX_DIGITS} digits")
    places = 0 if "e" in syntax.text.lower() else len(syntax.text.partition(".")[2])
    number = n.Number(Fraction(syntax.text), places)
    if syntax.look.font and syntax.text in ("0", "1"):
        rank = r.choose(("filled", syntax.span), {1: 0, 2: 0.3, 0: 0.6 if syntax.text == "0" else 2})
        return n.Filled(number, tuple(r.run.sizes.unknown() for _ in range(rank))) if rank else number
    return number


def _terms(r: Reader, terms: tuple[Syntax, ...]) -> list[Formula]:
    """The terms of a sum. A Σ also takes in later terms that use its index."""
    values = []
    while terms:
        term, terms = terms[0], terms[1:]
        big = _last_factor(term)
        letters = set(binds(big)) - r.bound.keys() if big.kind == "big" and big.text in ("sum", "lim") else set()
        users = [k for k, later in enumerate(terms) if letters and letters & {each.text for each in unbound(later)}]
        if users and r.choose(("takes in", big.span), {True: 0, False: 0.5}):
            body = node("sum", big.parts[2], *terms[: users[-1] + 1])
            term, terms = _with_last_factor(term, big.holding(*big.parts[:2], body)), terms[users[-1] + 1 :]
        values.append(r.value(term))
    return values


def _last_factor(term: Syntax) -> Syntax:
    return _last_factor(term.parts[-1]) if term.kind in ("negative", "product") else term


def _with_last_factor(term: Syntax, last: Syntax) -> Syntax:
    is_compound = term.kind in ("negative", "product")
    return term.holding(*term.parts[:-1], _with_last_factor(term.parts[-1], last)) if is_compound else last


def _power(r: Reader, syntax: Syntax, base: Syntax, exponent: Syntax) -> Formula:
    if base.kind == "index" and base.parts[0].is_bracket("[") and len(base.parts) == 2 and _is_limit(base.parts[1]):
        return _between(r, base.parts[0].parts[0], base.parts[1], exponent)
    unsigned = exponent.parts[0] if exponent.kind == "negative" else exponent
    if _is_transpose(r, base, unsigned):
        value = r.value(base)
        return algebra.transpose(r, syntax, value if unsigned is exponent else algebra.power(r, syntax, value, -n.ONE))
    if exponent.is_sign("+", r"\dagger"):
        value = r.value(base)
        if exponent.text == "+" and not value.shape:
            r.penalise(0.6, syntax, value)
            return n.call("max", 0, value)
        r.penalise(3 * (len(value.shape) != 2), syntax, value)
        return n.Opaque("pseudoinverse", (value,), squeezed(*reversed(as_matrix(value.shape))))
    if exponent.kind == "product" and exponent.parts[0].is_sign(r"\odot"):
        return n.Pow(*algebra.entrywise(r, syntax, [r.value(base), r.value(one("product", factors(exponent)[1:]))]))
    if base.is_letter and base.text == "e" and not base.bold and _is_eulers(r, exponent):
        return n.call("exp", r.value(exponent))
    return algebra.power(r, syntax, r.value(base), replace(r, reach=()).value(exponent))


def _is_limit(below: Syntax) -> bool:
    return below.kind in ("relation", "number", "negative") or below.text == "a"


def _between(r: Reader, body: Syntax, below: Syntax, above: Syntax) -> Formula:
    """[a_k]_{k=1}^N is an array, and [F]_0^1 a difference."""
    if below.kind == "relation" and below.parts[0].is_letter and below.parts[0].text not in "xt":
        axis = n.Range(r.scalar(below.parts[1]), r.scalar(above))
        inside, index = r.binding(below.parts[0], axis)
        return n.Array(inside.value(body), index, axis)
    return binders.evaluated(r, body, below, above)


def _is_transpose(r: Reader, base: Syntax, exponent: Syntax) -> bool:
    if exponent.is_sign(r"\top"):
        return True
    if not exponent.is_letter or exponent.text not in ("T", "t") or exponent.text in r.bound or base.kind == "number":
        return False
    if exponent.text == "T" and "T" not in r.survey.whole:
        return True
    is_likely = exponent.text == "T" or base.bold
    return r.choose((exponent.text, "transposes", base.names), {is_likely: 0, not is_likely: 2.2})


def _is_eulers(r: Reader, exponent: Syntax) -> bool:
    """e² may be a squared error; e^{-z} is never one."""
    definition = r.definition("e")
    is_own = "e" in r.bound or "e" in r.run.parameters or "e" in r.run.context.declarations
    return not (is_own or (definition and exponent.kind == "number"))


def _indexed(r: Reader, syntax: Syntax, base: Syntax, scripts: tuple[Syntax, ...]) -> Formula:
    if base.kind == "number":
        condition = bare(scripts[0].parts[0] if scripts[0].is_bracket("[", r"\{") else scripts[0])
        if condition.kind == "relation":
            return n.Indicator(r.value(condition))
        sizes = [size for script in scripts for size in factors(script) if not size.is_sign(r"\times")]
        r.survey.sizes |= node("row", *sizes).names
        return n.Filled(n.Number(Fraction(base.text)), tuple(n.upto(r.scalar(size)) for size in sizes))
    if base.is_bracket("‖", "|"):
        return _norm(r, base, scripts[0])
    if scripts[0].is_sign("+"):
        return n.call("max", 0, r.value(base))
    indices = names.indices_of(r, scripts)
    if base.kind == "name" or (all(indices) and names.reaches_inside(r, base)):
        return replace(r, reach=tuple(dict.fromkeys([*r.reach, *filter(None, indices)]))).value(base)
    return algebra.index(r, syntax, r.value(base), indices)


def _prime(r: Reader, syntax: Syntax, base: Syntax, count: int) -> Formula:
    """A prime transposes, differentiates, or makes another name."""
    label = primed(syntax)
    if label.kind == "name" and (r.knows(label.text) or r.knows(names.resolved(r, label).text)):
        return r.value(label)
    costs = {"transpose": 0.2 if count == 1 else 9, "derivative": 2.2} | ({"label": 2.0} if label is not syntax else {})
    if base.kind == "name":
        definition = r.run.context.definitions.get(base.text)
        if (
            base.text in r.survey.applied
            or base.text in r.run.context.functions
            or (definition and definition.parameters)
        ):
            costs["derivative"] = 0.1
        if base.text[0].isupper() and (base.bold or base.text in r.run.context.declarations):
            del costs["label"]
        elif base.parts and base.text not in r.survey.indexed and base.text[0].islower():
            costs["label"] = 0
    meant = r.choose(("prime", base.names, count), costs)
    if meant == "label":
        r.run.doubts.append("the prime may stand for a derivative")
        return r.value(label)
    value = r.value(base)
    if meant == "transpose":
        return algebra.transpose(r, syntax, value)
    if isinstance(value, n.Symbol | n.Entry):
        raise syntax.error("nothing says what this is a function of")
    return derivatives.primed(r, syntax, value, count)


def _bracket(r: Reader, syntax: Syntax) -> Formula:
    items = tuple(item for item in syntax.parts if not item.is_sign(";"))
    if not items or any(item.is_sign("|", "‖") for item in items):
        raise syntax.error("this bracket holds no expression" if not items else "conditional notation is not supported")
    match syntax.text, len(items):
        case "‖", _:
            return _norm(r, syntax, Syntax("number", "2"))
        case "|", _:
            return _bars(r, syntax, r.value(items[0]))
        case r"\langle", 2:
            return algebra.inner(r, syntax, r.value(items[0]), r.value(items[1]))
        case r"\lfloor" | r"\lceil", 1:
            return n.call("floor" if syntax.text == r"\lfloor" else "ceiling", r.value(items[0]))
        case "[", 1 if items[0].kind == "relation":
            return n.Indicator(r.value(items[0]))
        case "" | "(" | "[" | r"\{", 1:
            return r.value(items[0])
        case "(" | "[" | r"\langle", _:
            column = _list(r, syntax, items)
            is_row = (len(column.shape) == 2 or syntax.text == "[") and items == syntax.parts
            return n.Transpose(column) if r.choose(("list", syntax.span), {is_row: 0, not is_row: 0.1}) else column
    raise syntax.error("sets and intervals have no value")


def _bars(r: Reader, syntax: Syntax, inner: Formula) -> Formula:
    """An absolute value, the length of a vector, or a determinant."""
    if not inner.shape:
        return n.call("abs", inner)
    options = {"determinant": 0.0} if len(inner.shape) == 2 else {}
    meant = r.choose(("bars", syntax.span), options | {"norm": 0.5, "entrywise": 0.7})
    if meant == "determinant":
        return n.Det(inner) if algebra.square(r, syntax, inner) else n.ONE
    return n.Norm(inner, n.TWO) if meant == "norm" else n.call("abs", inner)


def _norm(r: Reader, bars: Syntax, kind: Syntax) -> Formula:
    inner = r.value(bars.parts[0])
    if not inner.shape:
        r.penalise(3, bars, inner)
        return n.call("abs", inner)
    is_matrix = len(inner.shape) == 2 and not algebra.is_row(inner)
    if kind.text in ("F", "Fro", "fro"):
        r.penalise(2.5 * (not is_matrix), bars, inner)
        return n.Norm(inner, n.TWO)
    order = r.value(kind)
    if order.shape or kind.text.isupper():
        raise kind.error("a norm weighted by a matrix is not supported; write it as a product")
    if is_matrix:
        r.penalise(0.4, bars, inner)
        if order == n.TWO and not r.run.strict and r.choose("spectral norms", {False: 0, True: 0.1}):
            return n.Entry(n.Opaque("singular values", (inner,), (r.run.sizes.unknown(),)), (n.ONE,))
        r.run.doubts += ["the norm of a matrix may be an operator norm"] * (order != n.TWO)
    return n.Norm(inner, order)


def _list(r: Reader, syntax: Syntax, items: tuple[Syntax, ...]) -> Formula:
    """The items one below the other. Vectors become rows."""
    blocks = binders.dotted_list(r, items) if has_dots(items) else [r.value(item) for item in items]
    if (
        len(blocks) > 1
        and not has_dots(items)
        and len({block.shape for block in blocks}) == 1
        and len(blocks[0].shape) == 1
    ):
        if r.choose(("side by side", syntax.span), {True: 0, False: 0.3}):
            blocks = [n.Transpose(block) for block in blocks]
    return algebra.grid(r, syntax, [[block] for block in blocks])


def _matrix(r: Reader, syntax: Syntax, rows: list[tuple[Syntax, ...]]) -> Formula:
    if not rows:
        raise syntax.error("the matrix is empty")
    if not any(map(has_dots, rows)):
        return algebra.grid(r, syntax, [[n.ZERO if cell is EMPTY else r.value(cell) for cell in row] for row in rows])
    if len(rows) == 1:
        return n.Transpose(_list(r, syntax, rows[0]))
    if all(len(row) == 1 for row in rows):
        blocks = binders.dotted_list(r, [row[0] for row in rows])
        return algebra.grid(r, syntax, [[_stacked(r, syntax, block)] for block in blocks])
    lines = tuple(node("row", *row) for row in rows)
    blocks = (
        binders.dotted_list(r, lines) if any(map(is_dots, lines)) else [n.Transpose(r.value(line)) for line in lines]
    )
    return algebra.grid(r, syntax, [[block] for block in blocks])


def _stacked(r: Reader, syntax: Syntax, block: Formula) -> Formula:
    """x_1ᵀ over ... over x_nᵀ is the matrix with those rows."""
    if isinstance(block, n.Array) and algebra.is_row(block.body):
        return replace(block, body=n.Transpose(block.body))
    if isinstance(block, n.Array) and block.body.shape:
        r.penalise(2, syntax, block)
    return block


def _cases(r: Reader, syntax: Syntax) -> Formula:
    values, conditions = [], []
    for number, row in enumerate(syntax.parts, 1):
        value, condition = row.parts if len(row.parts) == 2 else (row, row)
        if condition.kind != "relation" and not (condition is EMPTY and number == len(syntax.parts)):
            raise (row if condition is EMPTY else condition).error("each case needs a condition, such as x > 0")
        values.append(r.value(value))
        conditions += [] if condition is EMPTY else [r.value(condition)]
    if not values:
        raise syntax.error("there are no cases")
    fitted = algebra.entrywise(r, syntax, [*values, *conditions])
    return n.Cases(fitted[: len(values)], fitted[len(values) :])


def _relation(r: Reader, syntax: Syntax, *sides: Syntax) -> Formula:
    if syntax.text in ("and", "or"):
        return n.Logic("and" if syntax.text == "and" else "or", tuple(map(r.value, sides)))
    indefinite = [each for each in syntax.nodes if each.text == "int" and each.parts[:2] == (EMPTY, EMPTY)]
    if indefinite and syntax.text == "=":
        sides = tuple(_differentiated(side, indefinite[0].parts[3]) for side in sides)
    if syntax.text in get_args(n.Relation):
        return algebra.compare(r, syntax, cast(n.Relation, syntax.text), *map(r.value, sides))
    subject, space = sides
    if syntax.text != r"\in" or not space.is_bracket(r"\{", "[") or not space.parts:
        raise syntax.error(f"this use of {syntax.text} is not supported")
    if has_dots(space.parts) or space.text == "[":
        r.survey.sizes |= space.parts[-1].names
        return n.Member(
            r.value(subject), n.Range(r.scalar(space.parts[0]) if space.parts[1:] else n.ONE, r.scalar(space.parts[-1]))
        )
    signed = [(item.parts[0], (-1, 1)) if item.kind == "either sign" else (item, (1,)) for item in space.parts]
    values = [r.scalar(item) if sign > 0 else -r.scalar(item) for item, signs in signed for sign in signs]
    folded = [
        n.Number(-v.operand.value) if isinstance(v, n.Neg) and isinstance(v.operand, n.Number) else v for v in values
    ]
    return n.Member(r.value(subject), tuple(folded))


def _differentiated(side: Syntax, variable: Syntax) -> Syntax:
    """Antiderivatives are equal if their derivatives are."""
    terms = side.parts if side.kind == "sum" else (side,)
    integrals = [
        term for term in terms if (last := _last_factor(term)).text == "int" and last.parts[:2] == (EMPTY, EMPTY)
    ]
    integrands = [_with_last_factor(term, node("bracket", _last_factor(term).parts[2], text="(")) for term in integrals]
    others = [term for term in terms if term not in integrals]
    return one("sum", integrands + [node("derivative", one("sum", others), variable) for _ in others[:1]])


def _quality(r: Reader, syntax: Syntax, subject: Formula) -> Formula:
    if syntax.text in _OF_SQUARES or (syntax.text == "orthogonal" and subject.shape):
        algebra.square(r, syntax, subject)
    if syntax.text == "square":
        return n.Compare("=", n.ONE, n.ONE)
    return n.Has(subject, cast(n.Quality, syntax.text))


def quantified(r: Reader, syntax: Syntax) -> Formula:
    """An assumption, as a statement about whole arrays: y_j > 0 holds for each j."""
    letters = {each.text: each for each in unbound(syntax) if each.is_letter and each.text in subscripts(syntax)}
    binders_: list[tuple[n.Symbol, n.Range]] = []
    for text, letter in letters.items():
        if text in r.survey.running and text not in r.survey.sizes:
            r, symbol = r.binding(letter, axis := r.run.sizes.unknown())
            binders_.append((symbol, axis))

    def whole(side: Formula) -> Formula:
        for symbol, axis in reversed(binders_) if not isinstance(side, n.Number) else ():
            is_last_index = isinstance(side, n.Entry) and side.indices[-1] == symbol and symbol not in side.indices[:-1]
            if isinstance(side, n.Entry) and is_last_index and None not in side.indices:
                side = n.Entry(side.base, side.indices[:-1]) if side.indices[1:] else side.base
            else:
                side = n.Array(side, symbol, axis)
        return side

    match fact := r.value(syntax):
        case n.Compare("=", left, n.Transpose(right)) | n.Compare("=", n.Transpose(left), right) if left == right:
            return n.Has(left, "symmetric")
        case n.Compare(relation, left, right):
            return n.Compare(relation, whole(left), whole(right))
        case n.Member(subject, values):
            return n.Member(whole(subject), values)
        case n.Has(subject, "integer" | "random" as quality):
            return n.Has(whole(subject), quality)
    return fact
