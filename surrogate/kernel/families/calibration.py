"""Whether a piecewise rational loss that is bounded below is calibrated, throughout one case.

As in `kernel.calibration`, a score b ≥ 0 has T = φ(−b) + φ(b) and G = φ(−b) − φ(b), and twice
the risk at η = (1 + θ)/2 is T − θG at b and T + θG at −b. docs/parameters.md proves the rule.
"""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

from surrogate.kernel.families.cases import Case
from surrogate.kernel.families.curves import Span, by_sign, least, limit, trace
from surrogate.kernel.families.ratios import ONE, ZERO, Ratio
from surrogate.kernel.families.unknowns import End
from surrogate.kernel.prover import require


class Fold(NamedTuple):
    """T on a span of scores, and G there."""

    total: Span
    gap: Ratio


def _lows(case: Case, spans: Iterable[Span]) -> list[End]:
    return [arc.low for arc in trace(case, list(spans))]


def _ends(span: Span) -> list[tuple[End, int]]:
    return [(span.lo, 1), (span.hi, -1)]


def is_calibrated(case: Case, origin: Ratio, halves: Sequence[tuple[Span, Ratio]]) -> bool:
    """`halves` has φ(b) on spans of b > 0, each with φ(−b)."""
    signed: dict[int, list[Fold]] = {0: [Fold(Span(ZERO, ZERO, origin * 2), ZERO)], 1: [], -1: []}
    for right, left in halves:
        for part, found in by_sign(case, right.having(left + right.term), left - right.term):
            signed[found].append(Fold(part, part.having(left - right.term).term))
    favoured, misleading = signed[1], signed[-1]
    ties = _lows(case, (fold.total for fold in signed[0]))
    for total, gap in favoured + misleading:
        closing = (end for end in _ends(total) if case.holds(limit(case, gap, *end), "==", ZERO))
        ties += [limit(case, total.term, *end) for end in closing]
    level = least(case, ties)
    assert isinstance(level, Ratio)
    costs = (total.having((total.term - level) / gap) for total, gap in favoured)
    if not any(case.holds(low, "<=", ZERO) for cost in costs for low in _lows(case, [cost])):
        return False
    return not misleading or _outdoes(case, favoured, misleading)


def _outdoes(case: Case, favoured: list[Fold], misleading: list[Fold]) -> bool:
    """Whether, for each θ in (0, 1], a favoured score has less risk than the misleading ones."""

    def least_risk(folds: list[Fold], theta: Ratio) -> End:
        return least(case, _lows(case, (t.having(t.term - theta * g) for t, g in folds)))

    def is_beaten(risk: End, theta: Ratio) -> bool:
        return case.holds(risk, "<" if theta else "<=", least_risk(misleading, -theta))

    if not all(is_beaten(least_risk(favoured, theta), theta) for theta in (ONE, ZERO)):
        return False
    lines = _lines(case, favoured)
    if any(all(is_beaten(t - theta * g, theta) for theta in (ONE, ZERO)) for t, g in lines):
        return True
    crossings = [
        (t - u) / (g - h) for (t, g), (u, h) in combinations(lines, 2) if not case.is_zero(g - h)
    ]
    inner = [x for x in crossings if case.holds(x, ">", ZERO) and case.holds(x, "<", ONE)]
    if not all(is_beaten(least_risk(favoured, theta), theta) for theta in inner):
        return False
    for theta in (ZERO, ONE, *inner):
        bound = least(case, (t - theta * g for t, g in lines))
        require(is_beaten(bound, theta), "a score of the wrong sign may be optimal")
    return True


def _lines(case: Case, folds: list[Fold]) -> list[tuple[Ratio, Ratio]]:
    """The finite limits of (T, G) at the ends of the spans, and where T or φ(b) turns."""
    lines = []
    for total, gap in folds:
        for term in (total.term, total.term - gap):
            for arc in trace(case, [total.having(term)]):
                for end in _ends(Span(arc.lo, arc.hi)):
                    t, g = limit(case, total.term, *end), limit(case, gap, *end)
                    if isinstance(t, Ratio) and isinstance(g, Ratio):
                        lines.append((t, g))
    return list(dict.fromkeys(lines))
