"""A convex loss in floats, as the solvers see it: pieces that meet at breaks."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import ClassVar

import numpy as np

from surrogate.fitting.data import Array, Indices, Mask
from surrogate.losses.loss import Loss

ROUNDOFF = 2.0**-53
"""The largest relative error of one floating-point operation."""


@dataclass(frozen=True, eq=False)
class Curve(ABC):
    """A convex function, bounded below. Break j lies between piece j and piece j + 1."""

    breaks: Array
    """Never empty: a loss of one piece is cut in two."""
    left: Array
    right: Array
    """The slopes on either side of each break."""
    sharp: Mask
    """The breaks that can hold a margin in place: kinks, and points of infinite curvature."""
    straight: Mask
    """The pieces that are linear."""
    floor: float
    """A lower bound on the loss, within rounding of its infimum."""
    bottom: float
    """A margin that minimises the loss, or ±inf if it falls for ever in that direction."""

    accuracy: ClassVar[float] = 16 * ROUNDOFF
    """The greatest relative error in a value or a slope."""

    @cached_property
    def ends(self) -> Array:
        """Piece k runs from ``ends[k]`` to ``ends[k + 1]``."""
        return np.concatenate([[-np.inf], self.breaks, [np.inf]])

    @cached_property
    def slopes(self) -> Array:
        """The slope of each straight piece."""
        return np.append(self.left, self.right[-1])

    @cached_property
    def smooth(self) -> bool:
        """Whether Newton's method can work on the loss as it stands."""
        return not self.sharp.any()

    @cached_property
    def has_straight(self) -> bool:
        """Whether any piece is linear. If none is, the optimal margins are unique."""
        return bool(self.straight.any())

    @cached_property
    def reach(self) -> float:
        """The size of a typical margin."""
        return float(np.abs(self.breaks).max()) or 1.0

    @cached_property
    def steepness(self) -> float:
        """The size of a typical slope."""
        return float(np.abs(self.jet(np.array([-0.1, 0.1]) * self.reach)[1]).max()) or 1.0

    @cached_property
    def limits(self) -> Array:
        """The least and greatest margin, then slope, of piece 0, break 0, piece 1, and so on."""
        margins = self.ends.repeat(2)[1:-1]
        slopes = np.concatenate([[-np.inf], np.ravel([self.left, self.right], "F"), [np.inf]])
        return np.array([margins[:-1], margins[1:], slopes[:-1], slopes[1:]])

    @cached_property
    def polygonal(self) -> bool:
        """Whether every piece is linear."""
        return bool(self.straight.all())

    @cached_property
    def at_zero(self) -> float:
        """φ(0)."""
        return float(self.value(np.zeros(1))[0])

    @cached_property
    def confining(self) -> Mask:
        """For piece 0, break 0, piece 1 and so on, whether the loss is other than linear there."""
        confining = np.ones(2 * len(self.breaks) + 1, dtype=bool)
        confining[::2] = ~self.straight
        return confining

    def locate(self, margins: Array) -> Indices:
        """The piece of each margin. A break counts with the piece on its right."""
        if len(margins) < 1000 or len(self.breaks) > 4:
            return self.breaks.searchsorted(margins, "right")
        passed = sum((margins >= each).view(np.int8) for each in self.breaks)  # Much quicker.
        return np.asarray(passed, dtype=np.intp)

    def places(self, margins: Array, near: float) -> Indices:
        """2k for a margin in piece k, and 2k + 1 if it is within near·reach of break k."""
        return self.locate(margins - near * self.reach) + self.locate(margins + near * self.reach)

    @abstractmethod
    def value(self, margins: Array) -> Array:
        """φ(m)."""

    @abstractmethod
    def jet(self, margins: Array) -> tuple[Array, Array, Array]:
        """φ(m), a subgradient, and the curvature."""

    @abstractmethod
    def within(self, pieces: Indices, origins: Array, offsets: Array) -> tuple[Array, Array]:
        """The slope and curvature of the given pieces at origin + offset."""

    @abstractmethod
    def support(self, rates: Array | None, margins: Array) -> tuple[Array, Array, Array]:
        """Lines below the loss: (a, t, h) such that φ(m) ≥ h - a·(m - t) for every m.

        Each a is the given rate where the loss has a slope -rate near that margin, and otherwise
        another rate that it does have. None asks for the tangents at the margins.
        """


@dataclass(frozen=True, eq=False)
class Spline(Curve):
    """A curve whose pieces are all linear or quadratic."""

    table: Array
    """For each piece its lowest point, and the value, slope and curvature there.

    Expanded about that point, no two terms of a piece cancel.
    """

    def value(self, margins: Array) -> Array:
        return self.jet(margins)[0]

    def jet(self, margins: Array) -> tuple[Array, Array, Array]:
        columns = self.table.take(self.locate(margins), axis=1)
        offset, curvature = margins - columns[0], columns[3]
        if self.polygonal:
            return columns[1] + offset * columns[2], columns[2], curvature
        slope = columns[2] + curvature * offset
        return columns[1] + 0.5 * offset * (columns[2] + slope), slope, curvature

    def within(self, pieces: Indices, origins: Array, offsets: Array) -> tuple[Array, Array]:
        columns = self.table.take(pieces, axis=1)
        return columns[2] + columns[3] * ((origins - columns[0]) + offsets), columns[3]

    @cached_property
    def _inverse_slope(self) -> tuple[Array, Array]:
        return np.maximum.accumulate(self.limits[2, 1:]), self.limits[0, 1:]

    def support(self, rates: Array | None, margins: Array) -> tuple[Array, Array, Array]:
        wanted = self.jet(margins)[1] if rates is None else -rates
        slopes, points = self._inverse_slope
        first, last = self.table[3, 0], self.table[3, -1]
        if not first:
            wanted = np.maximum(wanted, slopes[0])
        if not last:
            wanted = np.minimum(wanted, slopes[-1])
        at = np.interp(wanted, slopes, points)
        if first:
            at += np.minimum(wanted - slopes[0], 0) / first
        if last:
            at += np.maximum(wanted - slopes[-1], 0) / last
        height = self.value(at)
        if self._steepest:  # Rounding moved the point of contact along a parabola.
            height -= (wanted != 0) * self._steepest * (8 * ROUNDOFF * at) ** 2
        return -wanted, at, height

    @cached_property
    def _steepest(self) -> float:
        return float(self.table[3].max())


