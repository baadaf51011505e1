"""Models: a loss fitted to features and a target, as `derive train` and the estimators make them.

loss ─▶ roles ─▶ design (scores, weighting, prediction) ─▶ labels, likelihood ─▶ model ─▶ saving, summary
"""

from derive.training.model.model import Model

__all__ = ["Model"]
