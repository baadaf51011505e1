import pytest

from derive.documents import Heading, Hint, Math, Position, Prose, read_document, read_documents, read_text


def formulas(document):
    return [piece for piece in document.pieces if isinstance(piece, Math)]


def project(folder, **files):
    """Write the files, and read the first."""
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / f"{name}.tex").write_text(text)
    return formulas(read_document(folder / f"{next(iter(files))}.tex"))


@pytest.mark.parametrize(
    ("text", "sources"),
    [
        (r"$a$$b$ \(c\) \[d\] $$e$$ 5\$ \\[2pt]", ["a", "b", "c", "d", "e"]),
        ("\\begin{align}a%=x\n% y\n&=b\\end{align}", ["\\begin{align}a\n&=b\\end{align}"]),
        (r"\def\be{\begin{gather}} \def\ee{\end{gather}} \be a \ee", [r"\begin{gather} a \end{gather}"]),
        (r"\newenvironment{eq}{\[}{\]} \begin{eq}a\end{eq}", ["a"]),
        ("\\newcommand{\\f}[1]{\n#1\n}$\\f{a}\\f{b}$", ["a  b"]),
        (r"5\% $a$ % $b$", ["a"]),
        (r"\verb|$a$| \url{x%20$} $b$ \begin{verbatim}$c$\end{verbatim}", ["b"]),
        ("\\iffalse $a$ \\fi $b$\n\\end{document} $c$", ["b"]),
    ],
)
def test_finds_the_formulas(text, sources):
    assert [math.source for math in formulas(read_text(text, "latex"))] == sources


def test_headings_and_prose_lose_their_markup():
    text = r"\renewcommand{\section}[1]{#1}\section*{A \emph{title}}\label{one}An \textbf{odd}~word \cite{x}\item Next"
    assert read_text(text, "latex").pieces == (Heading(2, "A title"), Prose("An odd word \n\n Next"))


def test_a_hint_comes_before_the_formula_that_it_stands_above_or_in():
    text = "$a$ % derive: ignore\n$b$ \\[ c % derive: wrong\n\\]"
    pieces = [piece for piece in read_text(text, "latex").pieces if not isinstance(piece, Prose)]
    assert [each.kind if isinstance(each, Hint) else each.source for each in pieces] == [
        "a",
        "ignore",
        "b",
        "wrong",
        "c",
    ]


def test_an_unclosed_formula_is_reported_and_spares_the_next():
    stray, math = formulas(read_text("so $a\n\n\\[b\\]", "latex"))
    assert (stray.problem, math.source) == ("$ is never closed", "b")


def test_inputs_and_local_packages(tmp_path):
    (tmp_path / "mine.sty").write_text(r"\newcommand{\x}{y} $not shown$")
    main = "\\usepackage[utf8]{amsmath, mine}\\input{part} \\include{part.tex}\\input part\n$\\z$"
    *parts, last = project(tmp_path, main=main, part="\\def\\z{2}\n $\\x$")
    assert [math.source for math in (*parts, last)] == ["y", "y", "y", "2"]
    assert parts[0].position() == Position(str(tmp_path / "part.tex"), 2, 3)
    assert [document.name for document in read_documents([tmp_path])] == [str(tmp_path / "main.tex")]


@pytest.mark.parametrize(
    ("name", "cause"),
    [("main", "draws itself in"), ("missing", "no file"), ("../private", "outside"), ("link", "outside")],
)
def test_a_refused_input_leaves_the_rest(tmp_path, name, cause):
    (tmp_path / "private.tex").write_text("$private$")
    (tmp_path / "paper").mkdir()
    (tmp_path / "paper" / "link.tex").symlink_to(tmp_path / "private.tex")
    refused, rest = project(tmp_path / "paper", main=rf"\input{{{name}}} $a$")
    assert cause in refused.problem
    assert (refused.written(), rest.source) == (rf"\input{{{name}}}", "a")


def test_the_project_is_the_git_checkout(tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / "macros.tex").write_text(r"\def\x{y}")
    assert [math.source for math in project(tmp_path / "paper", main=r"\input{../macros} $\x$")] == ["y"]


def test_a_string_draws_in_no_file(tmp_path):
    (tmp_path / "part.tex").write_text("$a$")
    (refused,) = formulas(read_text(rf"\input{{{tmp_path}/part}}", "latex"))
    assert refused.problem


@pytest.mark.parametrize("main", [r"\input{f0}", r"\def\a{\input{f20}\a} \a"])
def test_inputs_that_multiply_are_cut_short(tmp_path, monkeypatch, main):
    monkeypatch.setattr("derive.documents.inputs.MAX_INPUTS", 50)
    files = {f"f{k}": rf"\input{{f{k + 1}}}" * 2 for k in range(20)}
    *refused, rest = project(tmp_path, main=main + " $a$", **files, f20="")
    assert "limit of 50 files" in refused[0].problem
    assert rest.source == "a"
