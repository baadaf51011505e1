"""Typeset a user's LaTeX as MathML that holds nothing but mathematics.

latex2mathml passes links, styles and raw text through, so its tree is written out here, element by known element.
"""

import re
from html import escape, unescape
from xml.etree.ElementTree import Element

_ELEMENTS = re.compile(
    "m(ath|row|i|n|o|text|space|frac|sqrt|root|style|sub|sup|subsup|under|over|underover|table|tr|td)"
)
_ATTRIBUTES = {
    "accent", "columnalign", "displaystyle", "fence", "form", "linethickness", "lspace", "mathvariant", "maxsize",
    "minsize", "movablelimits", "rspace", "stretchy", "width",
}  # fmt: skip
_NOT_TYPESET = re.compile(r"\\(?:label|tag\*?)\{[^{}]*\}|\\(?:nonumber|notag)\b")
_DEFINES = re.compile(r"\\(?:\w*newcommand|newenvironment|def|Declare\w+)\b")


def typeset(latex: str) -> str:
    """MathML, or the LaTeX itself as code where it cannot be typeset."""
    from latex2mathml import exceptions
    from latex2mathml.converter import convert_to_element

    own = [fault for fault in vars(exceptions).values() if isinstance(fault, type)]  # they have no common base
    faults: tuple[type[Exception], ...] = (*own, LookupError, RecursionError, StopIteration, ValueError)
    code = f"<code>{escape(latex)}</code>"
    if _DEFINES.search(latex):
        return code
    try:
        tree = convert_to_element(re.sub(r"\\[lr]Vert", r"\\|", _NOT_TYPESET.sub("", latex)), display="block")
        tree.set("displaystyle", "true")
        return _serialized(tree)
    except faults:
        return code


def _serialized(element: Element) -> str:
    if element.text == "&":  # an alignment mark whose environment was left behind
        return ""
    tag = element.tag if _ELEMENTS.fullmatch(element.tag) else "mrow"
    kept = ((name, value) for name, value in element.attrib.items() if name in _ATTRIBUTES)
    attributes = "".join(f' {name}="{escape(value)}"' for name, value in kept)
    content = escape(unescape(element.text or "")) + "".join(map(_serialized, element))
    return f"<{tag}{attributes}>{content}</{tag}>"
