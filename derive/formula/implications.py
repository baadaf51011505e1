"""What one fact implies. This is plain logic, which the independent evaluator may share with the analysis."""

from collections.abc import Iterator

from derive.formula import nodes as n
from derive.formula.nodes import Formula

# a < b says the same as b > a.
MIRRORED: dict[n.Relation, n.Relation] = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "=", "!=": "!="}

# The reader allows diagonal and orthogonal matrices only if they are square.
_WEAKER: dict[n.Quality, tuple[n.Quality, ...]] = {
    "positive definite": ("positive semidefinite", "invertible"),
    "positive semidefinite": ("symmetric",),
    "diagonal": ("symmetric",),
    "orthogonal": ("orthonormal columns", "invertible"),
    "orthonormal columns": ("full rank",),
    "invertible": ("full rank",),
}


def implied_qualities(fact: Formula) -> Iterator[n.Has]:
    """Yield the quality that the fact states, by name or by its equation, and every weaker one."""
    match fact:
        case n.Has(subject, quality):
            yield fact
            for weaker in _WEAKER.get(quality, ()):
                yield from implied_qualities(n.Has(subject, weaker))
        case n.Compare("=", matrix, n.Transpose(same)) | n.Compare("=", n.Transpose(same), matrix) if same == matrix:
            yield n.Has(matrix, "symmetric")
        case n.Compare("=", n.MatMul((n.Transpose(same), matrix)), n.Identity()) if same == matrix:
            yield from implied_qualities(n.Has(matrix, "orthonormal columns"))


def defining_equation(fact: Formula) -> n.Compare | None:
    """Return uᵀu = 1 if the fact calls u a unit vector, and QᵀQ = I if it calls the columns of Q orthonormal."""
    match fact:
        case n.Has(vector, "unit"):
            return n.Compare("=", n.Dot(vector, vector), n.ONE)
        case n.Has(matrix, "orthogonal" | "orthonormal columns") if len(matrix.shape) == 2:
            return n.Compare("=", n.Transpose(matrix) @ matrix, n.Identity(matrix.shape[1]))
    return None


def mirrored(comparison: n.Compare) -> n.Compare:
    """Return the same comparison with its sides exchanged."""
    return n.Compare(MIRRORED[comparison.relation], comparison.right, comparison.left)
