"""The fewest mistakes that any affine classifier makes, exactly."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq

from surrogate.fitting.data import Array, Data, Indices, read_data
from surrogate.fitting.exact_data import TooLargeError, rationals, to_fractions
from surrogate.fitting.result import Classifier
from surrogate.fitting.separators import exact_separator, float_separator
from surrogate.fitting.zero_one_search import Counts, Integers, best_cell, eliminate

MOST_ENTRIES = 250_000
"""The most entries of X."""
MOST_POINTS = {1: MOST_ENTRIES, 2: 5000, 3: 500, 4: 150, 5: 60, 6: 35, 7: 28, 8: 23}
"""The most distinct points, by the dimension that they span, unless a plane separates them."""
MOST_POINTS_OTHERWISE = 20


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ZeroOneFit(Classifier):
    """A classifier with the fewest mistakes. Its coefficients are integers, and no row scores 0."""

    mistakes: Indices
    """The indices of the rows that it gets wrong."""

    @property
    def errors(self) -> int:
        """The number of mistakes, which no affine classifier can beat."""
        return len(self.mistakes)

    def __repr__(self) -> str:
        return f"ZeroOneFit(errors={self.errors}, beta={self.beta.tolist()}, beta0={self.beta0})"


def best_zero_one(X: Any, y: Any) -> ZeroOneFit:
    """Minimise the number of rows with yᵢ(xᵢ·β + β0) ≤ 0, over all β and β0.

    The count is exact, with floats read as the decimals that they print as. The work grows as nᵈ,
    so data beyond ``MOST_POINTS`` are refused unless they are separable.

    >>> best_zero_one([0, 1, 2, 3, 4], [-1, -1, 1, -1, -1])
    ZeroOneFit(errors=1, beta=[0], beta0=-1)
    >>> best_zero_one([[0, 0], [1, 1], [3, 9]], [1, -1, 1]).errors
    0
    """
    data = read_data(X, y)
    if data.X.size > MOST_ENTRIES:
        raise TooLargeError(
            f"X has {data.X.size:,} entries, but best_zero_one takes at most {MOST_ENTRIES:,}; "
            "use fewer rows or features, or fit a convex loss."
        )
    labels = data.y.astype(np.int64)
    guess = float_separator(data.X, data.y).plane
    if guess is None:
        _refuse_early(data)
    points = _homogeneous(rationals(X).reshape(data.X.shape))
    w = _confirmed(guess, points, labels)
    if w is None:
        w = _with_signs(data.X, points, _best_signs(points, labels))
    w = _rounded(points, w)
    mistakes = np.flatnonzero(labels * (points @ w) <= 0)
    return ZeroOneFit(
        beta=w[:-1], beta0=w[-1], mistakes=mistakes, classes=data.classes, columns=data.columns
    )


def _require_small(points: int, dimension: int) -> None:
    most = MOST_POINTS.get(max(dimension, 1), MOST_POINTS_OTHERWISE)
    if points > most:
        raise TooLargeError(
            f"X has {points:,} distinct points that span {dimension} or more dimensions, but there "
            f"the limit of best_zero_one is {most:,} points, unless they are separable; "
            "use fewer rows or features, or fit a convex loss."
        )


def _refuse_early(data: Data) -> None:
    """Refuse in floats what would be refused anyway after the slower, exact reading."""
    if len(data.X) > MOST_POINTS_OTHERWISE:
        rows = np.pad(np.unique(data.X, axis=0), ((0, 0), (0, 1)), constant_values=1)
        sizes = np.abs(rows).max(axis=0)
        _require_small(len(rows), np.linalg.matrix_rank(rows[:, sizes > 0] / sizes[sizes > 0]) - 1)


def _integers(fractions: Any) -> Integers:
    """An array of fractions, times their common denominator."""
    common = math.lcm(*{value.denominator for value in fractions.flat})
    entries = [value.numerator * (common // value.denominator) for value in fractions.flat]
    return np.array(entries, dtype=object).reshape(fractions.shape)


def _homogeneous(X: Any) -> Integers:
    """The rows (x, 1), scaled to integers."""
    return _integers(np.column_stack([X, np.ones(len(X), dtype=object)]))


def _best_signs(points: Integers, labels: Counts) -> Counts:
    """The predictions of a best classifier. Equal points merge, and their labels net off."""
    numbers: dict[tuple[int, ...], int] = {}
    group = [numbers.setdefault(tuple(row), len(numbers)) for row in points]
    gain = np.bincount(group, weights=labels).astype(np.int64)
    distinct = np.array(list(numbers), dtype=object)
    return best_cell(_balanced(distinct[:, _spanning(distinct)]), gain)[group]


def _spanning(points: Integers) -> list[int]:
    """Independent columns that span all the columns, starting with the last, the constant."""
    left = list(range(points.shape[1]))[::-1]
    rest, pivot = points[:, left], 1
    chosen: list[int] = []
    while (rows := np.flatnonzero((rest != 0).any(axis=1))).size:
        _require_small(len(points), len(chosen))
        rest, gone, pivot = eliminate(rest, int(rows[0]), pivot)
        chosen.append(left.pop(gone))
    return chosen


def _balanced(V: Integers) -> Integers:
    """V, whose first column is constant, with the others centred and all of a like size.

    No classifier is lost, and the angles between rows become large enough for floats to screen.
    """
    centered: Integers = V - np.sort(V, axis=0)[len(V) // 2]
    centered[:, 0] = 1
    sizes = [np.sort(np.abs(c[c != 0])) for c in centered.T]
    bits = [size[len(size) // 2].bit_length() for size in sizes]
    centered *= np.array([2 ** (max(bits) - b) for b in bits], dtype=object)
    return centered


def _confirmed(guess: Array | None, points: Integers, signs: Counts) -> Integers | None:
    """A guess at (β, β0), scaled to integers, if it gives exactly these signs."""
    if guess is None:
        return None
    w = _integers(np.array([Fraction(value) for value in guess]))
    return w if (signs * (points @ w)).min() > 0 else None


def _with_signs(X: Array, points: Integers, signs: Counts) -> Integers:
    """(β, β0) with a wide margin, for signs that some classifier is known to give."""
    guess = float_separator(X, signs.astype(np.float64))
    w = _confirmed(guess.plane, points, signs)
    if w is None:
        rows = [[fmpq(entry) for entry in row] for row in points * signs[:, None]]
        w = _integers(to_fractions(exact_separator(rows, guess.u)))
    return w


def _rounded(points: Integers, w: Integers) -> Integers:
    """A multiple of w, rounded to small integers that keep half of every point's score."""
    scores, size = points @ w, np.abs(w).max()
    scale = 1
    while True:
        rounded: Integers = (2 * scale * w + size) // (2 * size)
        if (2 * size * (points @ rounded) * np.sign(scores) >= scale * np.abs(scores)).all():
            return rounded // math.gcd(*rounded)
        scale *= 2
