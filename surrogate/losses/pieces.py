"""One analytic piece of a loss in floating point, with each value checked or recomputed."""

import math

import numpy as np

from surrogate.kernel import functions
from surrogate.kernel.budget import UndecidedError, allowance
from surrogate.kernel.cells import Cell
from surrogate.kernel.terms import Term, X
from surrogate.losses import expansions
from surrogate.losses.estimates import Estimate, Floats
from surrogate.losses.programs import Program, as_line, compile_term
from surrogate.losses.rounding import rounded

SECONDS = 5.0  # for the algebra that prepares one piece or one point


def turning_point(term: Term) -> float | None:
    """Where the term's exponentials and error functions pass from one tail to the other."""
    atoms = [a for a in term.atoms() if a.varies]
    inner = [a.argument for a in atoms if a.kind == "erfc"]
    inner += [monomial.exponent for a in atoms for monomial in a.argument.parts]
    roots = sorted(rounded(line[1]) for u in inner if (line := as_line(u)))
    if roots and math.isfinite(middle := roots[len(roots) // 2]):
        return middle
    has_tails = any(u.varies for u in inner) or any(m.exponent.varies for m in term.parts)
    return 0.0 if has_tails else None


class PieceForm:
    """One analytic term on an array of finite margins.

    The kernel writes a term for its right-hand tail, as in x + log(1 + exp(−x)). So in the left-hand
    tail the mirror image, a term in −x, is the stable one.
    """

    def __init__(self, term: Term, cell: Cell, mirrored: bool) -> None:
        self.term, self.cell, self.mirrored = term, cell, mirrored
        self.compiled: tuple[Term, Program | None] | None = None

    def compile(self) -> tuple[Term, Program | None]:
        with allowance(SECONDS):
            term, near = self.term, self.cell.sample
            if self.mirrored:
                term, near = functions.substitute(term, -X, -near), -near
            try:
                return term, compile_term(term, near)
            except UndecidedError:
                return term, None

    def __call__(self, x: Floats) -> Floats:
        term, program = self.compiled = self.compiled or self.compile()
        x = -x if self.mirrored else x
        estimate = _run(program, x) if program else Estimate(x * math.nan, 0, math.nan)
        values: Floats = estimate.value
        trusted = estimate.trusted()
        if trusted is None or trusted.all():
            return values
        values = values.copy()
        for fineness in expansions.FINENESS:
            doubtful = (~trusted & (np.abs(x) < expansions.REACH)).nonzero()[0]
            if doubtful.size:
                estimate = expansions.expand(term, x[doubtful], fineness)
                values[doubtful], trusted[doubtful] = estimate.value, estimate.trusted()
        if not trusted.all():
            points, which = np.unique(x[~trusted], return_inverse=True)
            with allowance(math.inf):
                values[~trusted] = np.array([rounded(term, p) for p in points.tolist()])[which]
        return values


def _run(program: Program, x: Floats) -> Estimate:
    try:
        with np.errstate(all="raise"):
            return program(Estimate(x))
    except FloatingPointError:  # something left the range of doubles: bound every step
        return program(Estimate(x, 0, np.zeros_like(x)))
