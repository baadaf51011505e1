"""Models: a loss fitted to features and a target, as `derive train` and the estimators make them.

`symbol_roles` finds the target and the features, `design` adds intercepts, and `labels` encodes classes. `model`
trains, and `fitted` holds the result, from which `prediction` predicts. `summary` prints a model. `saving` writes its
formulas through `stored`, and opens older files through `migration`.
"""

from derive.models.model import Model

__all__ = ["Model"]
