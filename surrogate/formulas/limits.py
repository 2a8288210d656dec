"""How large a formula may be.

Nothing interrupts a huge integer power, so sizes are checked before the work is done.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import sympy
from sympy import Basic, Rational

from surrogate.errors import SurrogateError

MAX_LENGTH = 20_000  # characters
MAX_NESTING = 40  # brackets, calls and exponents inside one another
MAX_DEGREE = 256
MAX_DIGITS = 1_000  # of a numerator or a denominator
MAX_EXPONENT = 10**7  # of a constant such as exp(c)
MAX_NODES = 20_000  # once every name has been written out

_LARGEST = 10**MAX_DIGITS
_GROWING = (sympy.exp, sympy.cosh, sympy.sinh)
_SELECTING = (sympy.Add, sympy.Max, sympy.Min, sympy.Abs, sympy.Piecewise, sympy.Tuple)


def too_many_digits() -> SurrogateError:
    return SurrogateError(
        f"A constant in the formula is too large: it passes the limit of {MAX_DIGITS:,} digits in "
        "a numerator or denominator; use a smaller constant or exponent."
    )


def too_deep() -> SurrogateError:
    return SurrogateError(
        f"The formula is nested too deeply: the limit is {MAX_NESTING} levels of brackets, calls "
        "and exponents; flatten it, for instance Max(a, Max(b, c)) to Max(a, b, c)."
    )


def check_digits(number: Rational) -> Rational:
    """Return the number, or refuse it if it has too many digits."""
    if abs(number.p) > _LARGEST or number.q > _LARGEST:
        raise too_many_digits()
    return number


def check_power(base: Rational, exponent: Rational) -> None:
    """Refuse a power of a number that would have too many digits, without computing it."""
    digits = math.log10(max(abs(base.p), base.q))
    if digits and abs(exponent.p) // exponent.q > (MAX_DIGITS + 1) / digits:
        raise too_many_digits()


class Size(NamedTuple):
    nodes: int
    depth: int
    degree: float
    log_magnitude: float | None  # of a constant, roughly and from above; None if it has symbols
    has_huge_constant: bool = False


@lru_cache(maxsize=4096)
def check_size(expr: Basic) -> Size:
    """Measure an expression, and refuse it if it is past a limit."""
    if expr.is_Rational:
        return Size(1, 0, 0, math.log(abs(expr.p) or 1) - math.log(expr.q))
    if not expr.args:
        return Size(1, 0, 1, None if expr.is_Symbol else 1.2)
    parts = [check_size(arg) for arg in expr.args]
    magnitude = _log_magnitude(expr, [part.log_magnitude for part in parts])
    size = Size(
        1 + sum(part.nodes for part in parts),
        1 + max(part.depth for part in parts),
        _degree(expr, [part.degree for part in parts]),
        magnitude,
        magnitude == math.inf or any(part.has_huge_constant for part in parts),
    )
    if size.depth > 3 * MAX_NESTING:  # a level of brackets holds a call, a sum and a product
        raise too_deep()
    if size.degree > MAX_DEGREE:
        raise SurrogateError(
            f"The formula's degree is too high: the limit is {MAX_DEGREE}; use a smaller exponent."
        )
    if size.nodes > MAX_NODES:
        raise SurrogateError(
            f"The formula is too long once its names are written out: the limit is "
            f"{MAX_NODES:,} operations and operands; use fewer terms."
        )
    return size


def check_formula(expr: Basic) -> None:
    """Apply every limit to a whole formula. Values computed from it may pass the last one."""
    if check_size(expr).has_huge_constant:
        raise SurrogateError(
            f"A constant in the formula is too large or too small: the limit is "
            f"exp(±{MAX_EXPONENT:,}); use a smaller exponent."
        )


def _degree(expr: Basic, degrees: list[float]) -> float:
    if expr.is_Mul:
        return sum(degrees)
    if expr.is_Pow and expr.exp.is_Rational:
        return degrees[0] * float(abs(expr.exp)) if degrees[0] else 0
    return max(degrees) if isinstance(expr, _SELECTING) else 1


def _log_magnitude(expr: Basic, of_args: list[float | None]) -> float | None:
    logs = [log for log in of_args if log is not None]
    if len(logs) < len(of_args):
        return None
    if expr.is_Pow or isinstance(expr, _GROWING):
        scale = max(abs(logs[0]), 0.1) if expr.is_Pow else 1.0
        if logs[-1] + math.log(scale) > math.log(MAX_EXPONENT) + 1e-9:
            return math.inf
        return scale * math.exp(logs[-1])
    if isinstance(expr, sympy.log):
        return math.log(max(abs(logs[0]), 1))
    return sum(logs) if expr.is_Mul else max(logs) + math.log(len(logs))
