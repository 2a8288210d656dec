"""Bayes minimisers, and how the excess surrogate risk bounds the excess error."""

from sympy import Abs, Eq, Min, Ne, Rational, exp, log, sign, symbols

import surrogate as sg
from surrogate.cli.handout import run

m = sg.m
eta, f, t = symbols("η f t", real=True)


def risk(name):
    """The expected loss of the score f at a point where Pr(y = +1) is η."""
    loss = sg.Loss(name).expr
    return eta * loss.subs(m, f) + (1 - eta) * loss.subs(m, -f)


def bayes_risk():
    d = sg.Derivation("The least 0/1 risk is the Bayes risk")
    d.note("At one x, let η be the probability of the label +1, and let f be the score.")
    d.assume(eta >= 0, eta <= 1)
    least = Min(eta, 1 - eta)
    d.step("No score errs less often than the rarer label.", risk("zero_one"), ">=", least)
    agrees = f * (2 * eta - 1) > 0
    d.step(
        "Siding with the commoner label attains that.", risk("zero_one"), "=", least, where=agrees
    )
    d.step(
        "So does any nonzero score on a tie.",
        (risk("zero_one"), "=", least),
        where=[Eq(eta, Rational(1, 2)), Ne(f, 0)],
    )
    d.note("Each x has its own score, so the least risk overall is the mean of min(η, 1 − η).")
    return d


def bayes_minimisers():
    d = sg.Derivation("Each surrogate is least at a score with the sign of 2η − 1")
    d.assume(eta > 0, eta < 1, Ne(eta, Rational(1, 2)))
    lean = 2 * eta - 1
    for name, least, score in [
        ("hinge", 1 - Abs(lean), sign(lean)),
        ("squared", 4 * eta * (1 - eta), lean),
        ("squared_hinge", 4 * eta * (1 - eta), lean),
    ]:
        d.step(f"The {name.replace('_', ' ')} risk has a floor.", risk(name), ">=", least)
        d.iff("One score attains it.", Eq(risk(name), least), Eq(f, score))
    slope, odds = ((1 - eta) * exp(f) - eta) / (1 + exp(f)), log(eta / (1 - eta))
    d.derivative("Differentiate the logistic risk.", risk("logistic"), f, slope)
    rising = d.step("The exponential passes 1 at 0.", sign(exp(t) - 1), "=", sign(t))
    d.step(
        "So the risk falls up to the log-odds, and rises after.",
        (sign(slope), "=", sign(f - odds)),
        using=rising.at({t: f - odds}),
    )
    d.step("The log-odds have the right sign.", sign(odds), "=", sign(lean))
    return d


def excess_risk_bounds():
    d = sg.Derivation("A wrong sign costs at least ψ(t) in surrogate risk")
    d.note("""Where the score has the wrong sign, the excess error is t = |2η − 1|. Here f = 0 must
        predict a fixed class: it may not count as an error for both labels.""")
    lean = 2 * eta - 1
    wrong = [eta >= 0, eta <= 1, f * lean <= 0]
    d.step(
        "For the hinge, ψ(t) = t.", risk("hinge") - (1 - Abs(lean)), ">=", Abs(lean), where=wrong
    )
    for name in ("squared", "squared_hinge"):
        why = f"For the {name.replace('_', ' ')} loss, ψ(t) = t²."
        d.step(why, risk(name) - 4 * eta * (1 - eta), ">=", lean**2, where=wrong)
    logistic = sg.Loss("logistic").expr
    tangent = d.step("The logistic loss is above its tangent at 0.", logistic, ">=", log(2) - m / 2)
    d.step(
        "So a wrong sign has a logistic risk of at least ln 2.",
        (risk("logistic"), ">=", log(2)),
        where=wrong,
        using=[tangent.at({m: f}), tangent.at({m: -f})],
    )
    inside = [t > 0, t < 1]
    psi = ((1 + t) * log(1 + t) + (1 - t) * log(1 - t)) / 2
    least = risk("logistic").subs({f: log((1 + t) / (1 - t)), eta: (1 + t) / 2})
    d.step("Take away the risk at the log-odds to get ψ.", log(2) - least, "=", psi, where=inside)
    d.step("That is at least t²/2.", psi, ">=", t**2 / 2, where=inside)
    d.note("""Each ψ is convex, so Jensen's inequality carries the bound from one x to the mean
        over x: ψ(excess error) ≤ excess surrogate risk.""")
    return d


if __name__ == "__main__":
    run(bayes_risk, bayes_minimisers, excess_risk_bounds)
