"""Soft thresholding, why L1 gives zeros where L2 only shrinks, and λmax."""

from sympy import Abs, Eq, Max, Ne, exp, sign, symbols

import surrogate as sg
from surrogate.cli.handout import run

m = sg.m
beta, c, s, lam, mu, g, b, p, q = symbols("β c s λ μ g β₀ p q", real=True)
squared, logistic = sg.Loss("squared").expr, sg.Loss("logistic").expr


def soft(lam):
    return sign(c) * Max(0, Abs(c) - lam / 2) / s


def soft_thresholding():
    d = sg.Derivation("L1 thresholds where L2 only shrinks")
    d.note("""Take the squared loss, with centred and mutually orthogonal columns. The objective
        then splits by feature. For a column of squared length s, whose product with y is c, the
        loss is sβ² − 2cβ plus a constant.""")
    d.assume(s > 0, lam > 0)
    loss = s * beta**2 - 2 * c * beta
    ridge, shrunk = loss + lam * beta**2 / 2, c / (s + lam / 2)
    d.step(
        "Under L2, complete the square. The only minimiser is c/(s + λ/2).",
        (ridge, "=", (s + lam / 2) * (beta - shrunk) ** 2 - c * shrunk),
    )
    d.iff("It is zero only if the feature is useless.", Eq(shrunk, 0), Eq(c, 0))
    lasso = loss + lam * Abs(beta)
    best = -(Max(0, Abs(c) - lam / 2) ** 2) / s
    d.step("Under L1, the objective has this floor.", lasso, ">=", best)
    d.iff("Only the soft threshold attains it.", Eq(lasso, best), Eq(beta, soft(lam)))
    d.iff("That is zero for every weak feature.", Eq(soft(lam), 0), Abs(c) <= lam / 2)
    d.step("So a zero of L2 is a zero of L1.", soft(lam), "=", 0, where=Eq(shrunk, 0))
    d.step(
        "And it stays zero at any larger μ.", soft(mu), "=", 0, where=[Eq(soft(lam), 0), mu > lam]
    )
    d.note("Here L1 is at least as sparse as L2. With correlated columns that can fail.")
    return d


def lambda_max():
    d = sg.Derivation("Above λmax, L1 keeps no feature")
    d.note("""Start from β = 0 and the best intercept. A smooth convex loss lies above its tangent
        there. Let g be the tangent's slope along one feature. Moving that coefficient to β then
        changes the objective by at least gβ + λ|β|, and by just that to first order.""")
    d.assume(lam > 0)
    change = g * beta + lam * Abs(beta)
    d.step(
        "If the penalty outweighs the slope, no move helps.", change, ">=", 0, where=Abs(g) <= lam
    )
    d.step("If strictly, every move hurts.", change, ">", 0, where=[Abs(g) < lam, Ne(beta, 0)])
    d.step(
        "Otherwise a move against the slope starts downhill.",
        (change, "<", 0),
        where=[Abs(g) > lam, g * beta < 0],
    )
    d.note("""So λmax is the largest |g|. Let the classes have sizes p and q, and let the feature's
        means in them be u and v. At β = 0 all the margins in a class are equal, so each class acts
        as one point at its mean.""")
    d.assume(p > 0, q > 0)
    u, v = symbols("u v", real=True)
    for name, loss, best, factor in [
        ("squared", squared, Eq(b, (p - q) / (p + q)), 4),
        ("logistic", logistic, Eq(exp(b), p / q), 1),
    ]:
        positive, negative = (loss.diff(m).subs(m, y * b) for y in (1, -1))
        d.step(
            f"Under the {name} loss, the pulls of the two classes cancel at this intercept.",
            (p * positive, "=", q * negative),
            where=best,
        )
        d.step(
            "There the slope g, on the left, is a multiple of the difference in means.",
            (p * positive * u - q * negative * v, "=", -factor * p * q * (u - v) / (p + q)),
            where=best,
        )
    return d


if __name__ == "__main__":
    run(soft_thresholding, lambda_max)
