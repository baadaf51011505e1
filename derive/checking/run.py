"""Check files, a text or one formula."""

import os
import signal
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain
from multiprocessing import get_context

from derive.checking.claim import Claim
from derive.checking.report import Report
from derive.checking.walk import Walk
from derive.documents import Document, read_documents, read_formula, read_text

_WORTH_A_PROCESS = 100  # formulas and passages of prose, which take about as long to check as one to start


def check(*paths: str | os.PathLike[str], given: str | Iterable[str] = (), jobs: int = 1) -> Report:
    """Check files and folders. `given` holds declarations and premises, in LaTeX, for each of them.

    With several `jobs`, long documents are checked side by side in other processes. The report is the same.
    """
    given = [given] if isinstance(given, str) else list(given)
    documents, claims_of = list(read_documents(paths)), partial(_claims, given=given)
    jobs = min(jobs, sum(len(document.pieces) >= _WORTH_A_PROCESS for document in documents))
    if jobs < 2:
        return Report(tuple(chain.from_iterable(map(claims_of, documents))))
    quietly_interrupted = signal.SIGINT, signal.SIG_DFL
    with ProcessPoolExecutor(jobs, get_context("spawn"), signal.signal, quietly_interrupted) as pool:
        return Report(tuple(chain.from_iterable(pool.map(claims_of, documents))))


def _claims(document: Document, given: list[str]) -> list[Claim]:
    claims = Walk(document, given).claims()
    return [claim for claim in claims if document.only is None or claim.file in document.only]


def check_text(text: str, given: str | Iterable[str] = (), kind: str = "markdown") -> Report:
    """Check a document held in a string. `kind` is markdown, latex, notebook, rst or text."""
    return Report(tuple(Walk(read_text(text, kind), given).claims()))


def check_formula(latex: str, given: str | Iterable[str] = ()) -> Report:
    """Check one formula, which is taken to be asserted."""
    return Report(tuple(Walk(read_formula(latex), given, insisted=True).claims()))
