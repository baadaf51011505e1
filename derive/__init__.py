"""Derive, check and train losses written in LaTeX."""

from importlib import import_module
from typing import TYPE_CHECKING

from derive.errors import DeriveError

if TYPE_CHECKING:
    from derive.checking.run import check, check_text
    from derive.loss import Loss
    from derive.models import Model

__all__ = ["DeriveError", "Loss", "Model", "check", "check_text"]

_HOMES = {"Loss": "loss", "Model": "models", "check": "checking.run", "check_text": "checking.run"}


def __getattr__(name: str) -> object:
    """Import a name on first use, so that the command line starts without SymPy."""
    if name not in _HOMES:
        raise AttributeError(f"module 'derive' has no attribute {name!r}")
    return getattr(import_module(f"derive.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
