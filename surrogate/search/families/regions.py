"""Finding a short condition that is true in some cases and false in the others.

A guess is fitted to the signs of the borders at a few points. z3 then gives a point at which the
guess is wrong, and so on until there is none.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import sympy

from surrogate.formulas import nodes
from surrogate.formulas.printing import plain
from surrogate.kernel.families.cases import Case
from surrogate.kernel.families.facts import Fact, all_of, any_of, denial, has_sign, solve, truth_in
from surrogate.kernel.families.goals import RegionGoal
from surrogate.kernel.families.ratios import Ratio
from surrogate.kernel.families.unknowns import Unknowns
from surrogate.kernel.prover import Step
from surrogate.search.families.borders import borders, solved, writable

RELATIONS = {(0,): "==", (1,): ">", (-1,): "<", (0, 1): ">=", (-1, 0): "<=", (-1, 1): "!="}
Signs = dict[Ratio, int]


class Literal(NamedTuple):
    polynomial: Ratio
    signs: tuple[int, ...]

    def holds(self, point: Signs) -> bool:
        return point[self.polynomial] in self.signs


Clause = list[Literal]


def steps(goal: RegionGoal) -> Iterator[Step]:
    unknowns = goal.unknowns
    polynomials = borders(unknowns, [*goal.inside, *goal.outside])
    for _ in range(3):
        if clauses := _separate(goal, polynomials):
            yield ("region", *([_written(unknowns, item) for item in c] for c in clauses))
        # The signs of its derivatives tell apart the roots of one polynomial.
        slopes = [Ratio(p.top.derivative(i)) for p in polynomials for i in sorted(p.variables)]
        if len(more := writable(unknowns, polynomials + slopes)) == len(polynomials):
            return
        polynomials = more


def _separate(goal: RegionGoal, polynomials: list[Ratio]) -> list[Clause] | None:
    known = all_of({f for p in polynomials for f in goal.unknowns.sign_facts(p)})
    inside: list[Signs] = []
    outside: list[Signs] = []
    while (clauses := _fit(polynomials, inside, outside)) is not None:
        guess = any_of(all_of(has_sign(p, *signs) for p, signs in clause) for clause in clauses)
        missed = _point(goal.inside, [known, denial(guess)], polynomials)
        stray = _point(goal.outside, [known, guess], polynomials)
        if not missed and not stray:
            return clauses
        inside += missed
        outside += stray
    return None


def _point(cases: Sequence[Case], facts: list[Fact], polynomials: list[Ratio]) -> list[Signs]:
    """The signs at a point of the cases that satisfies the facts, if there is one."""
    model = solve(all_of([any_of(all_of(case.facts) for case in cases), *facts]))
    if model is None:
        return []
    return [
        {p: truth_in(model, has_sign(p, 1)) - truth_in(model, has_sign(p, -1)) for p in polynomials}
    ]


def _fit(
    polynomials: list[Ratio], inside: list[Signs], outside: list[Signs]
) -> list[Clause] | None:
    """Few and short clauses that cover the points inside and none outside."""
    if any(point in outside for point in inside):
        return None
    literals = [Literal(p, signs) for p in polynomials for signs in RELATIONS]
    clauses: list[Clause] = []
    while rest := _uncovered(inside, clauses):
        clauses.append(_clause(literals, rest, outside))
    for clause in list(clauses):
        others = [other for other in clauses if other is not clause]
        if not _uncovered(inside, others):
            clauses = others
    return clauses


def _covered(points: list[Signs], clause: Clause) -> list[Signs]:
    return [point for point in points if all(literal.holds(point) for literal in clause)]


def _uncovered(points: list[Signs], clauses: list[Clause]) -> list[Signs]:
    return [point for point in points if not any(_covered([point], c) for c in clauses)]


def _clause(literals: list[Literal], inside: list[Signs], outside: list[Signs]) -> Clause:
    """Adds the literal that keeps most points inside, and then fewest outside, until none is."""
    clause: Clause = []
    while stray := _covered(outside, clause):
        kept = _covered(inside, clause)
        counts = {x: (-len(_covered(kept, [x])), len(_covered(stray, [x]))) for x in literals}
        useful = [x for x, (lost, left) in counts.items() if lost and left < len(stray)]
        clause.append(min(useful, key=counts.__getitem__))
    for literal in clause[::-1]:
        shorter = [other for other in clause if other != literal]
        if not _covered(outside, shorter):
            clause = shorter
    return clause


def _written(unknowns: Unknowns, literal: Literal) -> list[str]:
    """A literal as people write it: a >= 1, or a*g >= 1 + b."""
    polynomial, signs = literal
    left: Any
    if line := solved(unknowns, polynomial):
        left, slope, level = line
        right, side = unknowns.expression(-level / slope), Case(unknowns).sign(slope)
    else:
        summands = unknowns.summands(polynomial)
        moving = [summand for summand in summands if summand.free_symbols]
        lead = min(moving, key=lambda s: sorted(map(str, s.free_symbols)))
        side = (
            -1 if sum(1 - 2 * nodes.looks_negative(s) for s in [*moving, *moving, lead]) < 0 else 1
        )
        summands = [nodes.multiply(sympy.Integer(side), summand) for summand in summands]
        kept = [s for s in summands if s.free_symbols and not nodes.looks_negative(s)]
        left = nodes.add(*kept)
        right = nodes.add(*(nodes.negate(s) for s in summands if s not in kept))
    return [plain(left), RELATIONS[tuple(sorted(side * s for s in signs))], plain(right)]
