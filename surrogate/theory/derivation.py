"""`derive`: the whole theory of one loss, on one sheet."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any

import sympy

from surrogate.formulas.symbols import m
from surrogate.kernel.analysis import Joint, differentiate
from surrogate.kernel.budget import UndecidedError, allowance
from surrogate.kernel.cells import Cell
from surrogate.kernel.functions import derivative
from surrogate.kernel.points import INF, compare
from surrogate.kernel.terms import ONE, ZERO, Term
from surrogate.losses.loss import Loss, LossLike, as_loss
from surrogate.search.shapes import analyse, constant
from surrogate.theory import bayes, duality
from surrogate.theory.entries import (
    SECONDS,
    TOO_LONG,
    attempt,
    definition,
    is_readable,
    jump,
    solution,
    table,
    wants_values,
    weighted,
    within,
)
from surrogate.theory.optima import links, transform
from surrogate.theory.optima.cases import SCORE, Case, Item, cases, infima, interval
from surrogate.theory.optima.families import cells_of, is_convex, risk_pencil
from surrogate.theory.optima.proximal import convex_prox
from surrogate.theory.optima.regimes import Place, Regime
from surrogate.theory.optima.tidying import length, written, written_constant
from surrogate.theory.report import check
from surrogate.theory.sheet import (
    Block,
    Definition,
    Math,
    Section,
    Sheet,
    Table,
    line,
    words,
)

ETA, THETA, EPSILON, U, V, STEP = sympy.symbols("η θ ε u v t", real=True)
_ETAS = ["1/2", "3/5", "3/4", "9/10", "99/100"]
_EXCESS = Math("R(f) − R*", "R(f) - R^*")
_EXCESS_PHI = Math("Rφ(f) − Rφ*", r"R_\varphi(f) - R_\varphi^*")


def derive(loss: LossLike) -> Sheet:
    """The theory of a loss, in closed form where there is one and as values where there is not.

    The sheet prints as text, renders in Jupyter and has `.latex()`. So does each of its sections.

    >>> print(derive("exponential")["minimizer"])
    Bayes minimiser
    ---------------
    The scores with the least conditional risk:
      a*(η) = empty              for η = 0
              log(η/(1 − η))/2   for 0 < η < 1
              empty              for η = 1
    """
    loss = as_loss(loss)
    loss.shape  # noqa: B018 (raises while parameters are free)
    topics = _Topics(loss)
    return Sheet({name: partial(topics.section, name) for name in _TITLES})


_TITLES = {
    "loss": "Loss",
    "subdifferential": "Subdifferential",
    "convexity": "Convexity",
    "conjugate": "Convex conjugate",
    "prox": "Proximal map",
    "risk": "Conditional risk",
    "minimizer": "Bayes minimiser",
    "link": "Link to probabilities",
    "psi": "ψ-transform",
    "bound": "Excess-risk bound",
}


class _Topics:
    """Each method named in `_TITLES` yields the blocks of one section."""

    def __init__(self, loss: Loss) -> None:
        self.phi, self.report, self.analysis = loss, check(loss), analyse(loss.expr)

    def section(self, name: str) -> Section:
        blocks: list[Block] = []
        try:
            with allowance(8 * SECONDS):
                for block in getattr(self, name)():
                    blocks.append(block)
        except UndecidedError as error:
            blocks.append(f"Unknown: {error}.")
        return Section(_TITLES[name], blocks)

    def _verdict(self, name: str, yes: str, no: str) -> str:
        verdict = self.report[name]
        opening = {"proved": yes, "refuted": no}.get(verdict.status, verdict.status.capitalize())
        return f"{opening}: {verdict.reason}."

    def loss(self) -> Iterator[Block]:
        yield Definition(line("φ(m) ="), [(line(self.phi.expr), None)])

    def subdifferential(self) -> Iterator[Block]:
        if not is_convex(self.phi):
            yield "The local one, from φ′(m−) to φ′(m+). It is empty at a jump or a concave kink."
        joints = iter(self.analysis.joints)
        found = cases(
            (cell, _slopes(next(joints)) if cell.is_point else derivative(cell.term))
            for cell in self.analysis.cells
        )
        yield definition("∂φ(m) =", found, m, missing=words("no one-sided slopes"), braces=True)

    def convexity(self) -> Iterator[Block]:
        cells = cells_of(self.phi)
        bends = [(p, differentiate(p.term, 2)) for p in cells[::2]]
        found = [Case(p.lo, p.hi, (False, False), term, written(term, p)) for p, term in bends]
        if is_readable(found):
            yield definition("φ″(m) =", found, m)
        joints = [j for j in self.analysis.joints if any(j.point == c.lo for c in cells[1::2])]
        jumps = [(line(written_constant(j.point)), jump(j)) for j in joints]
        if jumps:
            yield Table([(line("m"), line("φ′(m+) − φ′(m−)")), *jumps])
        yield self._verdict("convex", "Convex", "Not convex")

    def conjugate(self) -> Iterator[Block]:
        yield "The supremum over m of u·m − φ(m):"
        found = attempt(lambda: duality.conjugate_cases(self.phi))
        if is_readable(found):
            finite = [case for case in found if case.item != INF]
            unsolved = line("u·m − φ(m)", words(" where "), "φ′(m) = u")
            if not is_convex(self.phi):
                unsolved = words("no closed form")
            rows = list(definition("", finite, U, missing=unsolved).rows)
            if len(finite) < len(found):
                rows.append((line("∞"), words("otherwise") if finite else None))
            yield Definition(line("φ*(u) ="), rows)
        if wants_values(found):
            points = ["-2", "-1", "-3/4", "-1/2", "-1/4", "0", "1"]
            yield from table("u", "φ*(u)", points, partial(duality.conjugate, self.phi))

    def prox(self) -> Iterator[Block]:
        if is_convex(self.phi):
            yield "The a that minimises t·φ(a) + (a − v)²/2, for a step t > 0:"
            pieces, rows = convex_prox(self.phi, V, STEP), []
            start, closed = -sympy.oo, False
            for point, cell, end, closes in pieces:
                shown = _prox_equation(point, cell) if point.is_Relational else line(point)
                rows.append((shown, within(start, end, (closed, closes), V)))
                start, closed = end, not closes
            yield Definition(line(words("prox"), "(v) ="), rows)
            if not any(piece.point.is_Relational for piece in pieces):
                return
            yield "With t = 1:"
        else:
            yield "An a that minimises t·φ(a) + (a − v)²/2, for the step t = 1:"
            found = attempt(lambda: duality.prox_cases(self.phi, ONE))
            if is_readable(found):
                yield definition(line(words("prox"), "(v) ="), found, V, "a + φ′(a) = v")
            if not wants_values(found):
                return
        heading = line(words("prox"), "(v)")
        yield from table("v", heading, ["-2", "-1", "0", "1", "2"], partial(duality.prox, self.phi))

    @cached_property
    def _regimes(self) -> list[Regime] | None:
        return attempt(lambda: transform.risk_regimes(self.phi))

    def risk(self) -> Iterator[Block]:
        yield "The expected loss of a score a where P(Y = +1) = η, and its infimum over a:"
        right, wrong = (bayes.conditional_risk(self.phi, eta, SCORE) for eta in (1, 0))
        risk = line(weighted(ETA, right), " + ", weighted(1 - ETA, wrong))
        if len(risk.text) > TOO_LONG // 2 or right.has(sympy.Piecewise):
            risk = line("η·φ(a) + (1 − η)·φ(−a)")
        yield Definition(line("C(η, a) ="), [(risk, None)])
        found = attempt(lambda: cases(infima(self._regimes or ())))
        if is_readable(found):
            yield definition("H(η) =", found, ETA, missing=line("C(η, a*(η))"))
        if wants_values(found):
            yield from table("η", "H(η)", _ETAS, self._least_risk)

    def _least_risk(self, eta: Any) -> Any:
        return written_constant(risk_pencil(self.phi).infimum(constant(eta)))

    def minimizer(self) -> Iterator[Block]:
        yield "The scores with the least conditional risk:"
        found = attempt(lambda: bayes.minimizer_cases(self.phi)) if self._regimes else None
        if is_readable(found):
            yield definition("a*(η) =", found, ETA, "η·φ′(a) = (1 − η)·φ′(−a)")
        if wants_values(found):
            yield from table("η", "a*(η)", _ETAS, partial(bayes.bayes_minimizers, self.phi))

    def link(self) -> Iterator[Block]:
        if (bounded := self.report["bounded_below"]).status == "refuted":
            yield f"There is none: {bounded.reason}."
            return
        known = self._regimes or self.report["recovers_probabilities"].status != "unknown"
        recovers, reason = links.recovers_probabilities(self.phi) if known else (None, "")
        if known:
            yield f"Scores {'give' if recovers else 'do not give'} probabilities: {reason}."
        else:
            yield "Whether every η has an optimal score of its own is unknown."
        found = attempt(lambda: bayes.probability_cases(self.phi)) if recovers else None
        if is_readable(found):
            yield definition("η(a) =", found, SCORE)
        else:
            yield "An optimal score a gives η if φ has slopes at a and −a that are not both 0:"
            yield Definition(line("η ="), [(line("φ′(−a)/(φ′(−a) + φ′(a))"), None)])

    @cached_property
    def _psi_cells(self) -> list[Cell] | None:
        return attempt(lambda: transform.psi_cells(self.phi)) if self._regimes else None

    def psi(self) -> Iterator[Block]:
        if (bounded := self.report["bounded_below"]).status == "refuted":
            yield f"There is none: {bounded.reason}."
            return
        yield (
            "The convex envelope of H⁻(η) − H(η) at η = (1 + θ)/2, where H⁻ is the least risk of a "
            "score of the wrong sign. It is even: ψ(−θ) = ψ(θ)."
        )
        found = attempt(lambda: bayes.psi_cases(self.phi)) if self._psi_cells else None
        if is_readable(found):
            yield definition("ψ(θ) =", found, THETA)
        if wants_values(found):
            points = ["1/10", "1/4", "1/2", "3/4", "9/10", "1"]
            yield from table(
                "θ", "ψ(θ)", points, lambda x: sympy.Float(bayes.psi(self.phi, float(x)))
            )

    def bound(self) -> Iterator[Block]:
        if self.report["bounded_below"].status == "refuted":
            yield "There is none without a ψ-transform."
            return
        yield "For every distribution and every f, with R the 0/1 risk and R* its least value:"
        yield Definition(line("ψ(", _EXCESS, ") ≤"), [(_EXCESS_PHI, None)])
        yield self._verdict(
            "calibrated", "Classification-calibrated", "Not classification-calibrated"
        )
        status, cells = self.report["calibrated"].status, self._psi_cells
        if status == "refuted":
            yield "So ψ is zero near 0, and the least φ-risk need not bring the least 0/1 risk."
        elif status == "proved":
            found = attempt(lambda: links.risk_bound(cells), SECONDS / 3) if cells else None
            yield from _solved_bound(found)


def _solved_bound(found: links.Bound | None) -> Iterator[Block]:
    if found and found.floor:
        floor = written_constant(found.floor[0]) * THETA ** found.floor[1]
        yield Definition(line("ψ(θ) ≥"), [(line(floor), line(words("for "), "0 ≤ θ ≤ 1"))])
    yield "So if the excess φ-risk is ε:"
    size = line("ψ⁻¹(ε)")
    reach: Math | None = line(words("for "), "ε ≤ ψ(1)")
    if found:
        levels = Cell(ZERO, found.reach)
        forms = [written(found.term, levels).xreplace({m: EPSILON})]
        if (square := found.term**2).polynomial:  # SymPy would write √(2ε) as √2·√ε.
            forms.append(sympy.sqrt(written(square, levels).xreplace({m: EPSILON}), evaluate=False))
        size = line(min(forms, key=length))
        reach = within(-sympy.oo, written_constant(found.reach), (False, True), EPSILON)
    yield Definition(line(_EXCESS, " ≤"), [(size, reach)])


def _prox_equation(equation: Any, cell: Cell) -> Math:
    pull = equation.lhs - SCORE
    left = line("a − ", -pull) if pull.could_extract_minus_sign() else line("a + ", pull)
    return solution(left, V, interval(cell.lo, cell.hi), "a + t·φ′(a) = v")


def _slopes(joint: Joint) -> Item:
    if not joint.continuous:
        return ()
    left, right = joint.slopes
    if left is None or right is None:
        return None
    if (order := compare(left, right)) >= 0:
        return left if order == 0 and isinstance(left, Term) else ()
    places = (Place(left, left), Place(left, right), Place(right, right))
    return tuple(p for p in places if p.lo is not p.hi or isinstance(p.lo, Term))
