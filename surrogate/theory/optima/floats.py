"""Minimising w·a²/2 + s·φ(a) − v·a in floating point, for a whole array of v.

With w = 1 that is the proximal map, and with w = 0 and s = 1 the conjugate. The exact pencil says
for which v each joint, or the inside of each piece, holds a local minimum. Floats do the rest.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from surrogate.kernel.cells import Cell, locate
from surrogate.kernel.functions import derivative
from surrogate.kernel.limits import limit
from surrogate.kernel.points import Point, compare
from surrogate.losses.loss import Loss
from surrogate.losses.rounding import nearest
from surrogate.theory.optima.families import cells_of
from surrogate.theory.optima.pencil import Pencil

Floats = NDArray[np.float64]
BLOCK = 1 << 14
EPSILON = sys.float_info.epsilon
LARGEST = sys.float_info.max
HUGE = LARGEST / 4
_GRID = np.sinh(np.linspace(-6, 6, 1025))  # First guesses are read off the slopes at these points.


class Arc:
    """A piece of φ on which w·a + s·φ′(a) is monotone."""

    def __init__(self, loss: Loss, cell: Cell) -> None:
        self.loss, self.lo, self.hi = loss, nearest(cell.lo), nearest(cell.hi)
        slope = derivative(locate(cells_of(loss), cell.sample).term)
        self.slopes = nearest(limit(slope, cell.lo, 1)), nearest(limit(slope, cell.hi, -1))
        line = slope.polynomial or ()
        self.line = [*map(nearest, line), 0.0][:2] if 0 < len(line) <= 2 else None
        self.first, self.last = math.nextafter(self.lo, self.hi), math.nextafter(self.hi, self.lo)

    @cached_property
    def _table(self) -> tuple[Floats, Floats]:
        nodes = _GRID[(self.first < _GRID) & (self.last > _GRID)]
        slopes = self.loss.subgradient(nodes)
        nodes, slopes = nodes[np.isfinite(slopes)], slopes[np.isfinite(slopes)]
        return np.r_[self.first, nodes, self.last], np.r_[self.slopes[0], slopes, self.slopes[1]]

    def solve(self, w: float, s: Floats, v: Floats) -> Floats:
        """The a with w·a + s·φ′(a) = v, where the left side rises through v."""
        if self.line:
            return np.clip((v - s * self.line[0]) / (w + s * self.line[1]), self.lo, self.hi)
        nodes, slopes = self._table
        i = self._bracket(w, s, v)
        j = i + 1
        lo, hi = nodes[i], nodes[j]
        under, over = v - w * lo - s * slopes[i], w * hi + s * slopes[j] - v
        guess = lo + (hi - lo) * (under / (under + over))
        outer = np.clip(v - s * np.where(hi == LARGEST, slopes[i], slopes[j]), lo, hi)
        guess = np.where((lo == -LARGEST) | (hi == LARGEST), outer, guess)
        guess = np.where((lo <= guess) & (guess <= hi), guess, _middle(lo, hi))
        return self._newton(w, s, v, guess, lo, hi)

    def _bracket(self, w: float, s: Floats, v: Floats) -> NDArray[np.intp]:
        """The last node of the table at which the left side has not passed v."""
        nodes, slopes = self._table
        if (s == s[0]).all():
            levels: Floats = w * nodes + s[0] * slopes
            return levels[1:-1].searchsorted(v, side="right")
        i = np.zeros(v.size, np.intp)
        for bit in reversed(range((nodes.size - 2).bit_length())):
            k = np.minimum(i + (1 << bit), nodes.size - 2)
            i = np.where(w * nodes[k] + s * slopes[k] > v, i, k)
        return i

    def _newton(self, w: float, s: Floats, v: Floats, a: Floats, lo: Floats, hi: Floats) -> Floats:
        """Newton's method, which bisects instead whenever its steps do not halve."""
        out, pending, stride = np.empty(v.size), np.arange(v.size), np.full(v.size, math.inf)
        while pending.size:
            pull = s * self.loss.subgradient(a)
            error, rate = (w * a - v) + pull, w + s * self.loss.curvature(a)
            lo, hi = np.where(error < 0, a, lo), np.where(error < 0, hi, a)
            step = error / rate
            newton = a - step
            sound = (lo <= newton) & (newton <= hi) & np.isfinite(rate)
            done = sound & (np.abs(step) <= 2 * EPSILON * np.abs(a))
            done |= np.abs(error) <= 2 * EPSILON * np.maximum(np.abs(v), w * np.abs(a))
            done |= np.nextafter(lo, math.inf) >= hi
            found = np.where(sound, newton, a)
            found[done & ~sound & (np.abs(pull) > s * HUGE) & (w > 0)] = math.nan  # φ′ overflowed
            out[pending[done]] = found[done]
            keep = (~done).nonzero()[0]
            quick = (sound & (np.abs(step) < stride / 2) & (lo < newton) & (newton < hi))[keep]
            pending, s, v, lo, hi = pending[keep], s[keep], v[keep], lo[keep], hi[keep]
            following = newton[keep]
            if not quick.all():
                following[~quick] = _middle(lo[~quick], hi[~quick])
            a, stride = following, np.abs(following - a[keep])
        return out


