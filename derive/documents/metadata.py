"""Read YAML metadata: a page's front matter, or the settings of a book."""

import re
from collections.abc import Iterator

import yaml

from derive.documents.tex.macros import Macros
from derive.documents.tex.meanings import template

_TYPESET = ("title", "subtitle", "abstract", "description")


def parsed(text: str) -> yaml.MappingNode | None:
    """The metadata in a text, or None if it is not a YAML mapping. Nothing is constructed from it."""
    try:
        node = yaml.compose(text, yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError):
        return None
    return node if isinstance(node, yaml.MappingNode) else None


def typeset_fields(metadata: yaml.MappingNode) -> Iterator[tuple[int, int]]:
    """The spans of the values that are shown on the page."""
    for key, value in metadata.value:
        if key.value in _TYPESET and isinstance(value, yaml.ScalarNode):
            yield value.start_mark.index, value.end_mark.index


def learn_from_metadata(macros: Macros, text: str) -> None:
    """Read macros from YAML metadata: preambles in its strings, and those of MyST or MathJax in its mappings."""
    waiting, seen = [("", parsed(text))], set()
    for key, node in waiting:
        if id(node) in seen:  # through an alias
            continue
        seen.add(id(node))
        match node:
            case yaml.ScalarNode() if "\\" in node.value:
                macros.learn(node.value)
            case yaml.SequenceNode():
                waiting += [("", item) for item in node.value]
            case yaml.MappingNode() if key.lower() in ("math", "macros"):
                macros.define({"\\" + name.lstrip("\\"): template(body) for name, body in _bodies(node)})
            case yaml.MappingNode():
                waiting += [(name.value, value) for name, value in node.value if isinstance(name.value, str)]


def _bodies(macros: yaml.MappingNode) -> Iterator[tuple[str, str]]:
    """Yield each macro's name and body. The value is the body, a list [body, arity], or a mapping with a `macro`."""
    for name, node in macros.value:
        match node.value:
            case (
                str(body)
                | [yaml.ScalarNode(value=body), _]
                | [(yaml.ScalarNode(value="macro"), yaml.ScalarNode(value=body)), *_]
            ):
                if re.fullmatch(r"\\?[A-Za-z]+", str(name.value)):
                    yield name.value, body
