"""The four losses are convex, so is the objective, and the 0/1 loss is not."""

from sympy import Eq, Rational, exp, sign, symbols

import surrogate as sg
from surrogate.cli.handout import run

m = sg.m
a, b, t, c, x, y, u, v, u0, v0 = symbols("a b t c x y u v u₀ v₀", real=True)
hinge, squared, logistic, zero_one = (
    sg.Loss(name).expr for name in ("hinge", "squared", "logistic", "zero_one")
)
between = [Eq(m, t * a + (1 - t) * b), t >= 0, t <= 1]


def chord(loss):
    return t * loss.subs(m, a) + (1 - t) * loss.subs(m, b)


def the_losses_are_convex():
    d = sg.Derivation("The surrogate losses are convex")
    d.note("A function is convex if, at each m between a and b, it is no higher than its chord.")
    d.step("That is so for the hinge loss.", hinge, "<=", chord(hinge), where=between)
    d.step(
        "For the squared loss, the gap below the chord is a square.",
        (chord(squared) - squared, "=", t * (1 - t) * (a - b) ** 2, ">=", 0),
        where=between,
    )
    curvature = exp(m) / (1 + exp(m)) ** 2
    d.derivative("The logistic loss has a second derivative.", logistic, m, curvature, order=2)
    d.step("It is positive, so that loss is strictly convex.", curvature, ">", 0)
    d.has("The squared hinge is convex too.", "squared_hinge", "convex")
    d.step(
        "A margin is affine in the coefficients, so it carries chords to chords.",
        y * (x * (t * u + (1 - t) * v) + t * u0 + (1 - t) * v0),
        "=",
        t * y * (x * u + u0) + (1 - t) * y * (x * v + v0),
    )
    d.note("So each φ(mᵢ) is convex in (β, β₀), and so is their sum with a convex penalty.")
    return d


def zero_one_is_not_convex():
    d = sg.Derivation("The 0/1 loss is not convex, and ignores scale")
    d.step(
        "At m = 0 it is above its chord from −1 to 1.",
        (zero_one, ">", chord(zero_one)),
        where=[Eq(m, 0), Eq(a, -1), Eq(b, 1), Eq(t, Rational(1, 2))],
    )
    d.step("Rescaling keeps the sign of a margin.", sign(c * m), "=", sign(m), where=c > 0)
    d.step("So it keeps the loss.", zero_one.subs(m, c * m), "=", zero_one, where=c > 0)
    d.note("Shrinking a classifier therefore lowers any penalty at no cost in 0/1 loss.")
    return d


if __name__ == "__main__":
    run(the_losses_are_convex, zero_one_is_not_convex)
