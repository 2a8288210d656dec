"""The squared loss as a margin loss, its charge on correct far points, and ridge regression."""

from sympy import Eq, Matrix, oo, symbols

import surrogate as sg
from surrogate.cli.handout import run

m = sg.m
y, f, a, lam, beta0 = symbols("y f a λ β₀", real=True)
squared, hinge = sg.Loss("squared").expr, sg.Loss("hinge").expr


def residual_is_a_margin_loss():
    d = sg.Derivation("The squared residual is a function of the margin")
    residual, by_margin = (y - f) ** 2, squared.subs(m, y * f)
    d.step("The difference factorises.", residual - by_margin, "=", (y**2 - 1) * (1 - f**2))
    label = Eq(y, 1) | Eq(y, -1)
    d.step("So they agree for labels of ±1, whatever f is.", residual, "=", by_margin, where=label)
    d.iff("At f = 0 no other label will do.", Eq(residual, by_margin), label, where=Eq(f, 0))
    d.note("The reason is y² = 1. It has nothing to do with the point being correct.")
    return d


def far_correct_points_pay():
    d = sg.Derivation("The squared loss charges for being far on the correct side")
    d.derivative("Differentiate the loss.", squared, m, 2 * (m - 1))
    d.step(
        "Past m = 1, a larger margin costs more.",
        (squared.subs(m, a), "<", squared),
        where=[a >= 1, m > a],
    )
    d.step("Past m = 2, it costs more than m = 0.", squared, ">", squared.subs(m, 0), where=m > 2)
    d.limit("The charge has no ceiling.", squared, oo, oo)
    d.iff("A new point leaves the gradient alone only at m = 1.", Eq(2 * (m - 1), 0), Eq(m, 1))
    d.step("The hinge loss ignores all of these points.", hinge, "=", 0, where=m >= 1)
    return d


def squared_loss_is_ridge():
    d = sg.Derivation("The squared loss with an L2 penalty is ridge regression")
    d.note("Take one point with two features, and differentiate its loss plus the penalty.")
    x, beta = Matrix(symbols("x₁ x₂", real=True)), Matrix(symbols("β₁ β₂", real=True))
    loss, penalty = (y - x.dot(beta) - beta0) ** 2, lam * beta.dot(beta) / 2
    normal = x[0] * x.dot(beta) + lam * beta[0] / 2 + x[0] * beta0 - x[0] * y
    d.derivative("By a coefficient:", loss + penalty, beta[0], 2 * normal)
    d.derivative("By the intercept:", loss + penalty, beta0, 2 * (x.dot(beta) + beta0 - y))
    d.note("""Sum the loss over the points. Centred columns sum to zero, so β₀ drops out of the
        first equation and β out of the second. That leaves (XᵀX + (λ/2)I)β = Xᵀy, with λ/2 and
        not λ, and makes β₀ the mean label.""")
    return d


def more_penalty_smaller_norm():
    d = sg.Derivation("Raising λ never makes a fit larger, for any loss")
    lam1, lam2, L1, L2, R1, R2 = symbols("λ₁ λ₂ L₁ L₂ R₁ R₂", real=True)
    d.note("""Let the fit at λ₁ have total loss L₁ and size R₁, and likewise at λ₂. Each fit is at
        least as good as the other on its own objective.""")
    d.assume(lam1 >= 0, lam2 > lam1, R2 >= 0)
    d.assume(L1 + lam1 * R1 <= L2 + lam1 * R2, L2 + lam2 * R2 <= L1 + lam2 * R1)
    d.step("Add the two inequalities.", (lam2 - lam1) * (R2 - R1), "<=", 0)
    d.step("So the size does not grow.", R2, "<=", R1)
    d.step("Then the total loss does not fall.", L2, ">=", L1)
    d.step("Nor does the objective.", L2 + lam2 * R2, ">=", L1 + lam1 * R1)
    return d


if __name__ == "__main__":
    run(
        residual_is_a_margin_loss,
        far_correct_points_pay,
        squared_loss_is_ridge,
        more_penalty_smaller_norm,
    )
