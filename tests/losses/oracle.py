"""An independent evaluator: the formula's tree in mpmath, with derivatives by the chain rule."""

import json
import operator
from pathlib import Path

import mpmath
import numpy as np
import sympy
from mpmath import mpf

DATA = Path(__file__).parents[1] / "data" / "losses.jsonl"
FORMULAS = {row["name"]: row["expr"] for row in map(json.loads, DATA.read_text().splitlines())}
TINY = np.finfo(float).tiny


class OutOfReach(Exception):
    """mpmath would take too long, or the point is a kink."""


def _exp(u):
    if u > 10**6:
        raise OutOfReach
    return mpmath.exp(max(u, -(10**7)))


def _erfc(u):
    if abs(u) > 2000:
        raise OutOfReach
    return mpmath.erfc(u)


def _bell(u):
    slope = 2 / mpmath.sqrt(mpmath.pi) * _exp(-u * u)
    return slope, -2 * u * slope


def _tanh(u):
    value = mpmath.tanh(min(max(u, -5000), 5000))
    return value, 1 - value**2, -2 * value * (1 - value**2)


def _kinked(u, *jet):
    return jet if u else (jet[0], mpmath.nan, mpmath.nan)


JETS = {
    sympy.exp: lambda u: [_exp(u)] * 3,
    sympy.log: lambda u: (mpmath.log(u), 1 / u, -1 / u**2),
    sympy.atan: lambda u: (mpmath.atan(u), 1 / (1 + u * u), -2 * u / (1 + u * u) ** 2),
    sympy.erf: lambda u: (1 - _erfc(u), *_bell(u)),
    sympy.erfc: lambda u: (_erfc(u), *(-each for each in _bell(u))),
    sympy.sin: lambda u: (mpmath.sin(u), mpmath.cos(u), -mpmath.sin(u)),
    sympy.cos: lambda u: (mpmath.cos(u), -mpmath.sin(u), -mpmath.cos(u)),
    sympy.tanh: _tanh,
    sympy.cosh: lambda u: [(_exp(u) + s * _exp(-u)) / 2 for s in (1, -1, 1)],
    sympy.sinh: lambda u: [(_exp(u) + s * _exp(-u)) / 2 for s in (-1, 1, -1)],
    sympy.Abs: lambda u: _kinked(u, abs(u), mpmath.sign(u), 0),
    sympy.sign: lambda u: _kinked(u, mpmath.sign(u), 0, 0),
    sympy.Heaviside: lambda u: _kinked(u, (mpmath.sign(u) + 1) / 2, 0, 0),
}
RELATIONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


def _chain(outer, inner):
    return outer[0], outer[1] * inner[1], outer[2] * inner[1] ** 2 + outer[1] * inner[2]


def _times(a, b):
    return a[0] * b[0], a[1] * b[0] + a[0] * b[1], a[2] * b[0] + 2 * a[1] * b[1] + a[0] * b[2]


def _holds(condition, x, ties):
    if condition is sympy.true:
        return True
    if not condition.is_Relational:
        combine = all if isinstance(condition, sympy.And) else any
        return combine(_holds(arg, x, ties) for arg in condition.args)
    left, right = (jet(side, x)[0] for side in condition.args)
    ties.append(left == right)
    return RELATIONS[condition.rel_op](left, right)


def jet(expr, x):
    """The value and the first two derivatives. The derivatives are NaN at a possible kink."""
    if expr.is_Symbol:
        return x, mpf(1), mpf(0)
    if not expr.args:
        constants = {sympy.pi: mpmath.pi, sympy.E: mpmath.e}
        return +constants[expr] if expr in constants else mpf(expr.p) / expr.q, mpf(0), mpf(0)
    if expr.is_Piecewise:
        ties = []
        branch = jet(next(value for value, test in expr.args if _holds(test, x, ties)), x)
        return _kinked(not any(ties), *branch)
    args = [jet(arg, x) for arg in expr.args]
    if expr.is_Add:
        return tuple(map(mpmath.fsum, zip(*args, strict=True)))
    if expr.is_Mul:
        result = args[0]
        for arg in args[1:]:
            result = _times(result, arg)
        return result
    if isinstance(expr, (sympy.Max, sympy.Min)):
        args.sort(key=lambda arg: arg[0], reverse=isinstance(expr, sympy.Max))
        return _kinked(args[0][0] != args[1][0], *args[0])
    u = args[0][0]
    if expr.is_Pow and expr.exp.is_Rational:
        p = args[1][0]
        if not u:
            return _kinked(False, mpf(0), mpf(0), mpf(0))
        return _chain((u**p, p * u ** (p - 1), p * (p - 1) * u ** (p - 2)), args[0])
    if expr.is_Pow:
        exponent = _times(args[1], _chain(JETS[sympy.log](u), args[0]))
        return _chain(JETS[sympy.exp](exponent[0]), exponent)
    return _chain(JETS[expr.func](u), args[0])


def truth(expr, x):
    """The jet at a double, with enough digits to outlast any cancellation that shows in doubles."""
    size = abs(np.frexp(x)[1])
    bits = 1200 + 6 * size + int(min(3 * min(abs(x), 1e3) ** 2, 4000))
    with mpmath.workprec(int(bits)):
        return jet(expr, mpf(x))


def relative_error(actual, expected):
    """Against the value, or against the least normal double where the value underflows."""
    if np.isinf(float(expected)) or not np.isfinite(actual):
        return 0.0 if actual == float(expected) else np.inf
    with mpmath.workprec(100):
        return float(abs(mpf(float(actual)) - expected) / max(abs(expected), TINY))


def margins(loss, count, seed=0):
    """Ordinary and extreme margins, and the doubles at and beside the ends of the pieces."""
    rng = np.random.default_rng(seed)
    signs = rng.choice([-1.0, 1.0], (3, count))
    ends = np.array([0, 1, *(float(piece.hi) for piece in loss.shape.pieces[:-1])])
    return np.concatenate(
        [
            3 * rng.standard_normal(count),
            signs[0] * 10 ** rng.uniform(0, 3, count),
            signs[1] * 10 ** rng.uniform(-320, 308, count),
            rng.choice(ends, count) + signs[2] * 10 ** rng.uniform(-16, -1, count),
            ends,
            np.nextafter(ends, np.inf),
            np.nextafter(ends, -np.inf),
            [-1e308, -800, -709.5, -40, 40, 720, 800, 1e308],
        ]
    )


def worst_errors(loss, points):
    """For the value, slope and curvature: the largest relative error, and where it is."""
    actual = loss(points), loss.subgradient(points), loss.curvature(points)
    worst = [(0.0, None)] * 3
    for index, x in enumerate(points.tolist()):
        try:
            expected = truth(loss.expr, x)
        except OutOfReach:
            continue
        for order in range(3):
            if not mpmath.isnan(expected[order]):
                error = relative_error(actual[order][index], expected[order])
                worst[order] = max(worst[order], (error, x), key=lambda pair: pair[0])
    return worst
