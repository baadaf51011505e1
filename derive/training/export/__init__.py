"""Write a loss as a Python module that needs only NumPy and SciPy."""

from derive.training.export.module import export

__all__ = ["export"]
