import pytest

from derive.checking.context.prose import cues, description_of
from derive.documents import Math, read_text


def about(question, text, source):
    pieces = read_text(text).pieces
    return question(
        pieces, next(k for k, each in enumerate(pieces) if isinstance(each, Math) and each.source == source)
    )


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (r"Let $A$ be an $m \times n$ matrix.", "matrix; m n;"),
        (r"Take the symmetric, invertible $n$-by-$n$ matrix $A$.", "matrix; n n; invertible, symmetric"),
        (r"Here $A$ is a 3x2 real matrix, and $b$ is a vector.", "matrix; 3 2;"),
        (r"where $A$ is an $(n+1)$-dimensional row vector", "row vector; n+1;"),
        (r"for an $n$-vector $A$", "vector; n;"),
        (r"$A$ is a vector of length $d$.", "vector; d;"),
        (r"$A$ is a matrix of size $p \times q$ with full column rank.", "matrix; p q; full rank"),
        (r"Both $A$ and $B$ are positive definite.", "; ; positive definite"),
        (r"Let $B$, $A$, and $C$ be symmetric matrices.", "matrix; ; symmetric"),
        (r"for square matrices $B$ and $A$", "matrix; ; square"),
        (r"$A$ is symmetric and positive semi-definite.", "; ; positive semidefinite, symmetric"),
        (r"Denote by $A$ the covariance matrix.", "matrix; ; positive definite"),
        (r"with $A$ diagonal, we get", "; ; diagonal"),
        (r"Write $A$ for the vector of all ones.", "ones vector; ;"),
        (r"$A$ is the identity matrix.", "other; ;"),
        (r"$A$ is a vector-valued function.", "function; ;"),
        (r"for a positive integer $A$", "integer; ; positive"),
        (r"$A$ is a square matrix, not necessarily symmetric.", "matrix; ; square"),
        (r"Let $A$ be a non-symmetric invertible matrix.", "matrix; ; invertible"),
        (r"$A$ is neither symmetric nor diagonal.", "; ;"),
        (r"Let $A$ and $B$ be given and $C$ be a matrix.", "; ;"),
        (r"Take $A$ and let $B$ be symmetric.", "; ;"),
        (r"Take $A$, and $B$ is symmetric.", "; ;"),
        (r"Multiply the matrix $B$ and $A$.", "; ;"),
        ("It is a symmetric matrix.\n\n$A$", "; ;"),
        (r"Let $A$ be an idempotent matrix.", "matrix; ; UNREAD"),
        (r"for a matrix $A$ such that all is well", "matrix; ; UNREAD"),
        (r"$A$ is the inverse of a diagonal matrix.", "; ; UNREAD"),
        (r"The Hessian of the function $A$ is symmetric.", "function; ; UNREAD"),
        (r"Let $A$ be a matrix in the group.", "matrix; ; UNREAD"),
        (r"$A$ is the square root.", "; ; UNREAD"),
        (r"Sum the matrix entries $A$.", "; ; UNREAD"),
        (r"Take a 3x2 matrix ($A$ is an integer).", "integer; ;"),
        (r"$A$ is a matrix norm.", "; ; UNREAD"),
        (r"$A$ is symmetric or diagonal.", "; ; UNREAD"),
        (r"$A$ is orthogonal to $B$.", "; ; UNREAD"),
        (r"for orthogonal vectors $A$ and $B$", "vector; ; UNREAD"),
        (r"$A$ is negative definite.", "; ; UNREAD"),
        (r"其中 $A$ 是对称矩阵。", "; ; UNREAD"),
    ],
)
def test_descriptions(text, said):
    found = about(description_of, text, "A")
    qualities = ", ".join(sorted(found.qualities) + ["UNREAD"] * found.unread)
    assert f"{found.kind or ''}; {' '.join(found.sizes)}; {qualities}".strip() == said


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Suppose that $a=b$.", {"assumed"}),
        ("Suppose $c=d$. We see $a=b$.", set()),
        ("If $c=d$ then $a=b$.", set()),
        ("If $c>0$,\n\n$$a=b$$", set()),
        ("Setting the gradient to zero gives\n\n$$a=b$$", {"assumed", "optimal"}),
        ("$$c=d$$\n\nwhere $a=b$.", {"defined"}),
        ("We define the cost as follows.\n\n$$a=b$$", {"defined"}),
        ("Define\n\n$$c=d$$\n\nIts gradient is\n\n$$a=b$$", set()),
        ("We define it below.\n\n# Next\n\n$$a=b$$", set()),
        ("To first order,\n\n$$a=b$$", {"approximate"}),
        ("$$a=b$$\n\nup to an additive constant.", {"approximate"}),
        ("It is tempting to write $a=b$.", {"denied", "defined"}),
        ("One reads\n\n$$a=b$$\n\nThis isn't always true.", {"denied"}),
        ("$$a=b$$\n\nA wrong turn follows.", set()),
        ("Dividing by $c$, we get\n\n$$a=b$$", {"rearranged"}),
        ("我们假设有$a=b$", {"assumed"}),
        ("Пусть $a=b$.", {"defined"}),
        ("The letter is in the sieve: $a=b$", set()),
    ],
)
def test_cues(text, expected):
    assert about(cues, text, "a=b") == expected
