"""What the norm of β says about the width of the margin, and about robustness."""

from sympy import Abs, Eq, Matrix, sign, sqrt, symbols

import surrogate as sg
from surrogate.cli.handout import run

m = sg.m
b1, b2, u1, u2, r, c, f, b, u, dot, norm = symbols("β₁ β₂ u₁ u₂ r c f β u s N", real=True)


def euclidean_robustness():
    d = sg.Derivation("A Euclidean move of length r costs at most r‖β‖₂")
    d.note("""Moving a point by u changes f by s = β·u. Only the plane through β and u matters,
        so two coordinates are enough. Write N for ‖β‖₂.""")
    beta, move = Matrix([b1, b2]), Matrix([u1, u2])
    d.step(
        "Lagrange's identity gives the Cauchy-Schwarz inequality.",
        (
            beta.dot(beta) * move.dot(move) - beta.dot(move) ** 2,
            "=",
            (b1 * u2 - b2 * u1) ** 2,
            ">=",
            0,
        ),
    )
    within = [norm > 0, r >= 0, dot**2 <= norm**2 * r**2]
    d.step(
        "So if ‖u‖₂ ≤ r, the margin falls by rN at most.", m + dot, ">=", m - r * norm, where=within
    )
    length = sqrt(beta.dot(beta))
    d.step(
        "A move of length r straight against β loses exactly that.",
        (beta.dot(-r * beta / length), "=", -r * length),
        where=beta.dot(beta) > 0,
    )
    d.iff(
        "From the plane f = 1, that move reaches f = −1 after a distance of 2/N.",
        Eq(1 - r * norm, -1),
        Eq(r, 2 / norm),
        where=norm > 0,
    )
    return d


def coordinate_robustness():
    d = sg.Derivation("A move of r in each coordinate costs at most r‖β‖₁")
    d.step("Take one coordinate, moved by u.", b * u, ">=", -r * Abs(b), where=Abs(u) <= r)
    d.step("Moving against the sign of β attains the bound.", b * (-r * sign(b)), "=", -r * Abs(b))
    d.note("The coordinates move independently, so the worst margin is m − r‖β‖₁.")
    d.step(
        "Yet a norm alone says nothing: rescaling the classifier changes no prediction.",
        (sign(c * f), "=", sign(f)),
        where=c > 0,
    )
    return d


if __name__ == "__main__":
    run(euclidean_robustness, coordinate_robustness)
