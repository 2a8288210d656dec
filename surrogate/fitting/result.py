"""What a fit returns, and the errors that it raises once the input has been accepted."""

from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from surrogate.errors import SurrogateError
from surrogate.fitting.data import Indices, column_names, read_features
from surrogate.fitting.exact_data import rationals


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Classifier:
    """The affine classifier f(x) = x·β + β0."""

    beta: NDArray[Any]
    beta0: Any
    classes: NDArray[Any]
    """The label read as -1, then the label read as +1."""
    columns: tuple[Any, ...] | None = None
    """The column names, if the training data was a DataFrame."""

    def decision_function(self, X: Any) -> NDArray[Any]:
        """The score f(x) = x·β + β0 of each row of ``X``."""
        features, names, d = read_features(X), column_names(X), len(self.beta)
        if self.columns is not None and names is not None and names != self.columns:
            raise SurrogateError(
                f"X has the columns {list(names)}, but the fit was made with {list(self.columns)}; "
                "select the same columns in the same order."
            )
        if features.shape == (d, 1) and np.ndim(X) == 1:
            features = features.T
        if features.shape[1] != d:
            raise SurrogateError(
                f"X has {features.shape[1]} columns, but the fit was made with {d}; "
                "give the same features."
            )
        if self.beta.dtype == object:  # Decimals are exact, so a point on the boundary scores 0.
            features = rationals(X).reshape(features.shape)
        scores: NDArray[Any] = features @ self.beta + self.beta0
        return scores

    def predict(self, X: Any) -> NDArray[Any]:
        """The label of each row of ``X``: the larger one where f(x) > 0, else the smaller."""
        return self.classes[(self.decision_function(X) > 0).astype(np.intp)]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fit(Classifier):
    """The classifier f(x) = x·β + β0 that minimises Σwᵢφ(yᵢf(xᵢ)) + l1·‖β‖₁ + (l2/2)·‖β‖₂².

    The numbers are floats, or rationals (in arrays of objects) when the fit is exact.
    """

    objective: Any
    gap: Any
    """A bound on ``objective`` minus the optimum."""
    alpha: NDArray[Any]
    """The multiplier of each row: αᵢ = -wᵢφ′(mᵢ), so that l2·β = Σαᵢyᵢxᵢ under L2."""
    margins: NDArray[Any]
    """mᵢ = yᵢf(xᵢ) for each training row."""
    l1: Any = 0.0
    l2: Any = 0.0
    unique: bool | None = None
    """Whether (β, β0) is the only minimiser. Only an exact fit decides this."""
    unique_beta: bool | None = None
    """Whether every minimiser has this β. Only an exact fit decides this."""

    @property
    def lam(self) -> Any:
        """λ, or the pair (l1, l2) if the two terms of an elastic net differ in strength."""
        both = self.l1 and self.l2 and self.l1 != self.l2
        return (self.l1, self.l2) if both else self.l1 or self.l2

    @property
    def support(self) -> Indices:
        """The indices of the support vectors: the rows whose multiplier is not zero."""
        return np.flatnonzero(self.alpha != 0)

    def __repr__(self) -> str:
        beta = np.array2string(
            self.beta, separator=", ", threshold=10, max_line_width=1000, formatter={"all": _short}
        )
        gap = f"{self.gap:.1e}" if isinstance(self.gap, float) else self.gap
        unique = "" if self.unique is None else f", unique={self.unique}"
        return (
            f"Fit(beta={beta}, beta0={_short(self.beta0)}, objective={_short(self.objective)}, "
            f"gap={gap}, support={len(self.support)} of {len(self.alpha)} rows{unique})"
        )


def _short(number: Any) -> str:
    if isinstance(number, Fraction) and max(abs(number.numerator), number.denominator) > 10**12:
        return f"~{Decimal(number.numerator) / number.denominator:.6g}"
    return f"{number:.6g}" if isinstance(number, float) else str(number)


class NotCertifiedError(SurrogateError):
    """The gap could not be brought within the tolerance. ``fit`` is the best fit found."""

    def __init__(self, message: str, fit: Fit) -> None:
        super().__init__(message)
        self.fit = fit

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.fit)


class NoMinimizerError(SurrogateError):
    """The objective only approaches its infimum, as the coefficients grow without bound."""
