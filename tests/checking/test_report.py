import json
import os
import shutil
import subprocess
from dataclasses import replace
from html.parser import HTMLParser

import pytest

from derive.checking.claim import Claim
from derive.checking.formats.mathml import typeset
from derive.checking.report import Report
from derive.documents import Math, Position, read_text


def claim_in(text, **fields):
    """A claim about the last formula of a text, with its right side underlined."""
    math = [piece for piece in read_text(text, name="notes.md").pieces if isinstance(piece, Math)][-1]
    sign, end = math.source.index("="), len(math.source)
    sides = {"lhs": math.written(0, sign), "rhs": math.written(sign + 1)}
    return Claim.at(math, (0, end), (sign + 1, end), **sides, **fields)


WRONG = claim_in(
    "so\n$$\n\\frac{dE}{dw} = e x\n$$",
    verdict="wrong",
    reason="the sign is flipped",
    counterexample={"values": {"w": 0, "x": [1, 0.5]}, "left": -1, "right": "1/2"},
    using=(("E", Position("notes.md", 1, 1)), ("e", Position("other.ipynb", 2, 1, cell=4))),
    suggestion="-e x",
)
PROVED = claim_in("$$a + a = 2a$$", verdict="proved", reason="the sides are equal")
UNCHECKED = claim_in("$$a = \\odd$$", verdict="unchecked", reason="unknown command")
REPORT = Report((PROVED, WRONG, UNCHECKED, replace(UNCHECKED, display=False, line=9)))
MARKUP = '<script>document.title="ran"</script><a href="link">'


def test_text():
    assert REPORT.text().splitlines() == [
        "notes.md:1:3: unchecked: unknown command",
        "",
        "notes.md:3:1: wrong: the sign is flipped",
        r"    3 | \frac{dE}{dw} = e x",
        "      |                 ^^^",
        "  with w = 0, x = [1, 0.5], the left side is -1 and the right side is 1/2",
        "  using E from line 1 and e from other.ipynb, cell 4, line 2",
        "  try: -e x",
        "",
        "4 claims: 1 proved, 0 tested, 1 wrong, 0 given, 2 unchecked",
    ]


def test_the_underline_follows_a_row_over_several_lines():
    claim = claim_in("$$a = b\n  + c$$", verdict="wrong", reason="", counterexample={"shapes": {"b": "2", "c": "3"}})
    assert Report((claim,)).text().splitlines()[1:6] == [
        "    1 | $$a = b",
        "      |       ^",
        "    2 |   + c$$",
        "      |   ^^^",
        "  b has shape 2 and c has shape 3",
    ]


def test_a_long_line_is_cut_around_the_fault():
    claim = claim_in("word " * 100 + "$a = b$" + " word" * 100, verdict="wrong", reason="")
    excerpt, carets = Report((claim,)).text().splitlines()[1:3]
    assert len(excerpt) < 130
    assert excerpt[carets.index("^")] == "b"


def test_a_long_fault_is_wrapped_and_shown_whole():
    side = "b + " * 60 + "z"
    text = Report((claim_in(f"$a = {side}$", verdict="wrong", reason=""),)).text()
    assert "z$" in text
    assert max(map(len, text.splitlines())) < 130


@pytest.mark.parametrize(
    ("claim", "failed", "words"),
    [
        (WRONG, True, "1 wrong,"),
        (UNCHECKED, False, "1 unchecked"),
        (replace(WRONG, intended=True), False, "1 wrong (1 on purpose)"),
        (replace(PROVED, intended=True), True, "marked as wrong, but it holds"),
    ],
)
def test_what_fails_a_run(claim, failed, words):
    assert Report((claim,)).failed == failed
    assert words in Report((claim,)).text()


def test_json_holds_what_a_claim_gives_as_a_mapping():
    entry, in_cell = json.loads(Report((WRONG, replace(PROVED, cell=2))).json())["claims"]
    assert entry == dict(WRONG)
    assert [entry[name] for name in ("file", "line", "column", "end_line", "rhs")] == ["notes.md", 3, 1, 3, "e x"]
    assert (entry.get("cell"), in_cell["cell"], WRONG["verdict"]) == (None, 2, "wrong")


def test_text_cannot_become_a_workflow_command():
    claim = replace(WRONG, file="a,b::c.md", reason="50%\n::stop-commands::x", counterexample=None, using=())
    assert Report((claim,)).github().splitlines()[:-1] == [
        "::error file=a%2Cb%3A%3Ac.md,title=derive,line=3,endLine=3,col=1::"
        "a,b::c.md:3:1: wrong: 50%25 ::stop-commands::x%0Atry: -e x"
    ]


def test_text_cannot_command_the_terminal():
    assert "\x1b" not in Report((replace(WRONG, reason="\x1b[2J", excerpt="\x1b[2J"),)).text()


def names_in(html):
    """Every element and attribute."""
    names, parser = set(), HTMLParser()
    parser.handle_starttag = lambda tag, attributes: names.update([tag, *dict(attributes)])
    parser.feed(html)
    return names


@pytest.mark.parametrize(
    "latex",
    [
        rf"\text{{{MARKUP}}}",
        r"\text{&lt;a href=link&gt;}",
        r"\href{link}{x}",
        r"\style{color:red}{x} \class{a}{x}",
        r'\hspace{1" href="link}',
        r"\newcommand{\a}{\a\a}\a",
        r"\left( x^ " + MARKUP,
        "{" * 2000,
    ],
)
def test_a_formula_cannot_become_markup(latex):
    assert not names_in(typeset(latex)) & {"script", "a", "href", "style", "class"}


def test_no_field_can_become_markup():
    fields = dict.fromkeys(("file", "lhs", "rhs", "reason", "suggestion", "excerpt"), MARKUP)
    report = Report((replace(WRONG, **fields, counterexample={"shapes": {MARKUP: MARKUP}}),))
    assert not names_in(report.html() + report._repr_html_()) & {"script", "a", "href", "src", "link"}


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_in_a_browser(tmp_path):
    """A frame around the page measures it, since the page itself may run no script."""
    (tmp_path / "report.html").write_text(REPORT.html(), encoding="utf-8")
    (tmp_path / "frame.html").write_text("""<iframe src="report.html" onload="
        const find = selector => this.contentDocument.querySelector(selector);
        const [above, below] = [...find('.failed mfrac').children].map(part => part.getBoundingClientRect());
        const colour = selector => getComputedStyle(find(selector)).backgroundColor;
        document.body.textContent = `stacked ${above.bottom <= below.top},
            marked ${colour('.failed') != colour('.proved')} at ${find('mark').textContent}`"></iframe>""")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"
    flags += " --disable-component-update --allow-file-access-from-files --dump-dom"
    flags += " --no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    command = ["chromium", *flags.split(), f"--user-data-dir={tmp_path}/profile", (tmp_path / "frame.html").as_uri()]
    seen = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    assert "stacked true, marked true at e x" in " ".join(seen.split())


def test_the_log_places_the_errors_that_github_does_not_annotate():
    lines = Report(tuple(replace(WRONG, file="a.md", line=k) for k in range(1, 13))).github().splitlines()
    logged = [line.split("::", 2)[2] for line in lines if line.startswith("::")]
    assert [message.split(":")[:2] for message in logged[:12]] == [["a.md", str(k)] for k in range(1, 13)]
    assert "only 10 of 12 errors" in logged[12]
