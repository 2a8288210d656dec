"""What a user hands to a fit, checked once and turned into float arrays with labels ±1."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from surrogate.errors import SurrogateError

Array = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

LARGEST = 1e100
"""The largest size of a feature, weight or λ. Sums of their products must not overflow."""


@dataclass(frozen=True, eq=False)
class Data:
    """A training set. ``X`` may share memory with the user's array, so it is read-only."""

    X: Array
    y: Array
    """-1.0 or +1.0 for each row."""
    weight: Array
    """At least 0 for each row, and positive somewhere in each class."""
    classes: NDArray[Any]
    """The user's two labels: the one read as -1, then the one read as +1."""
    columns: tuple[Any, ...] | None = None
    """The column names, if ``X`` was a DataFrame."""


class Penalty(NamedTuple):
    """The penalty l1·‖β‖₁ + (l2/2)·‖β‖₂²."""

    l1: float
    l2: float


def read_data(X: Any, y: Any, sample_weight: Any = None) -> Data:
    """Check a training set. A flat ``X`` is one feature, and the larger label is +1.

    >>> data = read_data([0, 2, 3], ["no", "yes", "yes"])
    >>> data.X.shape, data.y
    ((3, 1), array([-1.,  1.,  1.]))
    """
    features = read_features(X)
    signs, classes = _read_labels(y, len(features))
    if sample_weight is None:
        weight = np.ones(len(signs))
    else:
        weight = _read_weights(sample_weight, signs, classes)
    return Data(features, signs, weight, classes, column_names(X))


def column_names(X: Any) -> tuple[Any, ...] | None:
    """The column names of a DataFrame, and None for anything else."""
    return tuple(X.columns) if hasattr(X, "columns") else None


def read_features(X: Any) -> Array:
    """``X`` as a read-only (n, d) array of finite floats."""
    if hasattr(X, "toarray"):
        raise SurrogateError("X is a sparse matrix, but fits are dense; pass X.toarray().")
    features = _numbers(X, "X")
    if features.ndim not in (1, 2) or features.size == 0:
        raise SurrogateError(
            f"X has shape {features.shape}, but it must be a table with at least one row and one "
            "column; give one row of features for each label."
        )
    _require_finite(features, "X", "feature", "drop or impute that row")
    features = features.reshape(len(features), -1).view()
    features.flags.writeable = False
    return features


def penalty_terms(penalty: Any, lam: Any) -> tuple[Any, Any]:
    """The strengths of the L1 and L2 terms, checked but still as the user wrote them.

    >>> penalty_terms("l1", 0.1), penalty_terms("l1+l2", (1, 2))
    ((0.1, 0), (1, 2))
    """
    name = str(getattr(penalty, "name", penalty)).lower().replace(" ", "")
    pair = isinstance(lam, (tuple, list)) or (isinstance(lam, np.ndarray) and lam.ndim > 0)
    if name == "none":
        return 0, 0
    if name not in ("l1", "l2", "l1+l2"):
        raise SurrogateError(
            f"penalty is {penalty!r}, but it must be 'l1', 'l2', 'l1+l2' (the elastic net) or None."
        )
    if pair and (name != "l1+l2" or len(lam) != 2):
        raise SurrogateError(
            f"lam is {lam!r}, but it must be one number, or a pair with penalty='l1+l2'; "
            "use path() to fit several values."
        )
    first, second = lam if pair else (lam, lam)
    for strength in (first, second):
        _check_strength(strength)
    return (0 if name == "l2" else first), (0 if name == "l1" else second)


def read_penalty(penalty: Any, lam: Any) -> Penalty:
    """The penalty that ``penalty`` and ``lam`` spell.

    >>> read_penalty("l2", 3)
    Penalty(l1=0.0, l2=3.0)
    """
    l1, l2 = penalty_terms(penalty, lam)
    return Penalty(float(l1), float(l2))


def _check_strength(lam: Any) -> None:
    try:
        value = math.nan if isinstance(lam, (str, bytes)) else float(lam)
    except (TypeError, ValueError, OverflowError):
        value = math.nan
    if value < 0:
        raise SurrogateError(
            f"lam is {lam}, but a negative λ rewards large coefficients; give lam ≥ 0."
        )
    if not value <= LARGEST:
        raise SurrogateError(f"lam is {lam!r}, but it must be a number from 0 to {LARGEST:g}.")


