"""The manual's examples run, page by page and top to bottom, beside a copy of examples/."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from derive.cli import COMMANDS, main
from derive.losses import texts

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def commands(block):
    """The arguments of each line that runs derive."""
    lines = block.replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("derive ")]


@each_page
def test_the_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for block in (token for token in tokens(page) if token.type == "fence"):
        if block.info == "python":
            exec(compile("\n" * (block.map[0] + 1) + block.content, page, "exec"), namespace)
        for arguments in commands(block.content) if block.info == "sh" else ():
            assert main(arguments) in ((0, 1) if arguments[0] == "check" else (0,)), arguments


@each_page
def test_the_links_lead_somewhere(page):
    links = [child.attrs["href"] for token in tokens(page) for child in token.children or () if "href" in child.attrs]
    local = [link.partition("#")[0] for link in links if "://" not in link]
    assert [link for link in local if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("name", texts())
def test_each_built_in_text_is_listed(name):
    formulas = texts()[name].partition("\n")[2]
    assert formulas.strip() in (ROOT / "docs/losses.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("command", COMMANDS)
def test_each_option_is_in_the_reference(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    usage = capsys.readouterr().out.partition("\n\n")[0]
    assert set(re.findall(r"--[a-z-]+", usage)) <= set(
        re.findall(r"--[a-z-]+", (ROOT / "docs/reference.md").read_text("utf-8"))
    )
