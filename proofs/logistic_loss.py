"""The logistic loss is a negative log-likelihood, and it never reaches zero."""

from sympy import exp, log, oo, symbols

import surrogate as sg
from surrogate.cli.handout import run

m = sg.m
f, p, q = symbols("f p q", real=True)
logistic = sg.Loss("logistic").expr


def from_the_likelihood():
    d = sg.Derivation("The logistic loss is the negative log-likelihood")
    d.note("The model gives the label +1 the probability 1/(1 + exp(−f)).")
    chance = 1 / (1 + exp(-f))
    d.step("For y = +1 the margin is f.", -log(chance), "=", logistic.subs(m, f))
    d.step("The label −1 has the remaining probability.", 1 - chance, "=", 1 / (1 + exp(f)))
    d.step("For y = −1 the margin is −f.", -log(1 - chance), "=", logistic.subs(m, -f))
    d.step(
        "Independent labels multiply their probabilities, so their losses add.",
        (-log(p * q), "=", -log(p) - log(q)),
        where=[p > 0, q > 0],
    )
    d.note("So the total loss is the negative log-likelihood. A penalty is no part of it.")
    return d


def never_zero():
    d = sg.Derivation("The logistic loss never reaches zero")
    d.step("An exponential is positive.", 1 + exp(-m), ">", 1)
    d.step("So the loss is positive at every margin.", logistic, ">", 0)
    slope = -1 / (1 + exp(m))
    d.derivative("Differentiate it.", logistic, m, slope)
    d.step("It always falls, so a larger margin is always better.", slope, "<", 0)
    d.derivative("Differentiate again.", slope, m, exp(m) / (1 + exp(m)) ** 2)
    d.step("It is strictly convex.", exp(m) / (1 + exp(m)) ** 2, ">", 0)
    d.limit("It tends to zero.", logistic, oo, 0)
    d.note("""So on separable data, with no penalty, doubling a separating classifier always lowers
        the total loss. The infimum is 0, and no classifier attains it.""")
    return d


if __name__ == "__main__":
    run(from_the_likelihood, never_zero)
