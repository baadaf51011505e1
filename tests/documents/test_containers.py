"""A formula is found in whatever it stands in, unless that is code or a comment."""

import json
import random
import re
from textwrap import indent

import pytest
from docutils import nodes
from docutils.core import publish_doctree

from derive.documents import Math, read_text


def sources(text, kind="markdown"):
    found = [piece for piece in read_text(text, kind).pieces if isinstance(piece, Math)]
    assert not any(math.problem for math in found)
    return [math.source for math in found]


def hanging(marker, body, width):
    return marker + indent(body, " " * width).lstrip(" ")


def rst(rng, depth):
    """Nested blocks, with @ for each formula."""
    leaves = [
        "So :math:`@`.",
        ".. math:: @",
        ".. math::\n   :name: n@\n\n   @",
        "``:math:`@```",
        ".. rubric:: :math:`@`",
    ]
    if not depth:
        return rng.choice(leaves)
    body = "Text.\n\n" + "\n\n".join(rst(rng, rng.randrange(depth)) for _ in range(2))
    openers = [".. note:: :math:`@`", ".. admonition:: On :math:`@`", ".. container:: box", ".. code:: tex", "Code::"]
    openers += [".. figure:: a.png\n   :width: 5", ".. a comment", "Quoted:"]
    if rng.random() < 0.6:
        return f"{rng.choice(openers)}\n\n{indent(body, '   ')}"
    marker = rng.choice(["- ", "1. ", ".. [#] ", ":field: "])
    return hanging(marker, rng.choice([body, leaves[2]]), len(marker))


def numbered(text):
    numbers = iter(range(10**6))
    return re.sub("@", lambda _: f"x{next(numbers)}", text)


def test_random_restructuredtext_gives_what_docutils_gives():
    rng = random.Random(0)
    text = numbered("\n\nBreak.\n\n".join(rst(rng, 3) for _ in range(40)))
    settings = {"report_level": 5, "syntax_highlight": "none", "docinfo_xform": False}
    tree = publish_doctree(text, settings_overrides=settings)
    expected = [node.astext() for node in tree.findall(lambda node: isinstance(node, nodes.math | nodes.math_block))]
    assert len(expected) > 50
    assert sources(text, "rst") == expected


def markdown(rng, depth):
    """Nested blocks, with @ for each formula that is shown and ! for each that is not."""
    if not depth:
        shown = ["So $@$.", "$$\n@\n$$", "## On $@$", "```{math} @\n```", "```{math}\n:label: a\n@\n```"]
        return rng.choice([*shown, "`$!$`", "```python\n$!$\n```", "```{code-cell}\n$!$\n```", "<!-- $!$ -->"])
    body = "Text.\n\n" + "\n\n".join(markdown(rng, rng.randrange(depth)) for _ in range(2))
    if rng.random() < 0.5:
        fence = rng.choice("`:") * (3 + depth)
        return f"{fence}{rng.choice(['{note} $@$', '{figure} a.png', '{grid-item}', '{my-own}'])}\n{body}\n{fence}"
    return hanging(rng.choice(["-   ", "(a) ", "ii. ", "[^n]: ", "Term\n\n:   ", "??? note\n\n    "]), body, 4)


def test_random_markdown_gives_the_formulas_that_it_shows():
    rng = random.Random(0)
    text = numbered("\n\nBreak.\n\n".join(markdown(rng, 3) for _ in range(60)))
    assert sources(text) == re.findall(r"x\d+", text)


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("markdown", "---\n\n$$a$$\n\n---\n"),
        ("markdown", "---\n## Exercise\n$$a$$\n---\n"),
        ("markdown", "---\ntitle: On $a$\nkeywords: $b$\n---\n"),
        ("markdown", "---\nmath:\n  '\\f': '#1'\n---\n$\\f{a}$"),
        ("markdown", '---\nheader-includes: "\\\\def\\\\f{a}"\n---\n$\\f$'),
        ("markdown", "\\newcommand{\\f}{\n  a\n}\n\n$\\f$"),
        ("markdown", "::: {.hidden}\n$\\def\\f{a} b$\n:::\n\n$\\f$"),
        ("markdown", '```{r}\n#| fig-cap: "$a$"\nx$b$c\n```'),
        ("markdown", "```{code-block} python\n:caption: $a$\n$b$\n```"),
        ("markdown", "```{eval-rst}\nSo :math:`a`, not ``:math:`b```.\n```"),
        ("markdown", "```{=latex}\n\\[a\\] % $b$\n```"),
        ("markdown", '<script type="math/tex; mode=display">a</script>'),
        ("markdown", "[//]: # ($b$)\n\n{% comment %}$c$ {% endcomment %} {/* $d$ */} [$a$](x?$e$)"),
        ("markdown", '%$b$\n\n<span title="$c$">$a$</span> <https://example.org/$d$e>'),
        ("markdown", "Term\n: ```\n  $b$\n  ```\n\n$a$"),
        ("markdown", "```{figure} a.png\n:alt: $b$\n\n$a$\n```"),
        ("markdown", "\\def\\f{a} So $\\f$."),
        ("rst", ":math:`a`\n=========\n\nText"),
        ("rst", ".. default-role:: math\n\n.. note::\n\n   So `a`."),
        ("rst", ".. role:: m(math)\n\nSo :m:`a`, not `b`."),
        ("rst", ".. my-own:: x\n   :odd: :math:`b`\n\n   .. math:: a"),
        ("rst", ".. code-block:: python\n   :caption: :math:`a`\n\n   :math:`b`"),
        ("rst", ".. raw:: latex\n\n   \\[a\\]"),
        ("notebook", json.dumps({"cells": [{"cell_type": "markdown", "source": "---\nNote: $$a$$\n\n---"}]})),
        ("notebook", json.dumps({"cells": [{"cell_type": "code", "source": "%%latex\n\\[a\\]"}]})),
    ],
)
def test_the_one_formula_is_found(kind, text):
    assert sources(text, kind) == ["a"]


def test_a_blank_line_parts_the_equations_of_a_math_directive():
    assert sources("```{math}\na = b\n\nc = d\n```") == ["a = b", "c = d"]


def test_formulas_in_the_cells_of_a_table_keep_apart():
    rule = "+------------+------------+\n"
    text = rule + "| .. math::  | .. math::  |\n|    a +     |    c +     |\n|    b       |    d       |\n" + rule
    assert [" ".join(source.split()) for source in sources(text, "rst")] == ["a + b", "c + d"]


def test_a_caption_is_read_and_the_text_that_stands_in_for_a_picture_is_not():
    assert sources('![Caption $a$](a.png){#fig-a fig-alt="$b$"} $c$') == ["a", "c"]
