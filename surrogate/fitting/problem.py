"""The form in which every solver takes a problem, and hands back an answer."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from surrogate.fitting.curves import Curve
from surrogate.fitting.data import Array, Indices


@dataclass(frozen=True, eq=False)
class Problem:
    """Minimise Σᵢ weightᵢ·φ((Aθ)ᵢ) + Σⱼ (l1ⱼ·|θⱼ| + l2ⱼ·θⱼ²/2) over θ.

    Row i of A is yᵢ·(1, xᵢ - centre), so θ₀ is the intercept, and Aθ holds the margins.
    """

    A: Array
    weight: Array
    """Positive."""
    curve: Curve
    l1: Array
    l2: Array
    """Each is 0 for the intercept, and then either all zero or all positive."""

    @property
    def has_l1(self) -> bool:
        return bool(self.l1[-1])

    @property
    def has_l2(self) -> bool:
        return bool(self.l2[-1])

    def penalty(self, theta: Array) -> float:
        return float(self.l1.dot(np.abs(theta)) + 0.5 * (self.l2 * theta).dot(theta))

    def with_columns(self, columns: Indices) -> "Problem":
        """The same problem with every other coefficient held at zero."""
        return replace(self, A=self.A[:, columns], l1=self.l1[columns], l2=self.l2[columns])


class Solution(NamedTuple):
    """A candidate, which means nothing until it has been certified."""

    theta: Array
    rates: Array | None
    """The multipliers per unit of weight, -φ′(mᵢ). None leaves them to be read off the loss."""
    settled: bool = True
    """Whether the solver found the optimality conditions to hold."""


def centre_of(X: Array) -> Array:
    """A typical entry of each column. Unlike the mean, it turns a constant column into zeros."""
    sample = X[:: 1 + len(X) // 12].copy()
    sample.sort(axis=0)
    centre: Array = sample[len(sample) // 2]
    return centre


def pose(X: Array, centre: Array, y: Array) -> Array:
    """The matrix A of a problem."""
    n, d = X.shape
    A, shift = np.empty((n, d + 1)), np.concatenate(([0.0], centre))
    for rows in blocks(n, d):
        block = A[rows]
        block[:, 0], block[:, 1:] = 1, X[rows]
        block -= shift
        block *= y[rows, None]
    return A


def equilibrate(problem: Problem) -> tuple[Problem, Array]:
    """The same problem with columns and multipliers of size 1, and the factor that restores θ."""
    largest = np.maximum(problem.A.max(axis=0), -problem.A.min(axis=0))
    scale = np.ldexp(1.0, -np.frexp(largest)[1])
    unit = problem.weight.sum() / len(problem.weight) * problem.curve.steepness
    factor = scale / unit
    l1, l2 = problem.l1 * factor, problem.l2 * factor * scale
    return Problem(problem.A * scale, problem.weight / unit, problem.curve, l1, l2), scale


def blocks(n: int, d: int) -> list[slice]:
    """Runs of rows that are small enough to stay in the processor's cache."""
    size = max(128, 40_000 // d)
    return [slice(start, start + size) for start in range(0, n, size)]


def spread(values: Array, places: Indices, size: int) -> Array:
    """A vector of zeros, but for these values in these places."""
    full = np.zeros(size)
    full[places] = values
    return full
