"""Macros, groups and conditionals mean what TeX makes of them."""

import random
import re
import shutil
import subprocess

import pytest

from derive import check_text
from derive.documents import Hint, Math, read_document, read_text

NAMES = [r"\ma", r"\mb", r"\mc"]
GROUPS = [
    ("{", "}"), (r"\begingroup ", r"\endgroup "), (r"\bgroup ", r"\egroup "), (r"\begin{em}", r"\end{em}"),
    (r"\begin{mine}", r"\end{mine}"), (r"\textbf{", "}"), (r"\keep{", "}"), (r"\drop{", "}"), (r"$\mbox{", "}$ "),
]  # fmt: skip
PREAMBLE = r"""
\documentclass{article} \usepackage{ifthen} \newif\ifflag \newboolean{other}
\newenvironment{mine}{\def\ma{7}}{} \newcommand{\keep}[1]{#1} \newcommand{\drop}[1]{}
\def\upto#1::#2 {\def\mb{#2#1}} \newcommand{\opt}[2][4]{\def\mc{#1#2}} \def\maker#1{\def\made##1{\def#1{##1}}}
\NewDocumentCommand{\starred}{s o m}{\IfBooleanTF{#1}{\def\ma{#3}}{\IfValueTF{#2}{\def\mb{#2}}{\def\mc{#3}}}}
"""
RESET = r"\gdef\ma{1}\gdef\mb{2}\gdef\mc{3}\global\flagfalse\global\otherfalse "


def statement(rng, depth):
    name, other, digit = rng.choice(NAMES), rng.choice(NAMES), rng.randrange(1, 4)
    prefix = rng.choice(["", "", r"\global"])
    simple = [
        rf"{prefix}\def{name}{{{digit}}}", rf"\gdef{name}{{{digit}}}", rf"\renewcommand{{{name}}}{{{digit}}}",
        rf"{prefix}\let{name}={other} ", rf"\edef{name}{{{other}}}", rf"\xdef{name}{{{other}}}",
        rf"\providecommand{name}{{9}}", rf"\expandafter\def\csname {name[1:]}\endcsname{{{digit}}}",
        rf"{prefix}\flag{rng.choice(['true', 'false'])} ", rf"\setboolean{{other}}{{{rng.choice(['true', 'false'])}}}",
        rf"\upto {digit}::{{2}} ", rf"\opt{rng.choice(['', '[5]'])}{digit}", rf"\maker{name}\made{digit}",
        rf"\starred{rng.choice(['', '*', '[6]'])}{{{digit}}}", r"\def\extra{}", "% \\fi {\n",
    ]  # fmt: skip
    kind = rng.randrange(8 if depth else 4)
    if kind < 4:
        return rng.choice(simple) if kind < 2 else r"\probe "
    first, second = program(rng, depth - 1), program(rng, depth - 1)
    if kind == 4:
        return first.join(rng.choice(GROUPS))
    if kind == 5:
        tests = [r"\boolean{flag}", r"\not\boolean{other}", rf"\equal{{{name}}}{{{other}}}", rf"{name}<{other}"]
        test = rng.choice(["{}", r"{} \and {}", r"\( {} \OR {} \)"]).format(*rng.sample(tests, 2))
        return rf"\ifthenelse{{{test}}}{{{first}}}{{{second}}}"
    test = rng.choice([
        r"\iftrue", r"\iffalse", r"\ifflag", r"\unless\ifother", rf"\ifx{name}{other}", rf"\ifnum{name}>{digit}",
        rf"\ifodd{name}\space", r"\ifdefined\extra", r"\ifx\extra\undefined", rf"\if{digit}2", r"\ifmmode",
        rf"\ifcase{name}\space\or\probe\or", r"\expandafter\ifx\csname never\endcsname\relax",
    ])  # fmt: skip
    return rf"{test} {first}\else {second}\fi " if rng.random() < 0.7 else rf"{test} {first}\fi "


def program(rng, depth):
    return "".join(statement(rng, depth) for _ in range(rng.randrange(1, 5)))


