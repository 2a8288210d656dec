"""The convex conjugate and the proximal map of a loss.

Each answers in kind: floats for floats and arrays, exact SymPy numbers for integers, fractions,
text and SymPy numbers, and a closed form for a SymPy symbol.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
import sympy

from surrogate.errors import SurrogateError
from surrogate.kernel.budget import UndecidedError, allowance
from surrogate.kernel.cells import Cell
from surrogate.kernel.points import INF, Point
from surrogate.kernel.prover import require
from surrogate.kernel.terms import Term
from surrogate.kernel.writing import show
from surrogate.losses.loss import Loss, LossLike, as_loss
from surrogate.losses.rounding import exactly
from surrogate.theory.optima.arguments import (
    as_double,
    as_floats,
    as_formula,
    as_term,
    broadcast,
    is_exact,
    is_symbolic,
    seeking,
)
from surrogate.theory.optima.cases import Case, cases, infima, piecewise, single
from surrogate.theory.optima.families import conjugate_pencil, is_convex, prox_pencil
from surrogate.theory.optima.floats import HUGE, Floats, Minimizer
from surrogate.theory.optima.pencil import Pencil
from surrogate.theory.optima.proximal import convex_prox
from surrogate.theory.optima.regimes import Place, places_of, regimes
from surrogate.theory.optima.tidying import written_constant

USE_NUMBERS = "pass numbers in place of symbols"
SECONDS_TO_PREPARE = 3.0
MOST_CANCELLATION = 1e4
"""Where u·m is this many times max(1, |φ*(u)|), doubles are not trusted with u·m − φ(m)."""


@lru_cache(maxsize=256)
def _minimizer(loss: Loss, pencil: Pencil) -> Minimizer | None:
    """None if the loss bends too often to cut into arcs. Each number is then treated exactly."""
    with suppress(UndecidedError), allowance(SECONDS_TO_PREPARE):
        return Minimizer(loss, pencil)
    return None


@lru_cache(maxsize=256)
def conjugate_cases(loss: Loss) -> list[Case]:
    found = regimes(conjugate_pencil(loss), -INF, INF)
    return cases((cell, None if value is None else -value) for cell, value in infima(found))


@lru_cache(maxsize=1024)
def _conjugate_at(loss: Loss, u: Term, write: Callable[[Point], Any] = as_double) -> Any:
    with seeking(f"the conjugate of {loss} at {show(u)}"):
        return write(-conjugate_pencil(loss).infimum(u))


def conjugate(loss: LossLike, u: Any) -> Any:
    """φ*(u) = sup over m of u·m − φ(m), which may be infinite. Elementwise on an array.

    >>> conjugate("hinge", [-2, -0.5, 0]), conjugate("logistic", "-1/2")
    (array([ inf, -0.5,  0. ]), -log(2))
    >>> conjugate("squared", sympy.Symbol("u"))
    u**2/4 + u
    """
    loss = as_loss(loss)
    loss.shape  # noqa: B018 (raises while parameters are free)
    if is_symbolic(u):
        with seeking(f"a closed form for the conjugate of {loss}", USE_NUMBERS):
            found = conjugate_cases(loss)
            require(all(c.formula is not None for c in found), "φ′(m) = u could not be solved")
            return piecewise(found, as_formula(u, "u"))
    if is_exact(u):
        return _conjugate_at(loss, as_term(u, "u"), written_constant)
    slopes = as_floats(u, "u")
    values = _conjugate_floats(loss, slopes.ravel())
    return values.reshape(slopes.shape) if slopes.ndim else float(values[0])


def _conjugate_floats(loss: Loss, u: Floats) -> Floats:
    values, doubtful = np.where(np.isnan(u), math.nan, math.inf), np.isfinite(u).nonzero()[0]
    with seeking(f"the conjugate of {loss}"):
        minimizer = _minimizer(loss, conjugate_pencil(loss))
    if minimizer:
        lo, hi = minimizer.ends
        inside = ((lo < u) & (u < hi)).nonzero()[0]
        slopes = u[inside]
        a, height = minimizer(0, np.ones(inside.size), slopes)
        with np.errstate(all="ignore"):
            values[inside] = found = slopes * a - height + 0.0
            sound = np.abs(slopes * a) / np.maximum(1, np.abs(found)) < MOST_CANCELLATION
        doubtful = inside[~(sound & np.isfinite(found) & (np.abs(a) < HUGE))]
        for double, end in zip(minimizer.ends, minimizer.domain, strict=True):
            # The double nearest an end of the domain counts as that end, as a slope of φ would.
            if isinstance(end, Term) and (at := u == double).any():
                values[at] = _conjugate_at(loss, end)
    values[doubtful] = [_conjugate_at(loss, exactly(x)) for x in u[doubtful].tolist()]
    return values


def _chosen(places: tuple[Place, ...]) -> tuple[Place, ...]:
    """One point among the minimisers: the last that stands alone, or else a simple one."""
    points = [place for place in places if place.lo is place.hi]
    if points or not places:
        return tuple(points[-1:])
    sample = Cell(*places[-1][:2]).sample
    return (Place(sample, sample),)


@lru_cache(maxsize=256)
def prox_cases(loss: Loss, step: Term) -> list[Case]:
    found = regimes(prox_pencil(loss, step), -INF, INF)
    return cases((r.cell, single(_chosen(r.places))) for r in found)


def _prox_at(loss: Loss, v: Term, step: Term, write: Callable[[Point], Any] = as_double) -> Any:
    with seeking(f"the proximal map of {loss} at {show(v)}"):
        best = prox_pencil(loss, step).optimum(v)
        if places := _chosen(places_of(best)):
            return write(places[0].lo)
        raise _no_minimum(loss, show(v), show(step), best.value, best.sites[-1].lo)


def _no_minimum(loss: Loss, v: object, step: object, value: Point, end: Point) -> SurrogateError:
    if value == -INF:
        cause = "falls without bound; use a smaller step, or a loss that is bounded below"
    else:
        cause = f"only nears its infimum as a → {show(end)}; pass floats for the best double"
    return SurrogateError(
        f"The loss {loss} has no proximal point at v = {v} with step {step}: the objective {cause}."
    )


def prox(loss: LossLike, v: Any, step: Any = 1) -> Any:
    """The a that minimises step·φ(a) + (a − v)²/2. Elementwise, with v and step broadcast.

    The minimum is global. If a non-convex loss has several minimisers, this is one of them.

    >>> prox("hinge", [-1, 0.75, 2], 0.5), prox("squared", 0, 1)
    (array([-0.5,  1. ,  2. ]), 2/3)
    >>> prox("squared", *sympy.symbols("v t"))
    (2*t + v)/(2*t + 1)
    """
    loss = as_loss(loss)
    loss.shape  # noqa: B018 (raises while parameters are free)
    if is_symbolic(v) or is_symbolic(step):
        return _prox_formula(loss, v, step)
    if is_exact(v) and is_exact(step):
        return _prox_at(loss, as_term(v, "v"), as_term(step, "step", 0), written_constant)
    points, steps = as_floats(v, "v"), as_floats(step, "step")
    for bad in steps[~((steps >= 0) & (steps < math.inf))].ravel()[:1]:
        as_term(bad, "step", 0)
    groups = [None] if is_convex(loss) else np.unique(steps[steps > 0]).tolist()
    points, steps = broadcast(v=points, step=steps)
    result = points.copy()
    for group in groups:
        chosen = np.isfinite(points) & (steps > 0 if group is None else steps == group)
        result[chosen] = _prox_floats(loss, points[chosen], steps[chosen], group)
    return result if result.ndim else float(result)


def _prox_floats(loss: Loss, v: Floats, steps: Floats, step: float | None) -> Floats:
    """With a convex loss the steps may differ. Otherwise they all equal `step`."""
    with seeking(f"the proximal map of {loss}"):
        pencil = conjugate_pencil(loss) if step is None else prox_pencil(loss, exactly(step))
        minimizer = _minimizer(loss, pencil)
    a = np.full(v.size, math.nan) if minimizer is None else minimizer(1, steps, v)[0]
    if minimizer and step is not None:
        a[(v <= minimizer.ends[0]) | (v >= minimizer.ends[1])] = math.nan
    for i in np.isnan(a).nonzero()[0]:
        a[i] = _prox_at(loss, exactly(v[i]), exactly(steps[i]))
    return a


def _prox_formula(loss: Loss, v: Any, step: Any) -> Any:
    v, step = as_formula(v, "v"), as_formula(step, "step", 0)
    with seeking(f"a closed form for the proximal map of {loss}", USE_NUMBERS):
        if not is_symbolic(step) and not as_term(step, "step"):
            return v
        if is_convex(loss):
            rows = convex_prox(loss, v, step)
            if not any(row.point.is_Relational for row in rows):
                return sympy.Piecewise(*((r.point, _up_to(v, r.end, r.closed)) for r in rows))
        require(not is_symbolic(step), "only some convex losses have one for every step")
        found = prox_cases(loss, as_term(step, "step"))
        solved = [case for case in found if not isinstance(case.formula, sympy.Set)]
        require(
            solved and all(c in solved or c.formula is sympy.EmptySet for c in found),
            "a + step·φ′(a) = v could not be solved",
        )
        return piecewise(solved, v, found)


def _up_to(v: Any, end: Any, closed: bool) -> Any:
    return True if end is sympy.oo else v <= end if closed else v < end
