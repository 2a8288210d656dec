"""The subgradients of the hinge loss and of the absolute value, from the definition."""

from sympy import Abs, Eq, symbols

import surrogate as sg
from surrogate.cli.handout import run

m = sg.m
g, z, beta = symbols("g z β", real=True)
hinge = sg.Loss("hinge").expr


def hinge_subgradients():
    d = sg.Derivation("The subgradients of the hinge loss")
    d.note("A slope g is a subgradient of φ at m if φ(z) ≥ φ(m) + g·(z − m) for every z.")
    at_z = hinge.subs(m, z)
    d.step("Left of the kink the loss is a line.", hinge, "=", 1 - m, where=m <= 1)
    d.step("Its slope, −1, is a subgradient.", at_z, ">=", hinge - (z - m), where=m <= 1)
    d.step("Right of the kink the slope 0 is one.", at_z, ">=", hinge, where=m >= 1)
    d.step(
        "At the kink, where the loss is 0, every slope in [−1, 0] is one.",
        (at_z, ">=", g * (z - 1)),
        where=[g >= -1, g <= 0],
    )
    too_high = (g * (z - 1), ">", at_z)
    d.step("A steeper line is too high on the left.", too_high, where=[g < -1, z < 1])
    d.step("A rising line is too high on the right.", too_high, where=[g > 0, z > 1])
    d.note("So the subdifferential at m = 1 is exactly [−1, 0].")
    return d


def absolute_value_subgradients():
    d = sg.Derivation("The subgradients of |β| at zero")
    d.step("Every slope in [−1, 1] is one.", Abs(beta), ">=", g * beta, where=Abs(g) <= 1)
    d.step(
        "Any other line is too high somewhere.",
        (g * beta, ">", Abs(beta)),
        where=[Abs(g) > 1, Eq(beta, g)],
    )
    d.note("This whole interval of slopes is what lets an L1 penalty hold a coefficient at zero.")
    return d


if __name__ == "__main__":
    run(hinge_subgradients, absolute_value_subgradients)
