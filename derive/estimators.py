"""scikit-learn estimators over `Model`. A fault in the input is both a `DeriveError` and a `ValueError`."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, Self

import numpy as np

from derive.binding.data import check_aligned, is_lazy, with_known_shape, without_index
from derive.errors import DeriveError
from derive.models.columns import columns_of
from derive.models.design import Design, design
from derive.models.labels import find_coding
from derive.models.learning import latex_of
from derive.models.model import Model
from derive.models.ordinal import declared_order
from derive.models.prediction.likelihood import ClassLosses, admits


class MissingExtraError(DeriveError, ImportError):
    """scikit-learn is not installed."""


try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.utils.metaestimators import available_if
    from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data
except ModuleNotFoundError as error:
    raise MissingExtraError(
        "estimators need scikit-learn: pip install scikit-learn, or '.[sklearn]' in a checkout of derive"
    ) from error

__all__ = ["Adaline", "LossClassifier", "LossRegressor"]

_SOLVER_OPTIONS = ("solver", "rate", "epochs", "shuffle")


class InputError(DeriveError, ValueError):
    """Bad input to an estimator. derive's callers catch it as a `DeriveError`, and scikit-learn as a `ValueError`."""


@contextmanager
def _input_errors() -> Iterator[None]:
    try:
        yield
    except (DeriveError, ValueError) as error:
        raise InputError(str(error)) from error


class _Estimator(BaseEstimator):  # type: ignore[misc]
    """After `fit`, `model_` is the `Model`. A loss with linear scores also has `coef_` and `intercept_`."""

    default_loss: str
    loss: Any = None
    fit_intercept: bool
    random_state: Any
    model_: Model

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        options = {name: getattr(self, name) for name in _SOLVER_OPTIONS}
        return self._train(X, y, sample_weight, **options)

    def predict(self, X: Any) -> Any:
        return self._applied(Model.predict, X)

    @property
    def coef_(self) -> Any:
        return self._coefficients()[0]

    @property
    def intercept_(self) -> Any:
        return self._coefficients()[1]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _constants(self) -> dict[str, Any]:
        return {}

    def _text(self) -> str:
        return latex_of(self.default_loss if self.loss is None else self.loss)

    def _design(self) -> Design:
        return design(self._text(), constants=self._constants(), intercept=self.fit_intercept)

    def _train(self, X: Any, y: Any, sample_weight: Any, start: Model | None = None, **options: Any) -> Self:
        with _input_errors():
            if y is None:
                raise DeriveError(f"{type(self).__name__} requires y to be passed, but the target y is None")
            check_aligned({"X": X, "y": y, "sample_weight": sample_weight}, only_order=True)
            weights = np.asarray(sample_weight) if hasattr(sample_weight, "iloc") else sample_weight
            rows, target, roles = self._features(X, reset=start is None), self._target(y), self._design().roles
            columns = {roles.target.name: columns_of(y, target)}
            columns |= {symbol.name: columns_of(X, rows) for symbol in roles.inputs}
            if isinstance(self, LossClassifier) and (order := declared_order(y)):
                options["labels"] = [label for label in order if (target == label).any()]
            self.model_ = Model.train(
                self._text(), rows, target, constants=self._constants(), sample_weight=weights,
                intercept=self.fit_intercept, classify=isinstance(self, ClassifierMixin),
                columns=start.columns if start else columns, start=start, seed=_seed(self.random_state), **options,
            )  # fmt: skip
        self.n_iter_ = max(fit.iterations for fit in self.model_.fits)
        for message in dict.fromkeys(fit.message for fit in self.model_.fits if not (fit.converged or fit.finished)):
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return self

    def _features(self, X: Any, reset: bool) -> Any:
        """Validate X. NaN and inf are left to the trainer, which finds them without an extra pass over the data."""
        checks = {"accept_sparse": ("csr", "csc"), "ensure_all_finite": False}
        X = with_known_shape(without_index(X))
        return validate_data(self, X, reset=reset, skip_check_array=is_lazy(X), **checks)

    def _target(self, y: Any) -> Any:
        if is_lazy(y):
            return y
        values = np.asarray(without_index(y))
        return values if self._design().is_vector and values.ndim == 2 else column_or_1d(values, warn=True)

    def _applied(self, method: Any, X: Any) -> Any:
        check_is_fitted(self, "model_")
        with _input_errors():
            return method(self.model_, self._features(X, reset=False))

    def _coefficients(self) -> tuple[Any, Any]:
        check_is_fitted(self, "model_")
        found = self.model_.coefficients
        if found is None:
            raise AttributeError("this loss has no linear score; its parameters are in model_.params")
        return found if isinstance(self, ClassifierMixin) or len(found[1]) > 1 else (found[0][0], found[1][0])


