"""What a loss learns at a point where P(Y = +1) = η, and what that says about the 0/1 risk.

Each function answers in kind: floats for floats, exact SymPy numbers for integers, fractions,
text and SymPy numbers, and a closed form for a SymPy symbol.

Reference: Bartlett, Jordan and McAuliffe (2006), "Convexity, Classification, and Risk Bounds".
"""

from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
import sympy

from surrogate.errors import SurrogateError
from surrogate.formulas.printing import pretty
from surrogate.formulas.symbols import m
from surrogate.formulas.trees import substitute
from surrogate.kernel.budget import UndecidedError, allowance
from surrogate.kernel.cells import Cell, locate
from surrogate.kernel.functions import sign
from surrogate.kernel.points import INF
from surrogate.kernel.terms import ONE, ZERO, Term
from surrogate.kernel.writing import is_implicit, show
from surrogate.losses.loss import Loss, LossLike, as_loss
from surrogate.losses.tables import Table
from surrogate.search.shapes import analyse
from surrogate.theory.optima import hull, transform
from surrogate.theory.optima.arguments import (
    as_double,
    as_floats,
    as_formula,
    as_term,
    broadcast,
    elementwise,
    is_exact,
    is_symbolic,
    seeking,
)
from surrogate.theory.optima.cases import Case, as_set, cases, piecewise, single
from surrogate.theory.optima.families import HALF, risk_pencil
from surrogate.theory.optima.links import link_cells
from surrogate.theory.optima.pencil import Optimum
from surrogate.theory.optima.regimes import places_of
from surrogate.theory.optima.tidying import written_constant

USE_NUMBERS = "pass a number in place of the symbol"
_NOWHERE = Cell(ZERO, ZERO)


def conditional_risk(loss: LossLike, eta: Any, score: Any) -> Any:
    """The expected loss of a score a: C(η, a) = η·φ(a) + (1 − η)·φ(−a), for 0 ≤ η ≤ 1.

    >>> conditional_risk("hinge", "3/4", 1), conditional_risk("hinge", 0.75, [0, 1])
    (1/2, array([1. , 0.5]))
    >>> conditional_risk("exponential", *sympy.symbols("eta a"))
    eta*exp(-a) + (1 - eta)*exp(a)
    """
    loss = as_loss(loss)
    if is_symbolic(eta) or is_symbolic(score) or loss.parameters:
        eta, score = as_formula(eta, "eta", 0, 1), as_formula(score, "score")
        right, wrong = (substitute(loss.expr, {m: a}) for a in (score, -score))
        return eta * right + (1 - eta) * wrong
    if is_exact(eta) and is_exact(score):
        p, a = as_term(eta, "eta", 0, 1), as_term(score, "score")
        with seeking("the conditional risk"):
            value = analyse(loss.expr).value
            return written_constant(p * value(a) + (ONE - p) * value(-a))
    etas, scores = as_floats(eta, "eta"), as_floats(score, "score")
    for bad in etas[~((etas >= 0) & (etas <= 1))].ravel()[:1]:
        as_term(bad, "eta", 0, 1)
    etas, scores = broadcast(eta=etas, score=scores)
    # A label that never occurs costs nothing, even where its loss overflows.
    right, wrong = np.where(etas > 0, loss(scores), 0), np.where(etas < 1, loss(-scores), 0)
    with np.errstate(invalid="ignore"):
        risk = etas * right + (1 - etas) * wrong
    return risk if np.ndim(risk) else float(risk)


def _optimum(loss: Loss, eta: Any) -> Optimum:
    t = as_term(eta, "eta", 0, 1)
    return risk_pencil(loss).optimum(t)


@lru_cache(maxsize=256)
def minimizer_cases(loss: Loss) -> list[Case]:
    return cases((r.cell, single(r.places)) for r in transform.risk_regimes(loss))


