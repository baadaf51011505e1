import re

import pytest

from derive.cli import main
from derive.losses import texts


@pytest.fixture
def show(capsys):
    def run(*arguments):
        assert main(["show", *arguments]) == 0
        return capsys.readouterr().out

    return run


def headings(text):
    return re.findall(r"^(.*)\n─", text, re.MULTILINE)


def test_adaline_reads_like_the_textbook(show):
    shown = show("adaline")
    assert headings(shown) == ["The loss", "Gradient", "Hessian", "Convexity"]
    assert all(part in shown for part in ("−Σⱼ eⱼ xⱼₖ", "Σⱼ xⱼxⱼᵀ", "XᵀX", "Σⱼ (a·xⱼ)²", "full column rank", "w ← w +"))


def test_the_sections_suit_the_function(show):
    assert "Stationary points" in headings(show("f(x) = x^3 - 3x"))
    assert "Directional derivative" in headings(show(r"f(\mathbf{x})"))
    assert headings(show("f(x) = x^2", "--only", "hessian")) == ["The function", "Hessian"]


def test_at_a_point(show):
    shown = show("f(x, y) = x^2 + y^4", "--at", "x=1/2", "--at", "y=0", "--direction", "3,4")
    assert all(part in shown for part in ("= 3/5", "not stationary"))


def test_a_section_that_cannot_be_derived_says_why(show):
    assert "Not shown: the derivative test needs" in show("adaline", "--at", "w=1,2")


def test_a_loss_from_a_file_to_a_file(show, tmp_path):
    (tmp_path / "loss.tex").write_text(texts()["ridge"], encoding="utf-8-sig", newline="\r\n")
    assert show(str(tmp_path / "loss.tex"), "--format", "latex", "-o", str(tmp_path / "out.tex")) == ""
    assert (tmp_path / "out.tex").read_text() == show("ridge", "--format", "latex")
    assert show("ridge", "--format", "markdown").startswith("## The loss")


def test_list(show):
    assert re.findall(r"^([\w-]+):", show("--list"), re.MULTILINE) == list(texts())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["adalin"], "Did you mean adaline?"),
        (["missing.tex"], "cannot read missing.tex"),
        (["f(x) = (x + 1"], "column 8"),
        ([""], "no formula"),
        (["f(x) = x", "--at", "z=1"], "no symbol z"),
        (["f(x) = x", "--at", "x=1", "--at", "x=2"], "twice"),
        (["f(x) = x", "-o", "."], "cannot write"),
    ],
)
def test_bad_input_gets_one_message(capsys, arguments, cause):
    assert main(["show", *arguments]) == 2
    out, err = capsys.readouterr()
    assert not out
    assert cause in err
