import pytest

from derive.documents import Heading, Hint, Math, Position, Prose, read_text


def formulas(text, kind="markdown"):
    return [piece for piece in read_text(text, kind).pieces if isinstance(piece, Math)]


@pytest.mark.parametrize(
    ("text", "source", "display"),
    [
        ("so $a=b$ holds", "a=b", False),
        ("so $ a = b $ holds", "a = b", False),
        ("so $`a_1=b`$ holds", "a_1=b", False),
        ("so {math}`a=b` holds", "a=b", False),
        (r"so \(a=b\) holds", "a=b", False),
        (r"so \\(a=b\\) holds", "a=b", False),
        ("where $$x$$ is", "x", False),
        ("so $$a=b$$ holds", "a=b", True),
        ("so\n$a=b $\nholds", "a=b", True),
        ("$$\na=b\n$$ {#eq-one}", "a=b", True),
        ("so\n$$\na\n=\nb\n$$", "a\n=\nb", True),
        ("$$\na=b\n\n    - c\n$$", "a=b\n\n    - c", True),
        ("$$\na\n> 0\n$$", "a\n> 0", True),
        ("> $$\n> a\n> > 0\n> $$", "a\n > 0", True),
        ("1. so\n\n    $$a=b$$", "a=b", True),
        ("!!! note\n\n    $$a=b$$", "a=b", True),
        (r"\[a \\[2pt] = b\]", r"a \\[2pt] = b", True),
        ("```math\na=b\n```", "a=b", True),
        ("```{math}\n:label: one\n\na=b\n```", "a=b", True),
        (":::{math}\na=b\n:::", "a=b", True),
        ("````{note}\n```{math}\na=b\n```\n````", "a=b", True),
        ("::: {.callout-note}\n$$a=b$$\n:::", "a=b", True),
        ("\\begin{align*}\na&=b\n\\end{align*}", "\\begin{align*}\na&=b\n\\end{align*}", True),
        (r"so $a \text{ if $b$}$ holds", r"a \text{ if $b$}", False),
        (r"so $x\_i = y^\*$ holds", "x_i = y^*", False),
        ("$$a=b % a remark\n$$", "a=b", True),
        ("so $p = 50%$ holds", "p = 50%", False),
        ("it costs $5, and $x$ is free", "x", False),
    ],
)
def test_finds_the_formula(text, source, display):
    assert [(math.source, math.display) for math in formulas(text)] == [(source, display)]


@pytest.mark.parametrize(
    "text",
    [
        "$5 and $10",
        "$5-$10",
        "from US$ 5 to US$ 10",
        r"\$a=b\$",
        "`$a=b$`",
        "``a ` $a=b$``",
        "```\n$a=b$\n```",
        "```{python}\n$a=b$\n```",
        "~~~\n$a=b$",
        "so\n\n    $a=b$",
        "<pre>\n$a=b$\n</pre>",
        "<!-- $a=b$\n\n```\ncode\n```\n$c=d$ -->",
        "---\nkeywords: $a=b$\n---",
        "$a\n\nb$",
        "",
    ],
)
def test_code_comments_and_money_are_no_formulas(text):
    assert formulas(text) == []


def test_plain_text_has_no_indented_code():
    assert [math.source for math in formulas("so\n\n    $a=b$", "text")] == ["a=b"]


def test_pieces_come_in_order():
    text = "# Title\nLet **$A$** be *symmetric*.\n\n\n<!-- derive: given A = A^\\top -->\n$$A=B$$"
    heading, let, _, rest, hint, _, display, _ = read_text(text).pieces
    assert heading == Heading(1, "Title")
    assert (let, rest) == (Prose("\nLet "), Prose(" be symmetric.\n\n"))
    assert hint == Hint("given", r"A = A^\top", Position("<text>", 5, 1))
    assert display.source == "A=B"


def test_an_unclosed_display_is_reported_and_spares_the_next():
    stray, math = formulas("$$ a=b\n\nand now some more words\n\n$$c=d$$")
    assert "never closed" in stray.problem
    assert (math.source, math.problem) == ("c=d", "")


def test_positions_point_into_the_source():
    (math,) = formulas("so\n\n> $$\n> a = b\n>  = c\n> $$")
    assert math.position(math.source.index("c")) == Position("<text>", 5, 6)


def test_a_macro_holds_in_later_formulas():
    (math,) = formulas("$\\newcommand{\\R}{\\mathbb{R}}$\n\n\\def\\x{y}\n\nso $\\x \\in \\R$")
    assert (math.source, math.written()) == (r"y \in \mathbb{R}", r"\x \in \R")


@pytest.mark.parametrize(
    ("written", "source"),
    [
        (r"a &amp;&lt; b <br>", "a &< b"),
        (r"\\frac{a}{b} \\, \\{ c \\}", r"\frac{a}{b} \, \{ c \}"),
        (r"a \\{b} \\|c|", r"a \\{b} \\|c|"),
    ],
)
def test_escapes_for_the_site_are_undone(written, source):
    (math,) = (piece for piece in read_text(f"$${written}$$").pieces if isinstance(piece, Math))
    assert math.source == source
