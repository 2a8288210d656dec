"""The form in which every solver takes a problem, and hands back an answer."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from surrogate.fitting.curves import Curve
from surrogate.fitting.data import Array, Indices


@dataclass(eq=False)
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

    has_l1: bool = field(init=False)
    has_l2: bool = field(init=False)
    penalised: bool = field(init=False)
    total: float = field(init=False)
    """The sum of the weights."""

    def __post_init__(self) -> None:
        self.has_l1, self.has_l2 = bool(self.l1[-1]), bool(self.l2[-1])
        self.penalised, self.total = self.has_l1 or self.has_l2, float(self.weight.sum())

    @property
    def null(self) -> float:
        """By how much the objective at θ = 0 exceeds the loss's infimum."""
        return self.total * (self.curve.at_zero - self.curve.floor)

    @property
    def tiny(self) -> float:
        """An excess over the loss's infimum that counts as none. Only λ = 0 can get there."""
        return 0.0 if self.penalised else 1e-14 * self.null / len(self.weight)

    def penalty(self, theta: Array) -> float:
        total = float(self.l1.dot(np.abs(theta))) if self.has_l1 else 0.0
        return total + 0.5 * float((self.l2 * theta).dot(theta)) if self.has_l2 else total

    def with_columns(self, columns: Indices) -> "Problem":
        """The same problem with every other coefficient held at zero."""
        return replace(self, A=self.A.take(columns, 1), l1=self.l1[columns], l2=self.l2[columns])


class Solution(NamedTuple):
    """A candidate, which means nothing until it has been certified."""

    theta: Array
    rates: Array | None
    """The multipliers per unit of weight, -φ′(mᵢ). None leaves them to be read off the loss."""
    settled: bool = True
    """Whether the solver found the optimality conditions to hold."""


class Guess(NamedTuple):
    """A rough θ, and by about how much its margins may be wrong."""

    theta: Array
    doubt: float


def centre_of(X: Array) -> Array:
    """A typical entry of each column. Unlike the mean, it turns a constant column into zeros."""
    sample = X[:: 1 + len(X) // 12].copy()
    sample.sort(axis=0)
    centre: Array = sample[len(sample) // 2]
    return centre


def pose(X: Array, centre: Array, y: Array) -> Array:
    """The matrix A of a problem."""
    n, d = X.shape
    A, origin = np.empty((n, d + 1)), np.zeros(d + 1)
    origin[1:] = centre
    for rows in blocks(n, 4 * d):
        block = A[rows]
        block[:, 1:], block[:, 0] = X[rows], 1
        block -= origin
        block *= y[rows, None]
    return A


def equilibrate(problem: Problem) -> tuple[Problem, Array]:
    """The same problem with columns and multipliers of size 1, and the factor that restores θ."""
    largest = np.maximum(problem.A.max(axis=0), -problem.A.min(axis=0))
    scale = np.ldexp(1.0, -np.frexp(largest)[1])
    unit = problem.total / len(problem.weight) * problem.curve.steepness
    factor = scale / unit
    l1, l2 = problem.l1 * factor, problem.l2 * factor * scale
    return Problem(problem.A * scale, problem.weight / unit, problem.curve, l1, l2), scale


def blocks(n: int, d: int) -> list[slice]:
    """Runs of rows that are small enough to stay in the processor's cache."""
    size = max(128, 60_000 // d)
    return [slice(start, start + size) for start in range(0, n, size)]


def largest(values: Array) -> float:
    """The maximum, or NaN if there is one. On short arrays this is five times quicker than max."""
    return float(values.item(values.argmax())) if len(values) else 0.0


def spread(values: Array, places: Indices, size: int) -> Array:
    """A vector of zeros, but for these values in these places."""
    full = np.zeros(size)
    full[places] = values
    return full
