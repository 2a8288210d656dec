"""Calibration and the further properties of piecewise-linear losses, against exact enumeration.

Such a loss has its extremes at its knots, so finitely many values decide each property.
"""

from fractions import Fraction
from itertools import combinations, pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

import surrogate as sg

KNOTS = range(-3, 4)


@st.composite
def broken_lines(draw):
    """(limit from the left, value, limit from the right) at each knot. The tails are flat."""
    heights = draw(st.lists(st.integers(0, 5), min_size=7, max_size=7))
    if draw(st.integers(0, 3)):  # Mostly falling, so that many are calibrated.
        heights.sort(reverse=True)
        heights[draw(st.integers(0, 6))] = draw(st.integers(0, 5))
    knots = {k: [h, h, h] for k, h in zip(KNOTS, heights, strict=True)}
    for _ in range(draw(st.integers(0, 2))):
        knots[draw(st.sampled_from(KNOTS))][draw(st.integers(0, 2))] = draw(st.integers(0, 5))
    return knots


def formula(knots):
    branches = [f"({knots[-3][0]}, m < -3)"]
    for k in KNOTS:
        branches.append(f"({knots[k][1]}, m <= {k})")
        if k < 3:
            start, stop = knots[k][2], knots[k + 1][0]
            branches.append(f"({start} + ({stop - start})*(m - ({k})), m < {k + 1})")
    return f"Piecewise({', '.join(branches)}, ({knots[3][2]}, True))"


def pairs(knots):
    """(φ(b), φ(−b)) at each knot b ≥ 0, and their limits on each side of it."""
    return {(knots[b][i], knots[-b][2 - i]) for b in range(4) for i in range(b == 0, 3)}


def fails_at(knots, eta):
    right = min(eta * p + (1 - eta) * n for p, n in pairs(knots))
    return min(eta * n + (1 - eta) * p for p, n in pairs(knots)) <= right


def is_calibrated(knots):
    lines = pairs(knots) | {(n, p) for p, n in pairs(knots)}
    crossings = {
        Fraction(d - b, a - b - c + d)
        for (a, b), (c, d) in combinations(lines, 2)
        if a - b != c - d
    }
    etas = sorted({Fraction(1, 2), 1} | {eta for eta in crossings if Fraction(1, 2) < eta < 1})
    return not any(fails_at(knots, eta) for a, b in pairwise(etas) for eta in ((a + b) / 2, b))


def attains_minimum(knots):
    flat = [knots[k][2] for k in range(-3, 3) if knots[k][2] == knots[k + 1][0]]
    attained = [knots[-3][0], knots[3][2], *flat, *(value for _, value, _ in knots.values())]
    return min(attained) == min(map(min, knots.values()))


def test_verdicts_match_enumeration():
    seen = []

    @settings(derandomize=True, database=None, deadline=None, max_examples=150)
    @given(broken_lines())
    def match(knots):
        report = sg.check(formula(knots))
        verdict = report["calibrated"]
        seen.append(verdict.status)
        if verdict.status != "unknown":
            assert bool(verdict) == is_calibrated(knots)
        if verdict.status == "refuted":
            assert fails_at(knots, Fraction(str(verdict.witness[0])))
        assert bool(report["attains_minimum"]) == attains_minimum(knots)
        assert bool(report["symmetric"]) == (len({p + n for p, n in pairs(knots)}) == 1)
        heights = [height for k in KNOTS for height in knots[k]]
        assert bool(report["nonincreasing"]) == all(a >= b for a, b in pairwise(heights))
        assert report["clippable"]
        assert report["recovers_probabilities"].status != "proved"

    match()
    assert seen.count("unknown") <= 0.05 * len(seen)
    assert min(seen.count("proved"), seen.count("refuted")) >= 0.2 * len(seen)