def bayes_minimizers(loss: LossLike, eta: Any) -> Any:
    """The set of scores with the least conditional risk. It is empty if none attains the infimum.

    >>> [bayes_minimizers("hinge", eta) for eta in (0.5, 0.75, 1)]
    [Interval(-1, 1), {1}, Interval(1, oo)]
    >>> bayes_minimizers("logistic", 1)
    EmptySet
    """
    loss = as_loss(loss)
    if is_symbolic(eta):
        with seeking(f"a closed form for the Bayes minimisers of {loss}", USE_NUMBERS):
            found = minimizer_cases(loss)
        sets = [
            case if _is_set(case) else case._replace(formula=sympy.FiniteSet(case.formula))
            for case in found
        ]
        return piecewise(sets, as_formula(eta, "eta", 0, 1))
    with seeking(f"the Bayes minimisers of {loss} at η = {eta}"):
        return as_set(places_of(_optimum(loss, eta)), _NOWHERE)


def _is_set(case: Case) -> bool:
    return isinstance(case.formula, sympy.Set)


def bayes_minimizer(loss: LossLike, eta: Any) -> Any:
    """The one score with the least conditional risk. Raises if there is none, or several.

    A closed form holds at every η that has exactly one minimiser.

    >>> bayes_minimizer("logistic", "3/4"), bayes_minimizer("squared", 0.75)
    (log(3), 0.5)
    >>> bayes_minimizer("exponential", sympy.Symbol("eta"))
    log(eta/(1 - eta))/2
    """
    loss = as_loss(loss)
    if is_symbolic(eta):
        return _minimizer_formula(loss, as_formula(eta, "eta", 0, 1))

    def find(eta: Any, write: Any = as_double) -> Any:
        with seeking(f"the Bayes minimiser of {loss} at η = {eta}"):
            best = _optimum(loss, eta)
            if isinstance(point := single(places_of(best)), Term):
                return write(point)
            raise SurrogateError(
                f"The Bayes minimiser of {loss} at η = {eta} is {_why_not_one(best)}; "
                "bayes_minimizers gives the set of them."
            )

    return find(eta, written_constant) if is_exact(eta) else elementwise(find, eta, "eta")


def _why_not_one(best: Optimum) -> str:
    if places := places_of(best):
        return f"not unique: every score in {as_set(places, _NOWHERE)} is one"
    aim = "falls without bound" if best.value == -INF else f"only nears {show(best.value)}"
    return f"not attained: the risk {aim} as the score tends to {show(best.sites[-1].lo)}"


def _minimizer_formula(loss: Loss, eta: Any) -> Any:
    with seeking(f"a closed form for the Bayes minimiser of {loss}", USE_NUMBERS):
        found = minimizer_cases(loss)
        for case in found:
            if isinstance(case.formula, sympy.ConditionSet):
                equation = case.formula.condition.xreplace({m: eta})
                raise UndecidedError(f"{pretty(equation)} could not be solved for a")
        # Minimisers at η = 0 or 1 alone are no reason for a Piecewise.
        found = [case for case in found if not (_is_set(case) and case[:2] in _ENDS)]
        found[0] = found[0]._replace(closed=(True, found[0].closed[1]))
        found[-1] = found[-1]._replace(closed=(found[-1].closed[0], True))
        unique = [case for case in found if not _is_set(case)]
        if all(case.lo is case.hi for case in unique):
            raise SurrogateError(
                f"The Bayes minimiser of {loss} is not unique, or not attained, on any range of η; "
                "bayes_minimizers gives the set of them."
            )
        if len(found) == 3 and found[1][:2] == (HALF, HALF) and found[2].formula.is_number:
            middle = found[1].formula
            if middle == 0 or (isinstance(middle, sympy.Interval) and 0 in middle):
                return found[2].formula * sympy.sign(2 * eta - 1)
        return piecewise(unique, eta, found)


_ENDS = ((ZERO, ZERO), (ONE, ONE))


@lru_cache(maxsize=256)
def probability_cases(loss: Loss) -> list[Case]:
    return cases((cell, cell.term) for cell in link_cells(loss))


@lru_cache(maxsize=256)
def _link(loss: Loss) -> Table:
    return Table(link_cells(loss), 0)


