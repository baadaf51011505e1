"""The book is up to date, passes the checker and typesets; its notebook runs."""

import shutil

import nbformat
import pytest
from nbclient import NotebookClient

from derivations import book
from derivations.parts import Figure
from derive import check


@pytest.mark.parametrize("page", book.PAGES)
def test_the_page_is_up_to_date(page, tmp_path):
    parts = list(book.PAGES[page]())
    for path, text in book.texts(page, parts).items():
        assert path.read_text(encoding="utf-8") == text, f"{path.name} is stale: run python -m derivations"
    for figure in (part for part in parts if isinstance(part, Figure)):
        book.draw(figure, tmp_path)
    assert {path.name for path in tmp_path.iterdir()} <= {path.name for path in (book.FOLDER / "figures").iterdir()}


@pytest.mark.parametrize("page", book.PAGES)
def test_all_is_checked_and_only_what_is_marked_is_wrong(page):
    claims = check(book.FOLDER / f"{page}.md").claims
    faults = [claim for claim in claims if claim.verdict == "unchecked" or (claim.verdict == "wrong") != claim.intended]
    assert [(claim.line, claim.verdict, claim.reason) for claim in faults] == []


def test_the_errata_mark_each_wrong_formula_of_the_article():
    assert (book.FOLDER / "10-errata.md").read_text(encoding="utf-8").count("<!-- derive: wrong -->") == 13


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_pdf_builds_with_no_overfull_line(tmp_path):
    pdf = book.typeset(tmp_path)
    log = pdf.with_suffix(".log").read_text(encoding="latin-1")
    assert pdf.read_bytes().startswith(b"%PDF")
    assert [line for line in log.splitlines() if line.startswith(("Overfull", "Missing character"))] == []


def test_each_demo_of_the_notebook_draws_a_picture(monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(book.FOLDER / "demos.ipynb", as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    NotebookClient(notebook, timeout=120).execute()
    widgets = notebook.metadata.widgets["application/vnd.jupyter.widget-state+json"]["state"].values()
    shown = [output for widget in widgets for output in widget["state"].get("outputs", ())]
    # A slider's function reports its errors in its widget, and not in the cell.
    assert [output.get("evalue") or "image/png" in output.get("data", ()) for output in shown] == [True] * 10
