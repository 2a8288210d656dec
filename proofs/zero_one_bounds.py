"""The hinge loss bounds the 0/1 loss from above, and so does the logistic loss in base 2."""

from sympy import E, Eq, Max, log, symbols

import surrogate as sg
from surrogate.cli.handout import run

m = sg.m
c, g, p, phi = symbols("c g p φ", real=True)
hinge, zero_one, logistic, base2 = (
    sg.Loss(name).expr for name in ("hinge", "zero_one", "logistic", "logistic_base2")
)


def hinge_is_above_zero_one():
    d = sg.Derivation("The hinge loss bounds the 0/1 loss")
    d.step("A mistake costs 1 or more.", hinge, "=", 1 - m, ">=", 1, "=", zero_one, where=m <= 0)
    d.step("A correct point costs 0 or more.", hinge, ">=", 0, "=", zero_one, where=m > 0)
    d.iff("The bound is met at 0, and from 1 on.", Eq(hinge, zero_one), Eq(m, 0) | (m >= 1))
    d.note("Summing over the points, the total hinge loss is at least the number of errors.")
    return d


def hinge_is_a_minimal_bound():
    d = sg.Derivation("No convex bound fits underneath the hinge loss")
    d.note("""Let φ be convex and above the 0/1 loss. It lies above a tangent at 0, of some height
        p = φ(0) ≥ 1 and some slope g. In the steps, φ is short for φ(m).""")
    above = [p >= 1, phi >= zero_one, phi >= p + g * m]
    d.step(
        "If the tangent does not rise, φ is above a rescaled hinge with c = −g.",
        (phi, ">=", Max(0, 1 + g * m)),
        where=[*above, g <= 0],
    )
    d.step(
        "If it rises, φ is above the constant 1, which is the case c = 0.",
        (phi, ">=", 1),
        where=[*above, g > 0],
    )
    d.note("""Now let φ be below the hinge as well. Its tangent is then below the hinge too, at
        m = −1, 0 and 1 in particular.""")
    below = [p + g * point <= hinge.subs(m, point) for point in (-1, 0, 1)]
    d.holds("That leaves one tangent.", Eq(p, 1) & Eq(g, -1), where=[p >= 1, *below])
    d.step(
        "So φ is the hinge loss itself.",
        (phi, "=", hinge),
        where=[phi >= zero_one, phi >= 1 - m, phi <= hinge],
    )
    return d


def logistic_needs_base_two():
    d = sg.Derivation("The logistic loss bounds the 0/1 loss only once it is rescaled")
    d.step("On the boundary the natural logarithm is too low.", logistic.subs(m, 0), "<", 1)
    d.iff(
        "It is too low on just one interval.",
        logistic < zero_one,
        (m > -log(E - 1)) & (m <= 0),
    )
    positive = d.step("On correct points any positive multiple will do.", logistic, ">", 0)
    mistake = d.step("A mistake costs at least ln 2.", logistic, ">=", log(2), where=m <= 0)
    d.step(
        "So every factor from 1/ln 2 up gives a bound.",
        (c * logistic, ">=", zero_one),
        where=c >= 1 / log(2),
        using=[positive, mistake],
    )
    d.step("A smaller one fails at m = 0.", c * logistic.subs(m, 0), "<", 1, where=c < 1 / log(2))
    d.step("The least factor is base 2.", base2, ">=", zero_one)
    return d


if __name__ == "__main__":
    run(hinge_is_above_zero_one, hinge_is_a_minimal_bound, logistic_needs_base_two)
