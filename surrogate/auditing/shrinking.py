"""Making a failing input as small and as plain as it will go.

Hypothesis shrinks only what it generated, and towards simple choices. This finishes its examples
and the built ones alike in the terms that a reader cares for: few rows, and short numbers.
"""

from collections.abc import Callable, Iterator
from decimal import ROUND_DOWN, ROUND_UP, Context, Decimal
from typing import Any

import numpy as np

from surrogate.auditing.calling import Case
from surrogate.auditing.reference import Array

#: The arguments that have one entry, or row, for each point.
ROWS = ("m", "y", "scores", "v", "X")


def size(case: Case) -> int:
    """The number of points."""
    return next(len(case[name]) for name in ROWS if name in case)


def rows(case: Case, keep: Array) -> Case:
    """The case with only these points."""
    return {name: x[keep] if name in ROWS else x for name, x in case.items()}


def shrink(
    case: Case, allowed: Callable[[Case], bool], fails: Callable[[Case], bool], budget: int
) -> Case:
    """Take the first smaller case that fails, again and again, in at most `budget` trials."""
    tried: set[tuple[Any, ...]] = set()
    while True:
        for smaller in _smaller(case):
            key = tuple((x.shape, x.tobytes()) for x in smaller.values())
            if key in tried or not allowed(smaller):
                continue
            if len(tried) >= budget:
                return case
            tried.add(key)
            if fails(smaller):
                case = smaller
                break
        else:
            return case


def _smaller(case: Case) -> Iterator[Case]:
    yield from (rows(case, keep) for keep in _subsets(size(case)))
    if "X" in case:
        for keep in _subsets(case["X"].shape[1]):
            beta = {"beta": case["beta"][keep]} if "beta" in case else {}
            yield {**case, "X": case["X"][:, keep], **beta}
    for name, array in case.items():
        if name != "y":
            yield from ({**case, name: plainer} for plainer in _plainer_arrays(array))


def _subsets(n: int) -> Iterator[Array]:
    """Fewer indices. A long array is only cut short, so that one that repeats itself still does."""
    indices = np.arange(n)
    if 1 < n <= 16:
        yield from indices[:, None]
        yield from (np.delete(indices, i) for i in indices)
    elif n > 16:
        cuts = [n >> k for k in range(1, n.bit_length())]
        yield from (indices[:-cut] for cut in cuts[:1])
        yield indices[cuts[0] :]
        yield from (indices[:-cut] for cut in cuts[1:])


def _plainer_arrays(array: Array) -> Iterator[Array]:
    if array.size > 1:
        hardest = max(map(_complexity, np.unique(array)))
        for whole in (0, 1, -1):
            if _complexity(whole) < hardest:
                yield np.full_like(array, whole)
        if not np.array_equal(rounded := np.round(array) + 0, array):
            yield rounded
    for index in np.ndindex(array.shape) if array.size <= 16 else ():
        before = _complexity(array[index])
        for number in _plainer_numbers(array[index]):
            plainer = array.copy()
            plainer[index] = number
            if _complexity(plainer[index]) < before and np.isfinite(plainer[index]):
                yield plainer


def _plainer_numbers(x: Any) -> Iterator[float]:
    yield from (0, 1, -1, 2, -2, 0.5, -0.5)
    decimal = Decimal(str(x)).normalize()
    exponent = decimal.adjusted()
    for cut in range(abs(exponent).bit_length()):
        yield float(decimal.scaleb(-int(exponent / 2**cut)))
    for digits in range(1, len(decimal.as_tuple().digits)):
        yield from (float(Context(digits, way).plus(decimal)) for way in (ROUND_DOWN, ROUND_UP))
    if abs(x) < 1e6:
        whole = int(x)
        yield from (whole - int(whole / 2**cut) for cut in range(1, abs(whole).bit_length()))


def _complexity(x: Any) -> tuple[float, ...]:
    """Whole numbers by size, then the others by their digits and their exponent."""
    if abs(x) < 1e6 and x == int(x):
        return 0, abs(x), x < 0
    decimal = Decimal(str(x)).normalize()
    return 1, len(decimal.as_tuple().digits), abs(decimal.adjusted()), abs(x) != 0.5, x < 0
