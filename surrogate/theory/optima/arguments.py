"""What a caller passes for η, θ, u or v: a formula, an exact number, or floats."""

import math
import numbers
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import Any

import numpy as np
import sympy
from numpy.typing import NDArray

from surrogate.errors import SurrogateError
from surrogate.kernel.budget import UndecidedError, allowance
from surrogate.kernel.points import Point, compare
from surrogate.kernel.terms import Term, number
from surrogate.losses.assumptions import exact_number
from surrogate.losses.rounding import nearest
from surrogate.search.shapes import constant

SECONDS = 10.0


def is_symbolic(value: object) -> bool:
    return isinstance(value, sympy.Expr) and bool(value.free_symbols)


def is_exact(value: object) -> bool:
    """Whether it is one number with no rounding in it. The answer is then exact too."""
    if isinstance(value, sympy.Expr):
        return not value.has(sympy.Float, sympy.oo, -sympy.oo, sympy.nan)
    return isinstance(value, numbers.Rational | Decimal | str)


def as_floats(value: Any, name: str) -> NDArray[np.float64]:
    try:
        array = np.asarray(exact_number(value, name) if isinstance(value, str) else value)
        if array.dtype.kind == "O":
            array = np.vectorize(float, otypes=[np.float64])(array)
        if array.dtype.kind in "fiu":
            return array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError):
        pass
    raise SurrogateError(
        f"{name} is {value!r:.80}, but it must be a real number, an array of them or a SymPy "
        "symbol; pass one such as 0.75 or '3/4'."
    )


def broadcast(**arrays: NDArray[np.float64]) -> tuple[NDArray[np.float64], ...]:
    try:
        return tuple(np.broadcast_arrays(*arrays.values()))
    except ValueError:
        shapes = " and ".join(f"{name} has the shape {x.shape}" for name, x in arrays.items())
        raise SurrogateError(f"{shapes}, but they must broadcast; give them one shape.") from None


def as_term(value: Any, name: str, lo: int | None = None, hi: int | None = None) -> Term:
    """One number in a closed range, exactly. A float is the decimal that it prints as."""
    if not is_exact(value):
        floats = as_floats(value, name)
        if floats.ndim:
            raise SurrogateError(f"{name} is an array, but here it must be one number; use a loop.")
        if not np.isfinite(floats):
            raise SurrogateError(f"{name} is {value}, but it must be finite; pass a real number.")
        value = value if isinstance(value, np.floating | sympy.Expr) else float(floats)
    term = constant(exact_number(value, name))
    if (lo is not None and compare(term, number(lo)) < 0) or (
        hi is not None and compare(term, number(hi)) > 0
    ):
        rule = f"be at least {lo}" if hi is None else f"lie in [{lo}, {hi}]"
        raise SurrogateError(f"{name} is {value}, but it must {rule}; pass such a number.")
    return term


def as_formula(value: Any, name: str, lo: int | None = None, hi: int | None = None) -> Any:
    """A symbol or a formula in symbols, or one number in a closed range, in SymPy."""
    if not is_symbolic(value):
        as_term(value, name, lo, hi)
        return exact_number(value if is_exact(value) else float(value), name)
    if value.is_real is False or (lo == 0 and value.is_negative):
        rule = "real" if value.is_real is False else "at least 0"
        raise SurrogateError(
            f"{name} is {value}, but it must be {rule}; drop the assumption that rules this out."
        )
    return value


def as_double(value: Point) -> float:
    if math.isnan(double := nearest(value)):
        raise UndecidedError("a constant could not be evaluated")
    return double


def elementwise(function: Callable[[Any], float], values: Any, name: str) -> Any:
    """A float for one number, and an array of the same shape for an array."""
    floats = as_floats(values, name)
    if not floats.ndim:
        return function(values)
    return np.array([function(x) for x in floats.ravel().tolist()]).reshape(floats.shape)


@contextmanager
def seeking(what: str, remedy: str = "try a simpler formula") -> Iterator[None]:
    """Exact work on a budget, with a message that says what could not be found."""
    try:
        with allowance(SECONDS):
            yield
    except UndecidedError as error:
        raise UndecidedError(f"Could not find {what}, as {error}; {remedy}.") from None
