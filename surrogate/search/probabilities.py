"""Choosing the values of η, and the clipping levels, that the kernel is asked to check."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise

from surrogate.kernel.budget import UndecidedError
from surrogate.kernel.calibration import Calibration
from surrogate.kernel.further import About, clip_candidates
from surrogate.kernel.prover import Step

_NEAR_HALF = [Fraction(1, 2) + Fraction(1, 10**k) for k in (2, 3, 4, 6, 8, 10, 13, 17, 25, 50)]
_NEAR_ONE = [1 - Fraction(1, 10**k) for k in (2, 3, 6, 12)]
_SPREAD = [Fraction(text) for text in ("2/3", "3/4", "3/5", "4/5", "9/10")]


def calibration_steps(goal: Calibration) -> Iterator[Step]:
    if not goal.misleading:
        yield from (("eta", str(eta)) for eta in (1, *_SPREAD, *_NEAR_HALF))
        return
    for cuts in ([], ["1/2"], ["1/64", "1/8", "1/4", "1/2", "3/4"]):
        yield ("cover", cuts)
    yield ("cover", ["1/1000000", "1/1000", *(f"{k}/32" for k in range(1, 32))])


def loss_steps(goal: About) -> Iterator[Step]:
    if "clip" in goal.text:
        yield from (("clip", at) for at in ("1", "2"))
        with suppress(UndecidedError):
            yield from (("clip", index) for index in range(len(clip_candidates(goal.loss))))
        yield from (("clip", at) for at in ("10", "1000"))
        return
    yield ("link",)
    yield ("shared", "2/3", "3/4")
    yield from (("unattained", str(eta)) for eta in (_SPREAD[0], _NEAR_ONE[0], _NEAR_ONE[-1]))
    grid = sorted([*_SPREAD, *_NEAR_ONE, *_NEAR_HALF, *(Fraction(k, 40) for k in range(20, 40))])
    pairs = sorted(pairwise(dict.fromkeys(grid)), key=lambda p: p[0].denominator * p[1].denominator)
    yield from (("shared", str(a), str(b)) for a, b in pairs)
