"""An independent check of a report, by mpmath at high precision.

It shares no code with the prover. Sampling cannot confirm a proof, but it can contradict one,
and it can confirm a witness.
"""

import json
import operator
from fractions import Fraction
from functools import cache, reduce
from itertools import pairwise
from pathlib import Path

import mpmath
import sympy

mp = mpmath.mp.clone()
mp.dps = 160
NOISE = mp.mpf(10) ** -110
LABELLED = [
    json.loads(line)
    for line in (Path(__file__).parents[1] / "data" / "losses.jsonl").read_text().splitlines()
]
GRID = sorted(
    {Fraction(k, 8) for k in range(-48, 49)}
    | {Fraction(k, 7) + Fraction(1, 1009) for k in range(-30, 31)}
    | {s * Fraction(k) for s in (1, -1) for k in (7, 8, 10, 12, 15, "1/100", "1/10000")}
)
FUNCTIONS = {
    "Add": lambda *a: reduce(operator.add, a),
    "Mul": lambda *a: reduce(operator.mul, a),
    "Pow": operator.pow,
    "Max": max,
    "Min": min,
    "Abs": abs,
    "Heaviside": lambda x, at_zero: at_zero if x == 0 else mp.mpf(x > 0),
    "And": lambda *a: all(a),
    "Or": lambda *a: any(a),
    "StrictLessThan": operator.lt,
    "LessThan": operator.le,
    "StrictGreaterThan": operator.gt,
    "GreaterThan": operator.ge,
    "Equality": operator.eq,
    "Unequality": operator.ne,
    "LambertW": lambda x, k=0: mp.lambertw(x, int(k)).real,
}


def evaluate(expr, x=None):
    if expr.is_Rational:
        return mp.mpf(expr.p) / expr.q
    if expr.is_Symbol:
        return x
    if isinstance(expr, sympy.CRootOf):
        return mp.mpf(str(expr.evalf(mp.dps)))
    if not expr.args:
        return {sympy.pi: +mp.pi, sympy.E: +mp.e, sympy.true: True, sympy.false: False}[expr]
    if isinstance(expr, sympy.Piecewise):
        return next(evaluate(e, x) for e, holds in expr.args if evaluate(holds, x))
    name = type(expr).__name__
    return (FUNCTIONS.get(name) or getattr(mp, name))(*(evaluate(a, x) for a in expr.args))


def real(x):
    return mp.mpf(x.numerator) / x.denominator


def contradictions(expr, report):
    """Everything in a report's JSON that high-precision values contradict."""
    phi = cache(lambda x: evaluate(expr, x))
    kinks = report["values"]["kinks"] or []
    near_kinks = {mp.mpf(k["at"]) + step for k in kinks for step in (-1e-7, 1e-7)}
    xs = sorted({*map(real, GRID), *near_kinks})
    found = []
    for name, entry in report["properties"].items():
        witness = [sympy.sympify(text) for text in entry["witness"] or ()]
        points = [evaluate(point) for point in witness if point.is_finite is not False]
        existential = name in ("reaches_zero", "penalizes_correct_far_points")
        decided = entry["status"] in ("proved", "refuted")
        if entry["status"] == ("refuted" if existential else "proved"):
            if name in UNIVERSAL and not UNIVERSAL[name](phi, xs):
                found.append(f"{name} is {entry['status']}, but the samples disagree")
        elif decided and name in WITNESSED and not WITNESSED[name](phi, *points):
            found.append(f"the witness {witness} for {name} does not hold")
    return found + list(_values(phi, xs, report))


def _noise(*values):
    return NOISE * max(1, *map(abs, values))


def _bulge(phi, a, b, c):
    assert a < b < c
    return phi(b) - (phi(a) * (c - b) + phi(c) * (b - a)) / (c - a)


def _rises(phi, xs):
    return any(phi(b) - phi(a) > _noise(phi(a)) for a, b in pairwise(xs))


def _is_convex(phi, xs):
    triples = zip(xs, xs[1:], xs[2:], strict=False)
    return all(_bulge(phi, *t) <= _noise(*map(phi, t)) for t in triples)


def _slopes(phi, x):
    h = mp.mpf(10) ** -60
    return (phi(x) - phi(x - h)) / h, (phi(x + h) - phi(x)) / h


