"""Ways in which wrong numbers can resemble the right ones, whatever code they came from."""

import math
from collections.abc import Iterator

import numpy as np
import sympy

from surrogate.auditing.reference import Array, Precision
from surrogate.auditing.targets import Cause
from surrogate.losses.loss import Loss, as_loss

#: Losses that are often written in place of one another.
_LOOKALIKES = {
    "hinge": "max(0, 1 - m)",
    "perceptron": "max(0, -m)",
    "squared hinge": "max(0, 1 - m)**2",
    "absolute": "abs(1 - m)",
    "linear": "1 - m",
    "ramp": "min(1, max(0, 1 - m))",
    "squared": "(1 - m)**2",
    "logistic": "log(1 + exp(-m))",
    "exponential": "exp(-m)",
}

_SINGLE_PRECISION = Cause(
    "single-precision",
    "works in single precision on double-precision input",
    "Keep the type of the input.",
    option='audit with dtype="float32"',
)
_HALF_PRECISION = Cause("lost-precision", "works in half precision", "Keep the type of the input.")

#: Each type, with the largest relative error that it explains.
SHORT_FLOATS = [("f4", 1e-5, _SINGLE_PRECISION), ("f2", 1e-2, _HALF_PRECISION)]


def lookalikes() -> Iterator[tuple[Loss, Cause]]:
    """Other losses, each with the diagnosis for code that computes it."""
    for name, formula in _LOOKALIKES.items():
        yield as_loss(formula), Cause("other-loss", f"computes the {name} loss, {formula}, instead")


def log_bases(loss: Loss) -> Iterator[tuple[float, Cause]]:
    """The factors by which another base of logarithm would change this loss."""
    if loss.expr.has(sympy.log):
        bases = {"2": 1 / math.log(2), "10": 1 / math.log(10), "e": math.log(2)}
        for base, factor in bases.items():
            advice = f"That makes the loss {factor:.6g} times what it should be."
            yield factor, Cause("log-base", f"takes logarithms to base {base}", advice)


def close(actual: Array, predicted: Array, precision: Precision) -> bool:
    """Whether a guess at what the code computes fits, loosely: it only chooses a diagnosis."""
    loose = max(1e-6, 1000 * precision.eps)
    scale = np.abs(predicted) + 1e-3 * np.abs(predicted).max()
    return bool(np.all(np.abs(actual - predicted) <= loose * scale) and np.isfinite(scale).all())


def ratio(actual: Array, exact: Array, precision: Precision) -> float | None:
    """The constant factor between them, if there is one other than 1."""
    if np.count_nonzero(exact) < 2:
        return None
    factor = float(actual @ exact / (exact @ exact))
    fits = close(actual, factor * exact, precision) and not close(actual, exact, precision)
    return factor if fits else None


def rescaled(actual: Array, exact: Array, precision: Precision) -> Cause | None:
    """A wrong sign, or a wrong constant factor."""
    factor = ratio(actual, exact, precision)
    if not factor:
        return None
    if close(actual, -exact, precision):
        return Cause("wrong-sign", "returns the negative of the right answer")
    if close(actual, 2 * exact, precision):
        return Cause("missing-half", "returns twice the right answer", "A factor 1/2 is missing.")
    return Cause("wrong-factor", f"returns {factor:.6g} times the right answer")


def rounded(actual: Array, exact: Array, precision: Precision) -> Cause | None:
    """The right numbers after a trip through integers, a few decimals or single precision."""
    if close(actual, exact, precision) and np.allclose(actual, exact, precision.rtol, 0):
        return None
    error = np.abs(actual - exact).max()
    if np.array_equal(actual, np.trunc(exact)) or np.array_equal(actual, np.round(exact)):
        return Cause(
            "integer-truncation",
            "cuts its results to whole numbers",
            "They pass through an integer array. zeros_like copies the type of its argument, and "
            "np.vectorize takes the type of the first result, which a literal 0 makes an integer.",
        )
    for places in range(1, 13):
        if np.array_equal(actual, np.round(actual, places)) and 0 < error < 0.51 * 10.0**-places:
            return Cause("lost-precision", f"rounds its results to {places} decimal places")
    single = np.array_equal(actual, actual.astype("f4")) and error < 1e-5 * np.abs(exact).max()
    return _SINGLE_PRECISION if single and precision.dtype == "f8" else None
