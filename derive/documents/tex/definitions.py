"""Read the commands that define macros, such as `\\newcommand` and `\\def`. Each returns what it assigns."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from derive.documents.tex.expander import Expander
from derive.documents.tex.meanings import Macro, Meaning, Parameter, Unknown, template
from derive.documents.tex.tex_tokens import Token, Tokens, keys, spelling

Table = dict[str, Meaning]
Definer = Callable[[Expander, Tokens], Table]

_XPARSE = re.compile(
    r"[\s+!]*(?:(?P<kind>[mosgb])|(?P<given>[OG])|t(?P<flag>\S)|(?P<paired>[dDrR])(?P<opener>\S)(?P<closer>\S))"
    r"(?:\s*\{(?P<default>(?:[^{}]|\{[^{}]*\})*)\})?\s*"
)


def _name(tokens: Tokens) -> str:
    tokens.accept("*")
    return spelling(tokens.group())


def _latex_signature(tokens: Tokens) -> tuple[Parameter, ...]:
    count, default = spelling(tokens.optional() or ()), tokens.optional()
    parameters = (Parameter(),) * (int(count) if re.fullmatch("[0-9]", count) else 0)
    if default is None:
        return parameters
    return Parameter(("]",), "[", _written(default)), *parameters[1:]


def _xparse_signature(tokens: Tokens) -> tuple[Parameter, ...] | None:
    r"""Parse an xparse argument specification, or return None if it has an unknown type of argument.

    The body of an environment has `\end` as its delimiter.
    """
    signature = _written(tokens.group())
    return None if _XPARSE.sub("", signature).strip() else tuple(map(_xparse_parameter, _XPARSE.finditer(signature)))


def _xparse_parameter(found: re.Match[str]) -> Parameter:
    default = r"\NoValue" if found["default"] is None else found["default"]
    match (found["kind"] or found["given"] or "").lower():
        case "m":
            return Parameter()
        case "b":
            return Parameter((r"\end",))
        case "o":
            return Parameter(("]",), "[", default)
        case "g":
            return Parameter(("}",), "{", default)
    if found["paired"]:
        return Parameter((found["closer"],), found["opener"], default)
    return Parameter((), found["flag"] or "*", r"\BooleanFalse")


def _written(tokens: list[Token]) -> str:
    """Text that gives these tokens when it is read again."""
    return "".join(key + " " * (key[0] == "\\" and key[-1].isalpha()) for key in keys(tokens))


Signature = Callable[[Tokens], tuple[Parameter, ...] | None]
_UNKNOWN_ARGUMENT = Unknown("a kind of argument that is not known")


def _command(tex: Expander, tokens: Tokens, signature: Signature = _latex_signature) -> Table:
    name, parameters, body = _name(tokens), signature(tokens), tuple(tokens.group())
    return {name: _UNKNOWN_ARGUMENT if parameters is None else Macro(body, parameters)}


def _provide(tex: Expander, tokens: Tokens, signature: Signature = _latex_signature) -> Table:
    ((name, meaning),) = _command(tex, tokens, signature).items()
    is_defined = tex.scopes.is_defined(name)
    if is_defined is None and meaning != tex.scopes.meaning(name):
        return {name: Unknown("whether it was defined before")}
    return {} if is_defined and tex.scopes.meaning(name) != r"\relax" else {name: meaning}


def _environment(tex: Expander, tokens: Tokens, signature: Signature = _latex_signature) -> Table:
    name, parameters, opening, closing = _name(tokens), signature(tokens), tokens.group(), tokens.group()
    if {r"\endcomment", r"\endverbatim"} & set(keys(closing)):
        return _collecting(name, (), [])
    if parameters is None:
        return {}
    if parameters[-1:] == (Parameter((r"\end",)),):
        return _collecting(name, parameters[:-1], opening + closing)
    begin, end = _grouping(name)
    return {rf"\begin{{{name}}}": Macro((begin, *opening), parameters), rf"\end{{{name}}}": Macro((*closing, end))}


def _grouping(name: str) -> Iterator[Token]:
    """Tokens that open and close the group of an environment, and are not typeset."""
    return (Token(rf"\{edge}group{{{name}}}", 0, 0) for edge in ("begin", "end"))


def _collecting(name: str, parameters: tuple[Parameter, ...], code: list[Token]) -> Table:
    """Define an environment that collects its body as its last argument."""
    begin, end = _grouping(name)
    return {rf"\begin{{{name}}}": Macro((begin, *code, end), (*parameters, Parameter((rf"\end{{{name}}}",))))}


def _environ(tex: Expander, tokens: Tokens) -> Table:
    name, parameters = _name(tokens), _latex_signature(tokens)
    body = f"#{len(parameters) + 1}"
    code = [token._replace(text=body) if token.text == r"\BODY" else token for token in tokens.group()]
    return _collecting(name, parameters, code)


def _included_comment(tex: Expander, tokens: Tokens) -> Table:
    name = _name(tokens)
    return {rf"\{edge}{{{name}}}": Macro(()) for edge in ("begin", "end")}


def _def(tex: Expander, tokens: Tokens, expanded: bool = False) -> Table:
    name, doubts = _name(tokens), tex.doubts
    parts: list[list[str]] = [[]]  # what stands before the first parameter, and after each
    for key in keys(tokens.until("{")):
        if key.startswith("#"):
            parts.append([])
        else:
            parts[-1].append(key)
    body = tex.fully(tokens.until("}")) if expanded else tokens.until("}")
    macro = Macro(tuple(body), tuple(Parameter(tuple(part)) for part in parts[1:]), tuple(parts[0]))
    return {name: macro if doubts == tex.doubts else Unknown(tex.undecided)}


def _let(tex: Expander, tokens: Tokens) -> Table:
    name = tokens.single().text
    tokens.accept("=")
    return {name: tex.scopes.meaning(tokens.single().text)}


def _new_if(tex: Expander, tokens: Tokens) -> Table:
    name = _name(tokens)
    setters = {
        "\\" + name[3:] + value: Macro(tuple(Token(text, 0, 0) for text in (r"\let", name, r"\if" + value)))
        for value in ("true", "false")
    }
    return {name: r"\iffalse", **setters}


def _operator(tex: Expander, tokens: Tokens) -> Table:
    return {_name(tokens): Macro((*Tokens(r"\operatorname{"), *tokens.group(), *Tokens("}")))}


def _paired_delimiter(tex: Expander, tokens: Tokens, extended: bool = False, affixed: bool = False) -> Table:
    name, parameters = _name(tokens), _latex_signature(tokens)
    before, left, right, after = (tokens.group() if wanted else [] for wanted in (affixed, True, True, affixed))
    inside = Macro(tuple(tokens.group()), parameters) if extended else template("#1")
    content = (token for token in inside.body if token.text != r"\delimsize")
    body = (*before, *Tokens(r"\left"), *left, *content, *Tokens(r"\right"), *right, *after)
    return {name: Macro(body, inside.parameters, sized=True)}


def _append(tex: Expander, tokens: Tokens) -> Table:
    name, more = _name(tokens), tokens.group()
    macro = tex.scopes.meaning(name)
    return {name: replace(macro, body=(*macro.body, *more))} if isinstance(macro, Macro) else {}


def _unfollowed(tex: Expander, tokens: Tokens) -> Table:
    name = _name(tokens)
    return {name: Unknown(f"{tex.command}, which is not carried out")} if name in tex.scopes.table else {}


def _each(names: str, definer: Definer) -> dict[str, Definer]:
    return {"\\" + name: definer for name in names.split()}


GLOBAL_DEFINERS = {r"\gdef", r"\xdef", r"\gappto", r"\g@addto@macro"}
DEFINERS: dict[str, Definer] = {
    **_each("newcommand renewcommand DeclareRobustCommand newrobustcmd renewrobustcmd", _command),
    **_each("providecommand providerobustcmd", _provide),
    **_each("newenvironment renewenvironment", _environment),
    **_each(
        "NewDocumentCommand RenewDocumentCommand DeclareDocumentCommand NewExpandableDocumentCommand",
        partial(_command, signature=_xparse_signature),
    ),
    **_each("ProvideDocumentCommand", partial(_provide, signature=_xparse_signature)),
    **_each("NewDocumentEnvironment RenewDocumentEnvironment", partial(_environment, signature=_xparse_signature)),
    **_each("NewEnviron RenewEnviron", _environ),
    **_each("excludecomment excludeversion", lambda tex, tokens: _collecting(_name(tokens), (), [])),
    **_each("includecomment includeversion", _included_comment),
    **_each("def gdef", _def),
    **_each("edef xdef", partial(_def, expanded=True)),
    **_each("let", _let),
    **_each("newif", _new_if),
    **_each("DeclareMathOperator", _operator),
    **_each("DeclarePairedDelimiter", _paired_delimiter),
    **_each("DeclarePairedDelimiterX", partial(_paired_delimiter, extended=True)),
    **_each("DeclarePairedDelimiterXPP", partial(_paired_delimiter, extended=True, affixed=True)),
    **_each("appto gappto g@addto@macro", _append),
    **_each(
        "foreach pgfmathsetmacro pgfmathtruncatemacro FPeval chardef mathchardef renewcommandx preto patchcmd",
        _unfollowed,
    ),
}
