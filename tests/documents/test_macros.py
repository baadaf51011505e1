import pytest

from derive.documents import Math, read_formula, read_text


def expanded(latex):
    (math,) = read_formula(latex).pieces
    return math


@pytest.mark.parametrize(
    ("latex", "source"),
    [
        (r"\newcommand{\f}[2]{#2+#1} \f{a}{b}", "b+a"),
        (r"\newcommand*\f[2]{#2+#1} \f ab", "b+a"),
        (r"\newcommand{\f}[2][2]{#2_#1} \f{a} \f[1]{b}", "a_2 b_1"),
        (r"\newcommand{\f}{a} \renewcommand{\f}{b} \providecommand{\f}{c} \f", "b"),
        (r"\def\f#1#2{#1^#2} \f{a}b", "a^b"),
        (r"\def\f(#1,#2){#1/#2} \f(ab,c)", "ab/c"),
        (r"\def\f#1{\alpha#1} \f{x}", r"\alpha x"),
        (r"\def\f{\g} \def\g#1{(#1)} \f{x}", "(x)"),
        (r"\def\f#1{[#1]} \f{\f{x}}", "[[x]]"),
        (r"\def\dx{dx} \def\dt{dt} \frac\dx\dt + \frac{\dx}\dt", r"\frac{dx}{dt} + \frac{dx}{dt}"),
        (r"\DeclareMathOperator*{\tr}{tr} \tr A", r"\operatorname{tr} A"),
        (r"\DeclarePairedDelimiter\abs{|}{|} \abs*{a}\abs[\big]{b}", r"\left|a\right|\left|b\right|"),
        (r"\DeclarePairedDelimiterX\ip[2]{(}{)}{#1,#2} \ip{a}{b}", r"\left(a,b\right)"),
        (r"\let\old\vec \renewcommand{\vec}[1]{\old{\bm #1}} \vec x", r"\vec{\bm x}"),
        (r"\def\a{1} \let\b=\a \def\a{2} \a\b", "21"),
        (r"\newcommand{\R}{\ensuremath{R}\xspace} \R", "R"),
        (r"\def\f#1{\ifx#1a b\else c\fi} \f{a}", "b"),
        (r"\def\f#1{\setbox0=\hbox{#1}} \f{a}", r"\f{a}"),
        ("$a=b$", "a=b"),
    ],
)
def test_expansion(latex, source):
    math = read_formula(latex).pieces[0]
    assert (math.source, math.problem, math.display) == (source, "", True)


def test_each_character_is_traced_to_what_was_written():
    math = expanded("\\def\\norm#1{\\|#1\\|}\n1 + \\norm{xy} = z")
    assert math.source == r"1 + \|xy\| = z"
    assert math.written(4, 11) == r"\norm{xy}"
    assert math.written(6, 8) == "xy"
    assert [math.position(offset).column for offset in (4, 7, 13)] == [5, 12, 17]


DOUBLING = "".join(rf"\def\{chr(97 + k)}{{\{chr(98 + k)}\{chr(98 + k)}}}" for k in range(25))


@pytest.mark.parametrize(
    ("definition", "cause"),
    [
        (r"\def\a{\a}", "limit"),
        (r"\def\a{x\a\a}", "limit"),
        (r"\def\a{\b{x}} \def\b#1{\b{#1#1#1#1}}", "limit"),
        (DOUBLING, "limit"),
        (r"\def\a#1{#1}", "argument is missing"),
    ],
)
def test_a_refused_macro_spoils_only_its_own_formulas(definition, cause):
    text = f"${definition}$ " + r"$1 = \a$ " * 100 + r"$\def\good{2} \good$"
    *refused, last = (piece for piece in read_text(text).pieces if isinstance(piece, Math))
    assert len(refused) == 100
    assert all(cause in math.problem and math.source == r"1 = \a" for math in refused)
    assert (last.source, last.problem) == ("2", "")


def test_the_whole_document_has_a_limit_too(monkeypatch):
    monkeypatch.setattr("derive.documents.tex.macros.MAX_TOKENS_PER_DOCUMENT", 1000)
    text = r"$\def\a{\b\b\b\b\b\b\b\b} \def\b{\c\c\c\c\c\c\c\c} \def\c{xxxxxxxx}$" + r" $\a$" * 20 + " $1$"
    first, *_, refused, last = (piece for piece in read_text(text).pieces if isinstance(piece, Math))
    assert (first.source, last.problem) == ("x" * 512, "")
    assert "document's macros" in refused.problem
