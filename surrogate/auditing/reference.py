"""The exact loss as the judge of floats: what a right answer may be, given rounding."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from surrogate.errors import SurrogateError
from surrogate.losses.loss import Loss

Array = NDArray[Any]

#: The band at a point where the exact loss demands nothing, such as the slope at a jump.
ANYTHING = (-math.inf, math.inf)


@dataclass(frozen=True)
class Precision:
    """A floating-point type, and how closely answers in it must agree with the exact ones."""

    dtype: np.dtype[Any]
    rtol: float
    eps: float  #: The spacing of floats at 1.
    floor: float  #: Errors below this are underflow.
    ceiling: float  #: Answers above this are not asked for: a sum of them could overflow.

    @classmethod
    def of(cls, dtype: object, rtol: float | None, order: int = 0) -> "Precision":
        """Read a user's `dtype` (NumPy's, PyTorch's, JAX's or a name) and `rtol`.

        By default a slope (order 1) may be ten times less accurate than a value.
        """
        name = getattr(dtype, "__name__", str(dtype)).removeprefix("torch.")
        default = {"float64": 1e-9, "float": 1e-9, "float32": 1e-5}.get(name)
        if default is None:
            raise SurrogateError(f'dtype is {name!r}, but it must be "float64" or "float32".')
        if rtol is not None and not (isinstance(rtol, float | int) and 0 <= rtol < 1):
            raise SurrogateError(
                f"rtol is {rtol!r}, but a relative tolerance is a number from 0 to below 1, "
                f"such as {default}."
            )
        info = np.finfo(np.dtype(name))
        return cls(
            info.dtype,
            rtol=default * 10**order if rtol is None else max(rtol, 8 * float(info.eps)),
            eps=float(info.eps),
            floor=float(info.tiny) / math.sqrt(info.eps),
            ceiling=float(info.max) / 1024,
        )

    def array(self, values: ArrayLike) -> Array:
        """The values, rounded to this type."""
        return np.array(values, dtype=self.dtype)

    def reach(self, x: float) -> float:
        """How far a few roundings, as in 1 - x, can move x."""
        return 4 * self.eps * max(1.0, abs(x))


class Reference:
    """Values (order 0) and derivatives of a loss, rounded from rigorous balls."""

    def __init__(self, loss: Loss) -> None:
        self.loss = loss
        self._shape = loss.shape
        self._joins = [(float(piece.hi), piece.hi.rational) for piece in self._shape.pieces[:-1]]
        #: The floats nearest to the points where the formula changes.
        self.joins = [near for near, _ in self._joins]
        self.exact = lru_cache(maxsize=1 << 15)(self._exact)

    def _exact(self, x: float | Fraction, order: int, side: int = 0) -> float:
        """The nearest double, or NaN where there is no such number. Slopes are from the right."""
        try:
            return float(self._shape.enclose(x, order, side or min(order, 1)))
        except (SurrogateError, ArithmeticError):
            return math.nan

    def values(self, m: Array, order: int) -> Array:
        """`exact`, elementwise."""
        return np.array([self.exact(x, order) for x in m.tolist()])

    def difference(self, a: float, b: float) -> float:
        """φ(a) - φ(b), accurate even where the two nearly cancel."""
        try:
            return float(self._shape.enclose(a, bits=160) - self._shape.enclose(b, bits=160))
        except (SurrogateError, ArithmeticError):
            return math.nan

    def is_join(self, x: float) -> bool:
        """Whether the formula changes at exactly x."""
        return any(x == point for _, point in self._joins)

    def band(self, x: float, order: int, reach: float) -> tuple[float, float]:
        """The least and greatest value, or slope, at margins within `reach` of x.

        At a kink every slope between the one-sided derivatives counts. Where there is no finite
        slope, or no float can show whether there is one, the band is ANYTHING.
        """
        samples = [self.exact(x, order)]
        beside = [x]
        for near, point in self._joins:
            if abs(near - x) > reach or not (order or reach):
                continue
            if order and (point is None or self._jumps(point)):
                return ANYTHING
            beside = [x - reach, x + reach]
            samples += [self.exact(end, order) for end in beside]
            if point is not None:
                samples += [self.exact(point, order, side) for side in (-1, 0, 1)]
        drifts = [reach * abs(self.exact(end, order + 1)) for end in beside] if reach else [0.0]
        if not all(map(math.isfinite, samples + drifts)):
            return ANYTHING
        return min(samples) - max(drifts), max(samples) + max(drifts)

    def _jumps(self, point: Fraction) -> bool:
        left, at, right = (self.exact(point, 0, side) for side in (-1, 0, 1))
        return not (
            math.isclose(left, at, rel_tol=1e-15) and math.isclose(at, right, rel_tol=1e-15)
        )


@lru_cache(maxsize=32)
def reference_of(loss: Loss) -> Reference:
    """One reference a loss, so that audits of the same loss share what it has worked out."""
    return Reference(loss)
