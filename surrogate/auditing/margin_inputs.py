"""The margins at which code is tried. Random floats never land on a kink, so these are built."""

import itertools
from collections.abc import Sequence

import numpy as np
from hypothesis import strategies as st

from surrogate.auditing.draws import number_near
from surrogate.auditing.reference import Array

#: Margins beyond this, or nearer than its inverse cube to 0 or to a kink, are extreme.
ORDINARY = 8.0

#: Long inputs repeat this many points, which divides no usual batch size.
PERIOD = 13

#: The lengths of long inputs: multiples of the usual batch sizes, and primes past them.
LENGTHS = (37, 1000, 1024, 10007)


def landmarks(joins: Sequence[float]) -> list[float]:
    """Zero, where stable formulas have their seam, and the points where the formula changes."""
    return sorted({0.0, *joins}, key=abs)


def is_extreme(m: Array, joins: Sequence[float], eps: float) -> bool:
    """Whether some margin is far out, or very near to a landmark without being on it."""
    marks = np.array(landmarks(joins))
    gaps = np.abs(m.reshape(-1, 1) - marks)
    on = (gaps <= eps * np.abs(marks)).any(axis=1)
    return bool(np.any(~on & ((np.abs(m.ravel()) > ORDINARY) | (gaps.min(axis=1) < ORDINARY**-3))))


def plain(seed: int) -> Array:
    """PERIOD margins between -4 and 4, none of them round, in no order."""
    rng = np.random.default_rng(seed)
    centres = [0.3, -1.4, 2.4, 0.7, -0.3, 1.3, -2.6, 3.6, -0.7, 1.7, -3.6, 0.15, 2.8]
    return rng.uniform(np.subtract(centres, 0.04), np.add(centres, 0.04))


def round_numbers(joins: Sequence[float]) -> list[Array]:
    """The landmarks, a point inside each piece, and a grid over the ordinary range."""
    marks = landmarks(joins)
    middles = [(a + b) / 2 for a, b in itertools.pairwise(sorted(marks))]
    halves = np.arange(-16, 17) / 2
    return [
        np.array([*marks, 1, -1, *middles, *np.repeat(marks, 2)]),
        halves[np.argsort(np.abs(halves), kind="stable")],
        np.r_[np.arange(-40, 41) / 10, np.arange(-15, 16, 2) / 8, np.arange(-31, 32, 2) / 4],
        np.add.outer(marks, [-0.05, -0.01, -0.002, 0.002, 0.01, 0.05]).ravel(),
    ]


def near_landmarks(joins: Sequence[float]) -> list[Array]:
    """Ever closer to each landmark, from both sides."""
    steps = np.outer(10.0 ** -np.arange(3, 16), [1, -1, 0.3, -0.3]).ravel()
    tiny = np.outer([1e-20, 1e-30, 1e-100, 1e-200], [1, -1]).ravel()
    return [*(mark + steps * max(1, abs(mark)) for mark in landmarks(joins)), tiny]


def tail(sign: int) -> list[Array]:
    """Ever further out. Code switches formula at whole numbers, and errs most just past them."""
    runs = [
        np.add.outer(np.arange(8, 41), [0, 2**-10, 0.5]).ravel(),
        np.r_[41:61, 60:111:5, 87, 88, 89, 103, 104, 100.001],
        np.r_[128, 150:701:50, 256, 355, 373, 512, 700.5, 705, 709, 710, 720, 745, 746, 750, 800],
        np.geomspace(810, 1e6, 20),
        np.outer(10.0 ** np.r_[3:21, 30, 35], [1, 1.2345678901]).ravel(),
        10.0 ** np.array([39, 50, 80, 100, 150, 155, 160, 200, 250, 300]),
    ]
    return [sign * run for run in runs]


def mixed_magnitudes() -> list[Array]:
    """Near and far margins side by side, which defeat one shift or one branch for a whole array."""
    return [
        np.array(margins)
        for far in (50.0, 1e3, 1e18)
        for margins in ([0.3, -far, 2.5], [far, -0.3, 2.5], [-far, far, 0.3], [far], [-far])
    ]


@st.composite
def margin_lists(draw: st.DrawFn, joins: Sequence[float]) -> Array:
    """Three margins of any size."""
    return np.array([number_near(draw, landmarks(joins)) for _ in range(3)])
