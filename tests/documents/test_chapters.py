"""A chapter that is checked alone gets the verdicts that it has within its main file."""

import random
from pathlib import Path

import pytest

from derive import check

MACRO = r"\newcommand{\ddx}{\frac{d}{dx}}"
CLAIM = r"\ddx x^3 = 2x^2"


@pytest.fixture
def write(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)

    def write(files):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)

    return write


def verdicts(*paths):
    return [(claim.file, claim.verdict) for claim in check(*paths).claims]


def main(body, preamble=MACRO):
    return rf"\documentclass{{book}}{preamble}" + "\n" + rf"\begin{{document}}\[1+1=3\]{body}\end{{document}}"


BOOKS = {
    "input": {"a/b.tex": f"$${CLAIM}$$", "main.tex": main(r"\input a/b ")},
    "through a part": {"a/b.tex": f"$${CLAIM}$$", "a/part.tex": r"\input{a/b}", "main.tex": main(r"\include{a/part}")},
    "import": {"a/b.tex": f"$${CLAIM}$$", "main.tex": main(r"\subimport{a/}{b}")},
    "by a macro": {"a/b.tex": f"$${CLAIM}$$", "main.tex": main(r"\def\ch#1{\input{a/#1}}\ch{b}")},
    "left out": {"b.tex": f"$${CLAIM}$$", "main.tex": main(r"\include{b}", MACRO + r"\includeonly{}")},
    "a namesake": {"x/b.tex": f"$${CLAIM}$$", "x/z.tex": main(r"\input{b}"), "a.tex": main(r"\input{b}", "")},
    "subfiles": {
        "b.tex": rf"\documentclass[main]{{subfiles}}\begin{{document}}$${CLAIM}$$\end{{document}}",
        "main.tex": main(r"\subfile{b}"),
    },
    "Quarto": {"_b.qmd": f"$${CLAIM}$$", "a.qmd": f"${MACRO}$\n\n{{{{< include _b.qmd >}}}}\n\n$$1+1=3$$"},
    "MyST": {"b.md": f"$${CLAIM}$$", "a.md": f"${MACRO}$\n\n```{{include}} b.md\n```"},
    "Sphinx": {"b.rst": f".. math:: {CLAIM}", "a.rst": f":math:`{MACRO}`\n\n.. include:: b.rst"},
    "bookdown": {"b.Rmd": f"$${CLAIM}$$", "index.Rmd": MACRO},
}  # fmt: skip


@pytest.mark.parametrize("files", BOOKS.values(), ids=BOOKS)
def test_a_chapter_has_the_macros_of_its_main_file_and_only_its_own_claims(write, files):
    write(files)
    chapter = next(iter(files))
    assert verdicts(chapter) == [(chapter, "wrong")]


def test_any_chapters_get_the_verdicts_that_the_whole_book_gives_them(write):
    rng = random.Random(0)
    lines = [r"\def\n{2}", r"\def\n{3}", r"\[1+1=\n\]", r"\[f(x)=x^\n\]", r"\[f'(x)=2x\]", r"\section{More}"]
    chapters = {f"ch{k}.tex": "\n\n".join(rng.choices(lines, k=4)) for k in range(5)}
    write({**chapters, "main.tex": main("".join(rf"\input{{{name}}}" for name in chapters), r"\def\n{2}")})
    whole = verdicts("main.tex")
    assert {"proved", "wrong"} <= {verdict for name, verdict in whole if name in chapters}
    for _ in range(5):
        staged = rng.sample(sorted(chapters), rng.randint(1, 3))
        assert verdicts(*staged) == [claim for claim in whole if claim[0] in staged]


def test_a_file_that_nothing_draws_in_is_checked_by_itself(write):
    write({"b.tex": r"\[1+1=3\]", "main.tex": main(r"\iffalse\input{b}\fi")})
    assert verdicts("b.tex") == [("b.tex", "wrong")]


def test_without_a_checkout_the_main_file_is_found_in_the_same_folder(write):
    Path(".git").rmdir()
    write({"b.tex": f"$${CLAIM}$$", "main.tex": main(r"\input{b}")})
    assert verdicts("b.tex") == [("b.tex", "wrong")]


def test_a_page_that_includes_itself_is_refused_there(write):
    write({"a.qmd": "{{< include a.qmd >}}\n\n$$1+1=2$$"})
    assert verdicts("a.qmd") == [("a.qmd", "unchecked"), ("a.qmd", "proved")]