def _jumps(phi, x):
    return any(abs(slope) > 1e42 * max(1, abs(phi(x))) for slope in _slopes(phi, x))


def _is_kinked(phi, x, other=None):
    if other is not None:  # Two rationals that enclose the kink.
        left, right = _slopes(phi, x)[0], _slopes(phi, other)[1]
        return abs(left - right) > 1e-9 or abs(phi(x) - phi(other)) > 1e-9
    left, right = _slopes(phi, x)
    return abs(left - right) > 1e-14 * max(1, abs(phi(x))) or abs(left) > 1e10 * max(1, abs(phi(x)))


def _infima(phi, xs, eta):
    """The least conditional risk among the sampled scores: of the wrong sign, and of the right."""
    scores = [x for x in xs if x > 0]
    wrong = min(eta * phi(-b) + (1 - eta) * phi(b) for b in [mp.mpf(0), *scores])
    return wrong, min(eta * phi(b) + (1 - eta) * phi(-b) for b in scores)


def _right_side_is_no_worse(phi, xs):
    """A calibrated loss gives no wrong score a risk well below all that right scores reach."""
    xs = [*xs, *(mp.mpf(10) ** k for k in range(-40, 0, 6))]
    infima = (_infima(phi, xs, mp.mpf(eta)) for eta in (0.6, 0.75, 0.9, 1))
    return all(right <= wrong + 0.05 * max(1, abs(wrong)) for wrong, right in infima)


UNIVERSAL = {
    "continuous": lambda phi, xs: not any(_jumps(phi, x) for x in xs if abs(x) < 4),
    "differentiable": lambda phi, xs: not any(_is_kinked(phi, x) for x in xs if abs(x) < 4),
    "convex": _is_convex,
    "strictly_convex": _is_convex,
    "nonincreasing": lambda phi, xs: not _rises(phi, xs),
    "nonnegative": lambda phi, xs: all(phi(x) >= -NOISE for x in xs),
    "upper_bounds_zero_one": lambda phi, xs: all(phi(x) >= (x <= 0) - NOISE for x in xs),
    "reaches_zero": lambda phi, xs: all(phi(x) for x in xs if abs(x) <= 2),
    "penalizes_correct_far_points": lambda phi, xs: not _rises(phi, [x for x in xs if x > 0]),
    "calibrated": _right_side_is_no_worse,
}
WITNESSED = {
    "continuous": lambda phi, x, other=None: other is not None or _jumps(phi, x),
    "differentiable": _is_kinked,
    "convex": lambda phi, *t: _bulge(phi, *t) > 0,
    "strictly_convex": lambda phi, *t: _bulge(phi, *t) >= -_noise(*map(phi, t)),
    "nonincreasing": lambda phi, a, b: a < b and phi(a) < phi(b),
    "nonnegative": lambda phi, x: phi(x) < 0,
    "upper_bounds_zero_one": lambda phi, x: phi(x) < (x <= 0),
    "reaches_zero": lambda phi, *xs: not xs or abs(phi(xs[0])) < (1e-30, 1e-3)[len(xs) - 1],
    "penalizes_correct_far_points": lambda phi, a, b: 0 < a < b and phi(a) < phi(b),
}


def _values(phi, xs, report):
    values = report["values"]
    for order, key in ((1, "lipschitz_constant"), (2, "smoothness_constant")):
        if (constant := values[key]) is None:
            continue
        h = mp.mpf(10) ** -30

        def size(x, order=order, h=h):
            steps = [phi(x + h) - phi(x), phi(x + 2 * h) - 2 * phi(x + h) + phi(x)]
            return abs(steps[order - 1]) / h**order

        if max(map(size, xs)) > constant * (1 + 1e-9) + 1e-20:
            yield f"{key} {constant} is too small"
    for kink in values["kinks"] or ():
        h = mp.mpf(10) ** -12
        at = mp.mpf(kink["at"])
        for side, slope in ((-1, kink["left"]), (1, kink["right"])):
            seen = (phi(at + 2 * side * h) - phi(at + side * h)) / (side * h)
            if isinstance(slope, float) and abs(seen - slope) > 1e-3 * max(1, abs(slope)):
                yield f"the slope at the kink {kink} is {float(seen)}"
