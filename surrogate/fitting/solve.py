"""Run the solvers until a candidate is certified, and turn it into a fit."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from surrogate.fitting.certificate import Certificate, certify
from surrogate.fitting.curves import Curve
from surrogate.fitting.data import Array, Data, Indices, Penalty
from surrogate.fitting.methods import candidates
from surrogate.fitting.problem import Problem, Solution, centre_of, largest, pose, spread
from surrogate.fitting.result import Fit, NoMinimizerError, NotCertifiedError
from surrogate.fitting.structure import analyse
from surrogate.fitting.ties import break_ties
from surrogate.fitting.unpenalised import escape_direction, spanning_columns
from surrogate.losses.loss import Loss


def solve(data: Data, loss: Loss, penalty: Penalty, tol: float = 1e-8) -> Fit:
    """The certified fit to data that has been checked."""
    return next(solve_each(data, loss, [penalty], tol))


def solve_each(data: Data, loss: Loss, penalties: list[Penalty], tol: float) -> Iterator[Fit]:
    """A certified fit for each penalty, each started from the one before."""
    curve, X, y, weight = analyse(loss), data.X, data.y, data.weight
    if np.count_nonzero(weight) < len(weight):
        X, y, weight = X[weight > 0], y[weight > 0], weight[weight > 0]
    centre, start = centre_of(X), None
    A = pose(X, centre, y)
    for penalty in penalties:
        strengths = np.zeros((2, A.shape[1]))
        strengths[0, 1:], strengths[1, 1:] = penalty
        search = _Search(Problem(A, weight, curve, strengths[0], strengths[1]), centre, tol)
        with np.errstate(all="ignore"):  # A wild trial step may overflow. Only bounds are trusted.
            certified = search.run(start)
        best = search.best
        fit = _as_fit(data, curve, penalty, centre, best, search.gap)
        if not certified:
            raise NotCertifiedError(
                f"The fit could not be certified: its objective is {fit.objective:.10g} and its "
                f"gap is {fit.gap:.2g}, more than tol={tol:g} of that. Standardise the columns of "
                "X, raise lam or raise tol. The best fit found is this error's .fit.",
                fit,
            )
        start = Solution(best.theta, best.rates)
        yield fit


class _Search:
    """The best upper and lower bounds so far, which need not come from one candidate."""

    best: Certificate

    def __init__(self, problem: Problem, centre: Array, tol: float) -> None:
        self.problem, self.centre, self.tol = problem, centre, tol
        self.lower, self.settled, self.tried = -math.inf, False, 0

    @property
    def gap(self) -> float:
        return max(self.best.upper - self.lower, 0.0)

    @property
    def certified(self) -> bool:
        return self.gap <= self.tol * abs(self.best.objective) < math.inf

    @property
    def at_rounding_level(self) -> bool:
        """Whether the objective is so near zero that the gap is only the rounding of the loss."""
        problem = self.problem
        unit = problem.null + problem.total * abs(problem.curve.floor)
        if not problem.penalised and self.gap <= 1e-14 * unit:
            return True
        return self.gap <= min(4 * self.best.rounding, 1e-11 * unit)

    def run(self, start: Solution | None) -> bool:
        problem, repairs = self.problem, 0
        columns = None if problem.penalised else self._unpenalised_columns()
        for solution in self._candidates(columns, start):
            found = self._consider(solution)
            if not self.certified and (solution.settled or self.gap < 1e-4 * abs(found.objective)):
                self._clear_the_kinks(solution, found)
                self._ignore_a_faint_penalty(solution, found)
                if not self.certified and problem.has_l1 and repairs < 2:
                    repairs += 1
                    self._leave_room_for_rounding(solution, found)
            if self.certified and solution.settled:
                return True
            if self.settled and self.at_rounding_level:
                return True
        return self.certified or self.at_rounding_level

    def _unpenalised_columns(self) -> Indices:
        A = self.problem.A
        columns = np.sort(spanning_columns(A, np.ones(len(A)), self.centre)[0])
        if math.isinf(self.problem.curve.bottom):
            direction = escape_direction(self.problem.with_columns(columns))
            if direction is not None:
                raise NoMinimizerError(
                    "With lam=0 there is no minimiser: the classes are linearly separable (perhaps "
                    "with some points on the boundary) and the loss never reaches its infimum, so "
                    "the coefficients would grow without bound; give lam > 0."
                )
        return columns

    def _candidates(self, columns: Indices | None, start: Solution | None) -> Iterator[Solution]:
        problem, p = self.problem, self.problem.A.shape[1]
        if problem.curve.at_zero <= problem.curve.floor and math.isfinite(problem.curve.bottom):
            yield Solution(np.zeros(p), np.zeros(len(problem.A)))
        elif columns is None or len(columns) == p:
            for solution in candidates(problem, start):
                yield break_ties(problem, solution)
        else:
            problem = problem.with_columns(columns)
            for solution in candidates(problem):
                solution = break_ties(problem, solution)
                yield solution._replace(theta=spread(solution.theta, columns, p))
        yield Solution(np.zeros(p), None, settled=False)

    def _consider(self, solution: Solution) -> Certificate:
        """Keep a candidate that is better. One that settled beats others within the tolerance."""
        found = certify(self.problem, solution, self.centre)
        self.lower = max(self.lower, found.lower)
        self.tried += 1
        edge = 0.25 * self.tol * abs(found.objective) * (solution.settled - self.settled)
        if self.tried == 1 or found.upper - edge < self.best.upper:
            self.best, self.settled = found, solution.settled
        return found

    def _clear_the_kinks(self, solution: Solution, found: Certificate) -> None:
        """Stretch θ a little, so that rounding cannot put a margin on the dear side of a kink."""
        if (
            found.rounding > 0.1 * self.tol * abs(found.objective)
            and self.problem.curve.has_straight
        ):
            stretch = 1 + 4 * largest(found.margin_error) / self.problem.curve.reach
            self._consider(solution._replace(theta=found.theta * stretch))

    def _ignore_a_faint_penalty(self, solution: Solution, found: Certificate) -> None:
        """A penalty too weak to show in the objective may be too weak to bound the optimum with."""
        problem = self.problem
        faint = problem.penalty(found.theta) <= self.tol * abs(found.objective)
        if problem.penalised and faint and not self.certified:
            self.lower = max(self.lower, certify(problem, solution, self.centre, bare=True).lower)

    def _leave_room_for_rounding(self, solution: Solution, found: Certificate) -> None:
        """Multipliers for a slightly weaker L1 penalty are feasible even after rounding."""
        l1 = self.problem.l1
        weaker = replace(self.problem, l1=np.maximum(l1 - 4 * found.doubt, l1 / 16))
        for other in candidates(weaker, solution):
            self.lower = max(self.lower, certify(self.problem, other, self.centre).lower)
            if self.certified or other.settled:
                return


def _as_fit(
    data: Data, curve: Curve, penalty: Penalty, centre: Array, best: Certificate, gap: float
) -> Fit:
    beta = best.theta[1:] + 0.0  # This turns -0.0 into 0.0.
    beta0 = float(best.theta[0] - centre.dot(beta))
    margins, rates = best.margins, best.rates
    if math.isfinite(curve.bottom):  # A multiplier that is only noise makes no support vector.
        size, excess = np.abs(rates), best.objective - curve.floor * data.weight.sum()
        perfect = not any(penalty) and excess <= gap
        rates = np.where(size > (np.inf if perfect else 1e-14 * largest(size)), rates, 0.0)
    if len(margins) < len(data.y):
        margins = data.y * (data.X.dot(beta) + beta0)
        rates = spread(rates, data.weight.nonzero()[0], len(margins))
    return Fit(
        beta=beta,
        beta0=beta0,
        objective=best.objective,
        gap=gap,
        alpha=data.weight * rates,
        margins=margins,
        classes=data.classes,
        columns=data.columns,
        l1=penalty.l1,
        l2=penalty.l2,
    )
