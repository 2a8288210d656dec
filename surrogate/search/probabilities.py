"""Choosing the values of η, and the clipping levels, that the kernel is asked to check."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise

from surrogate.kernel.balls import ball
from surrogate.kernel.budget import UndecidedError
from surrogate.kernel.calibration import Calibration, Fold, fold
from surrogate.kernel.further import About, clip_candidates
from surrogate.kernel.points import between, to_float
from surrogate.kernel.prover import Step
from surrogate.kernel.terms import Term, fraction, number

_NEAR_HALF = [Fraction(1, 2) + Fraction(1, 10**k) for k in (2, 3, 4, 6, 8, 10, 13, 17, 25, 50)]
_NEAR_ONE = [1 - Fraction(1, 10**k) for k in (2, 3, 6, 12)]
_SPREAD = [Fraction(text) for text in ("2/3", "3/4", "3/5", "4/5", "9/10")]


_SCORES = [
    *(Fraction(k, 8) for k in range(1, 25)),
    *(Fraction(k, 2) for k in range(7, 21)),
    *(Fraction(1, k) for k in (1000, 100, 30)),
    *map(Fraction, (12, 15, 20, 30, 50, 100, 1000)),
]
_STEP = number(Fraction(1, 9999))
Sample = tuple[Fraction, float, float]
"""A score b ≥ 0, with T and G there."""


def _samples(folds: Sequence[Fold]) -> list[Sample]:
    """The simplest scores come first."""
    samples = []
    for cell, total, gap in folds:
        with suppress(UndecidedError):
            lo, hi = to_float(cell.lo), to_float(cell.hi)
            points = [cell.sample]
            if not cell.is_point and hi - lo > 0.01:  # Just inside each end, for the limit there.
                points += [between(a, a + _STEP) for a in (cell.lo,) if isinstance(a, Term)]
                points += [between(b - _STEP, b) for b in (cell.hi,) if isinstance(b, Term)]
            own = [fraction(p.rational) for p in points if p.rational is not None]
            for b in {*own, *(b for b in _SCORES if lo < b < hi)}:
                t, g = (float(ball(f, 64, number(b).rational).mid()) for f in (total, gap))
                if math.isfinite(t) and math.isfinite(g):
                    samples.append((b, t, g))
    return sorted(samples, key=lambda sample: (sample[0].denominator, sample[0]))


def _best(samples: Sequence[Sample], theta: Fraction) -> tuple[float, Fraction]:
    """Twice the least sampled risk, and its score. A negative θ is for the wrong side."""
    rate = float(theta)
    b, t, g = min(samples, key=lambda sample: sample[1] - rate * sample[2])
    return t - rate * g, b


def calibration_steps(goal: Calibration) -> Iterator[Step]:
    if "cover" in goal.text:
        yield from _covers(_samples(fold(goal.loss)), _samples(goal.folds))
        return
    samples = _samples(goal.folds)
    for eta in (Fraction(1), *_SPREAD, *_NEAR_HALF, *_NEAR_ONE):
        (right, _), (wrong, score) = _best(samples, 2 * eta - 1), _best(samples, 1 - 2 * eta)
        size = max(abs(right), abs(wrong), 1e-3)
        if goal.text == "tie" and wrong - right < size / 500:
            yield ("eta", str(eta))
        elif goal.text == "wrong score" and right - wrong > size / 500:
            yield ("eta", str(eta), str(score))


def _covers(samples: Sequence[Sample], misleading: Sequence[Sample]) -> Iterator[Step]:
    favoured = [sample for sample in samples if sample[2] >= 0]
    tiny = [Fraction(1, 10**k) for k in (6, 3)]
    for stops in (
        [],
        [Fraction(1, 8), Fraction(1, 2)],
        [*tiny, *(Fraction(k, 16) for k in range(1, 16))],
    ):
        ranges = []
        for start, stop in pairwise([Fraction(0), *stops, Fraction(1)]):
            rivals = [
                (float(t), _best(misleading, -t)[0] if misleading else 0) for t in (start, stop)
            ]
            slack, score = max(
                (min(rival - t + theta * g for theta, rival in rivals), b) for b, t, g in favoured
            )
            if slack >= 0 or not misleading:
                ranges.append([str(stop), str(score), "1/1" + "0" * 12])
        if len(ranges) > len(stops):
            yield ("cover", ranges)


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
    samples = _samples(fold(goal.loss))
    best = {eta: min(_best(samples, s * (2 * eta - 1)) for s in (1, -1))[1] for eta in grid}
    alike = [(a, b) for a, b in pairs if best[a] == best[b]]
    yield from (("shared", str(a), str(b)) for a, b in alike[:8])