class _Classifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    @property
    def classes_(self) -> Any:
        return np.sort(np.array(self.model_.labels))

    def decision_function(self, X: Any) -> Any:
        return self._by_class(self._applied(Model.decision_function, X))

    def _by_class(self, columns: Any) -> Any:
        """Put columns in sorted class order, as scikit-learn's metrics expect. An ordinal model has its own order."""
        order = np.argsort(np.array(self.model_.labels))
        return columns if (np.diff(order) > 0).all() else columns[:, order]


class _AnyLoss(_Estimator):
    """An estimator for any loss. Each extra keyword is a constant or a size of the loss, and an estimator parameter."""

    def __init__(
        self,
        loss: Any = None,
        *,
        constants: Mapping[str, Any] | None = None,
        fit_intercept: bool = True,
        solver: str = "auto",
        rate: float | None = None,
        epochs: int | None = None,
        shuffle: bool = False,
        random_state: Any = None,
        **named: Any,
    ) -> None:
        self.loss, self.constants, self._named, self.fit_intercept = loss, constants, named, fit_intercept
        self.solver, self.rate, self.epochs = solver, rate, epochs
        self.shuffle, self.random_state = shuffle, random_state

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {**super().get_params(deep), **self._named}

    def set_params(self, **params: Any) -> Self:
        """Set parameters. Their names are checked against the loss by `fit`, since the loss may be set later."""
        own = super().get_params(deep=False)
        self._named = {**self._named, **{name: value for name, value in params.items() if name not in own}}
        super().set_params(**{name: value for name, value in params.items() if name in own})
        return self

    def __getattr__(self, name: str) -> Any:
        """Look up an extra keyword. They are stored apart, as scikit-learn takes an attribute `lambda_` for fitted."""
        named = vars(self).get("_named", {})
        return named[name] if name in named else object.__getattribute__(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(self).get("_named", {}):
            self.set_params(**{name: value})
        else:
            super().__setattr__(name, value)

    def _constants(self) -> dict[str, Any]:
        return {**(self.constants or {}), **self._named}


class LossRegressor(RegressorMixin, _AnyLoss):  # type: ignore[misc]
    """Regression with a built-in loss or one in LaTeX, as in `LossRegressor(loss="ridge", lambda_=2)`."""

    default_loss = "adaline"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        with suppress(DeriveError):  # a loss that cannot be read is for `fit` to report
            tags.target_tags.positive_only = not admits(self._design(), -1)
            tags.target_tags.multi_output = self._design().is_vector
        return tags


class LossClassifier(_Classifier, _AnyLoss):
    """Classification with a built-in loss or one in LaTeX. A two-class loss fits each class against the rest."""

    default_loss = "logistic"

    def _has_probabilities(self) -> bool:
        if hasattr(self, "model_"):
            return self.model_.has_probabilities
        with suppress(DeriveError):
            plan = self._design()
            constants = plan.as_constants(self._constants())
            return ClassLosses(
                plan, find_coding(plan, plan.declared or (0, 1), constants).examples, constants
            ).is_likelihood
        return False

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        """Available if the loss is the negative log-likelihood of the classes."""
        return self._by_class(self._applied(Model.predict_proba, X))


class Adaline(_Classifier):
    """The adaptive linear neuron: least squares on targets of −1 and 1.

    The solver "auto" finds the optimum, "gd" is the batch rule, and "sgd" the online Widrow-Hoff rule.
    """

    default_loss = "adaline"

    def __init__(
        self,
        *,
        solver: str = "auto",
        rate: float | None = None,
        epochs: int | None = None,
        shuffle: bool = False,
        fit_intercept: bool = True,
        random_state: Any = None,
    ) -> None:
        self.solver, self.rate, self.epochs, self.shuffle = solver, rate, epochs, shuffle
        self.fit_intercept, self.random_state = fit_intercept, random_state

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Run one epoch from the current weights: of the batch rule if the solver is "gd", else of the online rule."""
        start = getattr(self, "model_", None)
        if start and classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise InputError(f"classes={classes!r} is not the same as on the first call, {self.classes_!r}")
        options = {"solver": "gd" if self.solver == "gd" else "sgd", "rate": self.rate, "shuffle": self.shuffle}
        labels = start.labels if start else classes
        return self._train(X, y, sample_weight, start, labels=labels, epochs=1, **options)


def _seed(random_state: Any) -> Any:
    """Return the seed for a `random_state`. None gives the trainer's default, so that fits are reproducible."""
    return random_state.randint(2**31) if isinstance(random_state, np.random.RandomState) else random_state or 0
