"""Write a loss as a Python module that needs only NumPy and SciPy."""

from derive.codegen.export.module import export

__all__ = ["export"]
