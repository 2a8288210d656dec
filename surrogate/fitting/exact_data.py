"""A user's numbers as rationals. A float is the decimal that it prints as: 0.1 is 1/10."""

from collections.abc import Iterable
from fractions import Fraction
from numbers import Integral, Rational
from typing import Any

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from surrogate.errors import SurrogateError


class TooLargeError(SurrogateError):
    """The data are past the stated size limit of an exact method."""


def rational(value: Any, name: str = "X") -> Fraction:
    """One finite number, exactly.

    >>> rational(0.1), rational(np.float32(2.5e-3)), rational(True)
    (Fraction(1, 10), Fraction(1, 400), Fraction(1, 1))
    """
    if isinstance(value, int | np.bool_ | Integral):
        return Fraction(int(value))
    if isinstance(value, Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    try:
        return Fraction(str(value))
    except ValueError:
        raise SurrogateError(
            f"{name} holds {value!r:.60}, but an exact answer needs rational numbers; "
            "give integers, fractions or decimals."
        ) from None


def rationals(values: Any, name: str = "X") -> NDArray[Any]:
    """An array of fractions with the shape of ``values``."""
    array = np.asarray(values)
    if array.dtype == np.float64:  # It may have swallowed a long integer that stood among floats.
        array = np.asarray(values, dtype=object)
    return np.array([rational(v, name) for v in array.flat], dtype=object).reshape(array.shape)


def to_flint(value: Fraction) -> fmpq:
    return fmpq(value.numerator, value.denominator)


def to_fraction(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))


def to_fractions(values: Iterable[fmpq]) -> NDArray[Any]:
    return np.array([to_fraction(value) for value in values], dtype=object)


def dyadic(values: Iterable[float]) -> list[fmpq]:
    """Floats as the binary fractions that they really are."""
    return [fmpq(*value.as_integer_ratio()) for value in values]