@lru_cache(maxsize=64)
def rounded_off(polygon: Curve, width: float) -> Spline:
    """A piecewise linear curve with each kink replaced by a parabola, ``width`` to either side."""
    breaks = np.unique([polygon.breaks - width, polygon.breaks + width])
    anchors = np.append(breaks, breaks[-1])  # Each piece is expanded about its right end.
    jumps, offsets = polygon.right - polygon.left, (anchors[:, None] - polygon.breaks) / width
    values = polygon.value(anchors) + width / 4 * np.maximum(1 - np.abs(offsets), 0) ** 2 @ jumps
    passed = np.clip((offsets + 1) / 2, 0, 1).round(12)
    slopes = (polygon.left[0] + passed @ jumps)[:-1]
    curvature = np.concatenate([[0], np.diff(slopes) / np.diff(breaks), [0]])
    table = np.array([anchors, values, np.append(slopes, slopes[-1]), curvature])
    sharp, straight = np.zeros(len(breaks), dtype=bool), curvature == 0
    return Spline(breaks, slopes, slopes, sharp, straight, polygon.floor, polygon.bottom, table)


@dataclass(frozen=True, eq=False)
class Analytic(Curve):
    """Any other curve. The loss evaluates itself."""

    loss: Loss

    accuracy = 1e-12

    def value(self, margins: Array) -> Array:
        return np.asarray(self.loss(margins))

    def jet(self, margins: Array) -> tuple[Array, Array, Array]:
        return self.value(margins), *self._derivatives(margins)

    def _derivatives(self, margins: Array) -> tuple[Array, Array]:
        curvature = np.maximum(self.loss.curvature(margins), 0)
        return np.asarray(self.loss.subgradient(margins)), curvature

    def within(self, pieces: Indices, origins: Array, offsets: Array) -> tuple[Array, Array]:
        inset = 4 * ROUNDOFF * np.abs(self.breaks) + 1e-100
        lowest = np.append(-np.inf, self.breaks + inset)[pieces]
        highest = np.append(self.breaks - inset, np.inf)[pieces]
        return self._derivatives(np.minimum(np.maximum(origins + offsets, lowest), highest))

    def support(self, rates: Array | None, margins: Array) -> tuple[Array, Array, Array]:
        height, slope = self.value(margins), self.loss.subgradient(margins)
        if rates is None:
            return -slope, margins, height
        # A line of slope -rate touches the loss between two points whose slopes bracket its own.
        # The tangent at either point says how far below that point the line may have to be.
        miss, unit = slope + rates, np.maximum(np.abs(margins), 1)
        width = np.fmin(2 * np.abs(miss / self.loss.curvature(margins)), 1e-2) + 1e-15 * unit
        far_miss = self.loss.subgradient(margins - np.copysign(width, miss)) + rates
        drop = np.abs(miss) * (width + 2 * ROUNDOFF * unit)
        good = (np.sign(miss) * far_miss <= 0) & (width < 1e-2)
        good &= np.abs(miss) <= 0.1 * np.abs(rates)
        found, at, height = np.where(good, rates, -slope), margins.copy(), height - good * drop
        # At a kink, or wherever else the curvature is no guide, look for the nearest such point.
        rows = (~good | (drop > 1e-10 * np.abs(rates))).nonzero()[0]
        for step in (1e-15, 1e-13, 1e-10, 1e-7, 1e-5, 1e-3):
            rows = rows[~good[rows] | (width[rows] > 1e3 * step * unit[rows])]
            if not rows.size:
                break
            near, rate, near_miss = margins[rows], rates[rows], miss[rows]
            far = near - np.copysign(step * unit[rows], near_miss)
            far_miss = self.loss.subgradient(far) + rate
            bracketed = np.sign(near_miss) * far_miss <= 0
            point = np.where(np.abs(far_miss) < np.abs(near_miss), far, near)[bracketed]
            drop = np.minimum(np.abs(near_miss), np.abs(far_miss)) * np.abs(far - near)
            done, rows = rows[bracketed], rows[~bracketed]
            found[done], at[done] = rate[bracketed], point
            height[done] = self.value(point) - drop[bracketed]
        return found, at, height


@dataclass(frozen=True, eq=False)
class Softplus(Analytic):
    """A multiple of log(1 + exp(-m)), whose derivatives share one exponential with it.

    This only steers the solvers. A certificate takes its values and slopes from the loss.
    """

    multiple: float

    def jet(self, margins: Array) -> tuple[Array, Array, Array]:
        small = np.exp(-np.abs(margins))
        value, total = np.log1p(small) - np.minimum(margins, 0.0), -1.0 - small
        slope, curvature = np.maximum(small, margins < 0.0) / total, small / (total * total)
        if self.multiple == 1:
            return value, slope, curvature
        return self.multiple * value, self.multiple * slope, self.multiple * curvature