def probability(loss: LossLike, score: Any) -> Any:
    """The η for which a score a is the Bayes minimiser: φ′(−a)/(φ′(−a) + φ′(a)).

    A score that is too extreme for every η gives 1 or 0, by the label that it favours. Raises
    unless the loss is proved to recover probabilities, which the hinge does not.

    >>> probability("logistic", "log(3)"), probability("squared", [-0.5, 0, 7])
    (3/4, array([0.25, 0.5 , 1.  ]))
    >>> probability("exponential", sympy.Symbol("a"))
    1/(1 + exp(-2*a))
    """
    loss = as_loss(loss)
    with seeking(f"the link from the scores of {loss} to probabilities"):
        if is_symbolic(score):
            return piecewise(probability_cases(loss), as_formula(score, "score"))
        if is_exact(score):
            a = as_term(score, "score")
            return written_constant(locate(link_cells(loss), a).part(a, a).value)
        link = _link(loss)
    scores = as_floats(score, "score")
    etas = np.empty(scores.size)
    with np.errstate(all="ignore"):
        link(scores.ravel(), etas)
    return etas.reshape(scores.shape) if scores.ndim else float(etas[0])


@lru_cache(maxsize=256)
def psi_cases(loss: Loss) -> list[Case]:
    return cases(
        (cell, cell.value if cell.is_point else cell.term) for cell in transform.psi_cells(loss)
    )


@lru_cache(maxsize=256)
def _psi_terms(loss: Loss) -> list[Cell] | None:
    """A closed form, if one comes quickly. It can make a value exact."""
    with suppress(UndecidedError), allowance(0.5):
        return transform.psi_cells(loss)
    return None


def psi(loss: LossLike, theta: Any) -> Any:
    """The ψ-transform, for −1 ≤ θ ≤ 1. It gives ψ(excess 0/1 risk) ≤ excess φ-risk.

    ψ is the convex envelope of H⁻(η) − H(η) at η = (1 + θ)/2, where H is the least conditional
    risk and H⁻ the least over scores a with a·(2η − 1) ≤ 0.

    >>> theta = sympy.Symbol("theta", real=True)
    >>> psi("hinge", theta), psi("squared", theta), psi("exponential", theta)
    (Abs(theta), theta**2, 1 - sqrt(1 - theta**2))
    >>> psi("exponential", "3/5"), psi("logistic", 0.5)
    (1/5, 0.13081203594113697)
    """
    loss = as_loss(loss)
    loss.shape  # noqa: B018 (raises while parameters are free)
    transform.require_bounded(loss)
    if is_symbolic(theta):
        with seeking(f"a closed form for the ψ-transform of {loss}", USE_NUMBERS):
            found = psi_cases(loss)
        size = sympy.Dummy(real=True)
        return _even(piecewise(found, size), size, as_formula(theta, "theta"))

    def find(theta: Any, exactly: bool = False) -> Any:
        with seeking(f"ψ({theta}) for {loss}"):
            t = as_term(theta, "theta", -1, 1)
            t *= sign(t)
            low, high = transform.psi_at(loss, t)
            if exactly and (low != high or is_implicit(low)) and (known := _psi_terms(loss)):
                low = high = locate(known, t).part(t, t).value
            if exactly and low == high:
                return written_constant(low)
            value = as_double((low + high) * HALF) if low else 0.0
            return sympy.Float(value, hull.DIGITS) if exactly else value

    return find(theta, exactly=True) if is_exact(theta) else elementwise(find, theta, "theta")


def _even(formula: Any, size: Any, theta: Any) -> Any:
    """A formula in |θ|, with θ itself wherever its sign makes no difference."""
    if formula.xreplace({size: -size}) == formula:
        return formula.xreplace({size: theta})
    if formula.is_Piecewise:
        return sympy.Piecewise(
            *((_even(f, size, theta), _even(c, size, theta)) for f, c in formula.args)
        )
    return formula.xreplace({size: sympy.Abs(theta)})
