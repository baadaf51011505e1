"""Models: a loss fitted to features and a target, as `derive train` and the estimators make them.

loss ─▶ roles ─▶ design (scores, prediction, rowloss) ─▶ likelihood, labels ─▶ predictor ─▶ fitted ─▶ model

`summary` prints a model. `saving` keeps its formulas through `stored`, and opens older files through `migration`.
"""

from derive.models.model import Model

__all__ = ["Model"]
