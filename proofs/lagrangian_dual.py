"""The Lagrangian of the SVM, where λ comes from, and the dual problem."""

from sympy import And, Eq, Implies, Matrix, symbols

import surrogate as sg
from surrogate.cli.handout import run

m = sg.m
a, alpha, lam, beta, v, bound = symbols("a α λ β v B", real=True)
hinge = sg.Loss("hinge").expr


def multipliers_give_the_hinge():
    d = sg.Derivation("Capped multipliers give the hinge loss")
    d.note("""The hard-margin Lagrangian is ½‖β‖² + Σaᵢ(1 − mᵢ). It has a multiplier aᵢ ≥ 0 for
        every point, and each is maximised over. None of them is a constant to divide by.""")
    d.step(
        "If a point meets its constraint, nothing beats a = 0.",
        (a * (1 - m), "<=", 0),
        where=[a >= 0, m >= 1],
    )
    d.step(
        "If it does not, its term passes any bound B, so the maximum is infinite.",
        (a * (1 - m), ">", bound),
        where=[m < 1, a > bound / (1 - m)],
    )
    d.assume(lam > 0)
    d.step(
        "Now cap the multiplier at 1/λ. The term is then at most the hinge loss over λ.",
        (a * (1 - m), "<=", hinge / lam),
        where=[a >= 0, a <= 1 / lam],
    )
    d.step("The cap attains that on the left.", (1 - m) / lam, "=", hinge / lam, where=m <= 1)
    d.step("And a = 0 attains it on the right.", 0, "=", hinge / lam, where=m >= 1)
    d.note("So the capped maximum is ½‖β‖² + Σhinge(mᵢ)/λ, which is the objective P over λ.")
    return d


def the_dual():
    d = sg.Derivation("The dual of the L2 hinge objective")
    d.note("""Rescale to α = λa, which lies in [0, 1]. Then P is the maximum over α of
        L = Σαᵢ(1 − mᵢ) + (λ/2)‖β‖². The dual minimises over (β, β₀) first.""")
    d.assume(lam > 0)
    capped = [alpha >= 0, alpha <= 1]
    d.step("Point by point, L is at most P.", alpha * (1 - m), "<=", hinge, where=capped)
    d.iff(
        "Equality is complementary slackness.",
        Eq(alpha * (1 - m), hinge),
        And(Implies(m < 1, Eq(alpha, 1)), Implies(m > 1, Eq(alpha, 0))),
        where=capped,
    )
    y, beta0 = symbols("y β₀", real=True)
    x, b = Matrix(symbols("x₁ x₂", real=True)), Matrix(symbols("β₁ β₂", real=True))
    d.step(
        "Each point's term is linear in each coefficient. With two features:",
        alpha * (1 - y * (x.dot(b) + beta0)),
        "=",
        alpha - alpha * y * beta0 - alpha * y * x[0] * b[0] - alpha * y * x[1] * b[1],
    )
    d.note("""Summed over the points, β₀ is multiplied by Σαᵢyᵢ. So L is unbounded below unless
        Σαᵢyᵢ = 0. What remains splits by feature. Write v = Σαᵢyᵢxᵢ for one of them.""")
    term, least = lam * beta**2 / 2 - v * beta, -(v**2) / (2 * lam)
    d.step("Complete the square.", term, "=", lam * (beta - v / lam) ** 2 / 2 + least, ">=", least)
    d.iff("The minimum is at just one β.", Eq(term, least), Eq(lam * beta, v))
    d.note("""So P ≥ Σαᵢ − ‖Σαᵢyᵢxᵢ‖²/(2λ) for every feasible α. The two are equal exactly when
        λβ = Σαᵢyᵢxᵢ and complementary slackness holds.""")
    return d


if __name__ == "__main__":
    run(multipliers_give_the_hinge, the_dual)