def formulas(text):
    return [piece for piece in read_text(text, "latex").pieces if isinstance(piece, Math)]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_random_programs_give_what_pdflatex_gives(tmp_path, seed=0):
    rng = random.Random(seed)
    body = "".join(rf"{{{RESET}{program(rng, 3)}\probe}}" + "\n\n" for _ in range(60))
    document = PREAMBLE + r"\def\probe{PROBE}\begin{document}" + body + r"\end{document}"
    (tmp_path / "a.tex").write_text(document.replace("PROBE", r"\typeout{<\ma,\mb,\mc>}"))
    run = subprocess.run(
        ["pdflatex", "-draftmode", "-halt-on-error", "a"], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout[-500:]
    found = formulas(document.replace("PROBE", r"\(<\ma,\mb,\mc>\)"))
    assert not any(math.problem for math in found)
    probes = re.compile(r"<\d+,\d+,\d+>")
    assert probes.findall("".join(math.source for math in found)) == probes.findall(run.stdout)


@pytest.mark.parametrize(
    ("text", "sources"),
    [
        (r"\let\ifdraft" "\n" r"\iffalse $a$ \ifdraft $b$ \fi", ["a"]),
        ("\\if0\n$a$\n\\fi $b$", ["b"]),
        (r"\iffalse \ifpdf \fi $a \iff b$ \iftoggle{x}{}{} \fi $c$", ["c"]),
        ("\\begin{document}$a$\n  \\end{document}\n$b$", ["a"]),
        (r"\iffalse \end{document} \fi $a$ \endinput $b$", ["a"]),
        (r"\newtoggle{long} \toggletrue{long} \iftoggle{long}{$a$}{$b$} \nottoggle{long}{$c$}{$d$}", ["a", "d"]),
        (r"\lstnewenvironment{py}[1][]{\lstset{#1}}{} \begin{py}$a$\end{py} $b$", ["b"]),
        (r"\DefineVerbatimEnvironment{sh}{Verbatim}{} \begin{sh}$a$\end{sh} $b$", ["b"]),
        (r"\excludecomment{answer} \begin{answer}$a$\end{answer} $b$", ["b"]),
        (r"\newenvironment{answer}{\comment}{\endcomment} \begin{answer}$a$\end{answer} $b$", ["b"]),
        (r"\NewEnviron{off}{} \NewEnviron{on}{\[\BODY\]} \begin{off}$a$\end{off} \begin{on}b\end{on}", ["b"]),
        (r"\providecommand{\norm}[1]{|#1|} \providecommand{\exp}{e} $\norm{a}\exp$", [r"|a|\exp"]),
        (r"\def\p#1 #2 {#1^{#2}} $\p x 12 $", ["x^{12}"]),
        (r"\def\n{1} $\def\n{2}\n$ $\n$", ["2", "1"]),
        (r"\def\n{1} \begin{align}\def\n{2}\n&\n\end{align}", [r"\begin{align}2&1\end{align}"]),
        (r"\def\n{1} \AtBeginDocument{\def\n{2}} $\n$", ["2"]),
        (r"\def\law{\ensuremath{a=b}} \law{} $\law$", ["a=b", "a=b"]),
        (r"\def\f{\@ifstar\g\h} \def\g#1{(#1)} \def\h#1{[#1]} $\f*a\f b$", ["(a)[b]"]),
        (
            r"\def\all#1{\ifx\all#1\else\expandafter\def\csname v#1\endcsname{\bm#1}\expandafter\all\fi}"
            r"\all ab\all $\va\vb$",
            [r"\bm a\bm b"],
        ),
        (r"\section{On \texorpdfstring{$a$}{$b$}} \caption{$c$} \footnote{$d$} \index{$e$}", ["a", "c", "d"]),
        (r"\begin{tikzpicture} \node at (0,0) {$a$}; \end{tikzpicture} ($(b)$), \phantom{$c$}", ["a", "(b)"]),
        (r"\(a \text{ if \ensuremath{b}}\)", [r"a \text{ if $ b$}"]),
        (r"\ifpdf \def\n{1} \else \def\n{1} \fi \ifpdf \def\m{2} \fi $\n\m$", ["12"]),
    ],
)
def test_what_is_typeset(text, sources):
    assert [(math.source, math.problem) for math in formulas(text)] == [(source, "") for source in sources]


@pytest.mark.parametrize(
    "text",
    [
        r"\ifpdf \[1+1=3\] \fi",
        r"\ifnum\value{page}>1 \else \[1+1=3\] \fi",
        r"\iftoggle{unseen}{}{\[1+1=3\]}",
        r"\iflanguage{german}{\[1+1=3\]}{}",
        r"\ifthenelse{\lengthtest{\a>\b}}{\[1+1=3\]}{}",
        r"\ifpdf \endinput \fi \[1+1=3\]",
        r"\ifpdf \def\n{2} \else \def\n{3} \fi \[1+1=\n\]",
        r"\def\n{2} \ifxetex \def\n{3} \fi \edef\m{\n} \[1+1=\m\]",
        r"\newif\ifa \ifpdf \atrue \fi \def\n{2} \ifa \def\n{3} \fi \[1+1=\n\]",
        r"\ifpdf \def\a{} \fi \ifdefined\a \[1+1=3\] \fi",
        r"\ifnum0\ifxetex1\fi=0 \[1+1=3\] \fi",
        r"\def\n{2} \IfFileExists{a}{}{\def\n{3}} \[1+1=\n\]",
        r"\def\n{2} \def\set#1{\def\n{#1}\@tempcnta=1 } \set3 \[1+1=\n\]",
        r"\def\n{2} \pgfmathsetmacro{\n}{3} \[1+1=\n\]",
    ],
)
def test_what_cannot_be_decided_is_unchecked(text):
    (claim,) = check_text(text, kind="latex").claims
    assert claim.verdict == "unchecked"
    assert "depends on" in claim.reason


def test_a_hint_is_hidden_with_its_text():
    pieces = read_text("\\iffalse\n% derive: ignore\n$a$\n\\fi\n% derive: wrong\n$b$", "latex").pieces
    assert [piece.kind for piece in pieces if isinstance(piece, Hint)] == ["wrong"]


@pytest.mark.parametrize(("options", "source"), [("", "1"), ("[final]", "2")])
def test_a_local_class_takes_its_options(tmp_path, options, source):
    (tmp_path / "own.cls").write_text(r"\def\n{1} \DeclareOption{final}{\def\n{2}} \ProcessOptions\relax")
    (tmp_path / "a.tex").write_text(rf"\documentclass{options}{{own}} $\n$")
    assert [piece.source for piece in read_document(tmp_path / "a.tex").pieces if isinstance(piece, Math)] == [source]


def test_in_markdown_a_definition_outlasts_its_braces_and_its_environment():
    pieces = read_text(r"\begin{align}{\def\n{2}}\end{align} $\begingroup\def\n{3}\endgroup\n$").pieces
    assert [piece.source for piece in pieces if isinstance(piece, Math)][-1] == "2"
