"""No false identity is confirmed and no true one is called wrong. `benchmarks.checking` runs thousands more."""

import pytest

from tests.checking.identities import KINDS, identity, is_unsound, verdict_on


def test_random_identities():
    judged = [(verdict_on(document), is_true, document) for document, is_true in map(identity, range(40))]
    assert [document for verdict, is_true, document in judged if is_unsound(verdict, is_true)] == []
    assert {verdict for verdict, is_true, _ in judged if is_true} <= {"proved", "tested"}
    assert sum(verdict == "wrong" for verdict, _, _ in judged) >= 10


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "laws"])
def test_random_claims(kind):
    judged = [(verdict_on(document), is_true, document) for document, is_true in map(KINDS[kind], range(8))]
    assert [document for verdict, is_true, document in judged if is_unsound(verdict, is_true)] == []
    assert any(verdict in ("proved", "tested") for verdict, _, _ in judged)