def _middle(lo: Floats, hi: Floats) -> Floats:
    """The double with as many others on each side, so that 64 halvings are always enough."""
    a, b = (np.abs(x).view(np.int64) * np.where(x < 0, -1, 1) for x in (lo, hi))
    middle = (a >> 1) + (b >> 1) + (a & b & 1)
    double: Floats = np.copysign(np.abs(middle).view(np.float64), middle)
    return double


class Stop(NamedTuple):
    """A joint, or a one-sided limit at it, and the sides on which it must be a local minimum."""

    a: float
    value: float
    from_left: bool
    from_right: bool


def _stops(loss: Loss, point: Cell) -> Iterator[Stop]:
    cells, at, a = cells_of(loss), point.sample, nearest(point.sample)
    value = locate(cells, at).part(at, at).value
    if not point.seam:
        yield Stop(a, nearest(value), True, True)
        return
    left, right = (limit(locate(cells, at, side).term, at, side) for side in (-1, 1))
    doubles = np.array([a, math.nextafter(a, -math.inf), math.nextafter(a, math.inf)])

    def stop(height: Point, from_left: bool, from_right: bool) -> Stop:
        """At the double whose loss is on the right side of the jump."""
        error = np.abs(loss(doubles) - nearest(height))
        best = doubles[(error <= max(2 * error.min(), 1e-9 * error.max())).argmax()]
        return Stop(float(best), nearest(height), from_left, from_right)

    to_left, to_right = compare(value, left), compare(value, right)
    if to_left <= 0 >= to_right:
        yield stop(value, to_left == 0, to_right == 0)
    if to_left > 0 or (to_left == 0 < to_right):
        yield stop(left, True, False)
    if to_right > 0 or (to_right == 0 < to_left):
        yield stop(right, False, True)


class Minimizer:
    """The arcs and stops of a pencil. Those of a convex loss serve for every step."""

    def __init__(self, loss: Loss, pencil: Pencil) -> None:
        parts = pencil.simplified().parts
        self.loss, self.convex = loss, pencil.convex
        self.arcs = [Arc(loss, part.cell) for part in parts[::2]]
        self.stops = [list(_stops(loss, part.cell)) for part in parts[1::2]]
        self.reaches = [tuple(map(nearest, part.reach)) for part in parts[::2]]
        self.domain = parts[0].reach[0], parts[-1].reach[1]
        self.ends = self.reaches[0][0], self.reaches[-1][1]

    def __call__(self, w: float, s: Floats, v: Floats) -> tuple[Floats, Floats]:
        """The best local minimiser for each finite v, and φ there. NaN where there is none."""
        a, value = np.full((2, v.size), math.nan)
        with np.errstate(all="ignore"):
            for start in range(0, v.size, BLOCK):
                block = slice(start, start + BLOCK)
                self._fill(w, s[block], v[block], a[block], value[block])
        return a, value

    def _fill(self, w: float, s: Floats, v: Floats, a: Floats, value: Floats) -> None:
        for chosen, point, height in self._candidates(w, s, v):
            if not self.convex:
                held = a[chosen]
                gain = s[chosen] * (value[chosen] - height)
                gain += (held - point) * (w * (held / 2 + point / 2) - v[chosen])
                point = np.where(gain < 0, held, point)
                height = np.where(gain < 0, value[chosen], height)
            a[chosen], value[chosen] = point, height

    def _candidates(
        self, w: float, s: Floats, v: Floats
    ) -> Iterator[tuple[NDArray[np.intp], Floats | float, Floats | float]]:
        fell = np.ones(v.size, bool)
        for arc, reach, stops in zip(self.arcs, self.reaches, [[], *self.stops], strict=True):
            rises, falls = v <= reach[0], v >= reach[1]
            if w and self.convex:  # The reach is that of the conjugate, so it holds slopes of φ.
                rises = (v - s * reach[0] <= arc.lo) & (arc.lo > -math.inf)
                falls = (v - s * reach[1] >= arc.hi) & (arc.hi < math.inf)
            for stop in stops:
                chosen = (fell | (not stop.from_left)) & (rises | (not stop.from_right))
                yield chosen.nonzero()[0], stop.a, stop.value
            fell = falls
            inside = (~rises & ~fell).nonzero()[0]
            if inside.size:
                point = arc.solve(w, s[inside], v[inside])
                if not self.convex:
                    point = np.clip(point, arc.first, arc.last)
                yield inside, point, math.nan if w and self.convex else self.loss(point)
