"""Hypothesis strategies that draw nothing but coin flips.

Hypothesis mixes constants from the source of every imported local module into the numbers that it
draws, and caches them in the current folder. Flips are exempt. So an audit gives the same result
whatever else has been imported, and leaves no files behind.
"""

from collections.abc import Sequence
from typing import TypeVar

from hypothesis import strategies as st

T = TypeVar("T")


def bits(draw: st.DrawFn, count: int) -> int:
    """A whole number below 2**count, which shrinks towards 0."""
    flip = st.booleans()
    return sum(draw(flip) << place for place in reversed(range(count)))


def choice(draw: st.DrawFn, options: Sequence[T]) -> T:
    """One of the options, which shrinks towards the first."""
    return options[bits(draw, (len(options) - 1).bit_length()) % len(options)]


def number_near(draw: st.DrawFn, anchors: Sequence[float]) -> float:
    """An anchor, or a number at any distance from one between about 1e-9 and 1e5."""
    anchor = choice(draw, anchors)
    scale = 2.0 ** choice(draw, (0, 1, 2, 3, 5, 10, 16, -24))
    return anchor + choice(draw, (1, -1)) * scale * bits(draw, 6) / 37