def _numbers(values: Any, name: str) -> Array:
    if np.ma.isMaskedArray(values):
        values = np.ma.filled(values.astype(float), np.nan)
    try:
        array = np.asarray(values)
    except ValueError:
        raise SurrogateError(
            f"The rows of {name} have different lengths; give every row the same number of entries."
        ) from None
    if array.dtype.kind in "cmM":
        raise SurrogateError(f"{name} holds {array.dtype} values; convert them to real numbers.")
    try:
        return array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError):
        index, entry = next(
            ((i, v) for i, v in np.ndenumerate(array.astype(object)) if not _is_number(v)),
            ((), values),
        )
        raise SurrogateError(
            f"{_entry(name, index)} is {entry!r:.60}, but {name} must hold only numbers; "
            "encode text as numbers, and drop or impute missing values."
        ) from None


def _is_number(value: Any) -> bool:
    try:
        float(value)
    except (TypeError, ValueError, OverflowError):
        return False
    return True


def _entry(name: str, index: tuple[int, ...]) -> str:
    return f"{name}[{', '.join(map(str, index))}]" if index else name


def _require_finite(values: Array, name: str, noun: str, remedy: str) -> None:
    flat = values.ravel("K")
    if np.vdot(flat, flat) <= LARGEST**2 or np.abs(flat).max() <= LARGEST:
        return
    index = tuple(np.argwhere(~(np.abs(values) <= LARGEST))[0].tolist())
    entry, value = _entry(name, index), float(values[index])
    if math.isfinite(value):
        raise SurrogateError(
            f"{entry} is {value:g}, but no {noun} may exceed {LARGEST:g} in size; rescale {name}."
        )
    shown = "NaN" if math.isnan(value) else value
    raise SurrogateError(f"{entry} is {shown}, but every {noun} must be finite; {remedy}.")


def _one_per_row(values: NDArray[Any], name: str, rows: int) -> NDArray[Any]:
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        raise SurrogateError(
            f"{name} has shape {values.shape}, but it must be a flat list or a single column."
        )
    if len(values) != rows:
        raise SurrogateError(
            f"X has {rows} rows but {name} has {len(values)} entries; their lengths must match."
        )
    return values


def _read_labels(y: Any, rows: int) -> tuple[Array, NDArray[Any]]:
    try:
        labels = np.asarray(y)
    except ValueError:
        raise SurrogateError("y is ragged; give one label for each row of X.") from None
    if labels.dtype.kind in "US" and not isinstance(y, np.ndarray):
        labels = np.asarray(y, dtype=object)  # NumPy would turn a NaN among strings into "nan".
    labels = _one_per_row(labels, "y", rows)
    if np.ma.is_masked(y):
        raise SurrogateError("y has masked entries, but every row needs a label; drop those rows.")
    if labels.dtype.kind in "biuf":
        classes = labels.take([labels.argmin(), labels.argmax()])
        positive = labels == classes[1]
        if np.count_nonzero(positive ^ (labels == classes[0])) == rows:
            return np.where(positive, 1.0, -1.0), classes
    classes = _two_classes(labels)
    return np.where(labels == classes[1], 1.0, -1.0), classes


def _two_classes(labels: NDArray[Any]) -> NDArray[Any]:
    entries = labels.tolist()
    for row, label in enumerate(entries):
        if label is None or str(label == label) != "True":  # pandas' NA has no truth value.
            shown = "NaN" if isinstance(label, float) else label
            raise SurrogateError(f"y[{row}] is {shown}, but every row needs a label; drop it.")
    try:
        classes = sorted(set(entries))
    except TypeError:
        raise SurrogateError(
            "y mixes labels that cannot be ordered, such as text and numbers; use one kind."
        ) from None
    if len(classes) == 1:
        raise SurrogateError(
            f"y has only one class, {classes[0]!r}, but a fit needs two classes; "
            "add rows of the other one."
        )
    if len(classes) > 2:
        shown = ", ".join(map(repr, classes[:5])) + (", …" if len(classes) > 5 else "")
        raise SurrogateError(
            f"y has {len(classes)} classes ({shown}), but a fit needs exactly two classes; "
            f"fit one against the rest, as in y == {classes[-1]!r}."
        )
    return np.array(classes)


def _read_weights(sample_weight: Any, signs: Array, classes: NDArray[Any]) -> Array:
    weight = _one_per_row(_numbers(sample_weight, "sample_weight"), "sample_weight", len(signs))
    _require_finite(weight, "sample_weight", "weight", "give that row the weight 0 to leave it out")
    if weight.min() < 0:
        row = int(weight.argmin())
        raise SurrogateError(
            f"sample_weight[{row}] is {weight[row]:g}, but a negative weight makes the objective "
            "non-convex; give weights ≥ 0."
        )
    for sign, label in zip((-1, 1), classes.tolist(), strict=True):
        if not weight[signs == sign].any():
            raise SurrogateError(
                f"sample_weight is zero on every row of class {label!r}, which leaves one class, "
                "but a fit needs two classes; give some row of each a positive weight."
            )
    return weight.copy()
