import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from derive.documents import Math, Position, read_document, read_documents, read_text
from derive.errors import DeriveError, LimitError

SAMPLES = {
    "a.md": "# T\n\nLet $x$ be\n\n```math\nx = y\n```\n",
    "a.tex": "Let $x$ be % so\n\\[\nx = y\n\\]\n",
    "a.rst": "Let :math:`x` be\n\n.. math::\n\n   x = y\n",
    "a.txt": "Let \\(x\\) be\n$x = y$\n",
}
FRAGMENTS = [
    *("$", "$$", r"\[", r"\]", r"\(", r"\)", r"\begin{align}", r"\end{align}", "{", "}", "[", "]", "%", "\\", "#1"),
    *(
        "\n",
        "\n\n",
        "    ",
        " ",
        "a",
        "=",
        "> ",
        "- ",
        "# ",
        "`",
        "```",
        "```math\n",
        "```{note}\n",
        ":::",
        "<!--",
        "-->",
    ),
    *(
        r"\def\a",
        r"\newcommand",
        r"\let",
        r"\a",
        r"\frac",
        r"\input",
        r"\section",
        ":math:`",
        ".. math::",
        "derive: wrong",
    ),
]


def places(document):
    return [(piece, piece.position()) for piece in document.pieces if isinstance(piece, Math)]


@pytest.mark.parametrize("name", SAMPLES)
def test_how_a_file_was_saved_changes_nothing(tmp_path, name):
    path = tmp_path / name
    path.write_bytes(SAMPLES[name].encode())
    plain = read_document(path)
    path.write_bytes(SAMPLES[name].replace("\n", "\r\n").replace(" ", "\u00a0").encode("utf-8-sig"))
    assert read_document(path) == plain
    assert places(read_document(path)) == places(plain)
    assert [math.source for math, _ in places(plain)] == ["x", "x = y"]


def test_a_notebook_is_read_cell_by_cell():
    cells = [("markdown", r"$\def\x{y}$"), ("code", "'$a$'"), ("markdown", ["so\n", r"  $\x$"])]
    text = json.dumps({"cells": [{"cell_type": kind, "source": source} for kind, source in cells]})
    ((math, position),) = places(read_text(text, "notebook", "a.ipynb"))
    assert (math.source, position) == ("y", Position("a.ipynb", 2, 4, cell=3))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.ipynb", b"{", "a.ipynb:1:2: not a notebook"),
        ("a.ipynb", b'{"cells": [1]}', "list of cells"),
        ("a.md", "$a$".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_bad_file_is_named(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(DeriveError, match=cause):
        read_document(tmp_path / name)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(DeriveError, match=r"cannot read .*missing"):
        read_document(tmp_path / "missing.md")


@pytest.mark.parametrize("size", [6_000_000, 10**9])
def test_the_size_of_a_file_is_limited(tmp_path, size):
    with (tmp_path / "a.md").open("wb") as file:
        file.write(b"a" * 6_000_000)
        file.truncate(size)
    with pytest.raises(LimitError, match="limit of"):
        read_document(tmp_path / "a.md")


def test_folders_are_searched_in_order(tmp_path):
    for name in "b.md", "a.ipynb", "c.py", "sub/d.rst", ".hidden/e.md", "node_modules/f.md":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    found = read_documents([tmp_path, tmp_path / "b.md", tmp_path / "c.py"])
    assert [Path(document.name).name for document in found] == ["a.ipynb", "b.md", "d.rst", "c.py"]


@pytest.mark.parametrize("kind", ["markdown", "latex", "rst", "text"])
@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join))
def test_any_text_is_read_and_every_place_is_in_it(kind, text):
    lines = text.split("\n")
    for math, position in places(read_text(text, kind)):
        assert position.column <= len(lines[position.line - 1])
        assert math.written()
        assert math.written() in text
