"""From the soft-margin programme with slack variables to loss plus penalty."""

from sympy import Eq, Max, symbols

import surrogate as sg
from surrogate.cli.handout import run

m = sg.m
xi, C, lam, R, H = symbols("ξ C λ R H", real=True)
hinge = sg.Loss("hinge").expr


def best_slack_is_hinge():
    d = sg.Derivation("The best slack is the hinge loss")
    d.note("""The soft-margin SVM minimises ½‖β‖² + CΣξᵢ subject to ξᵢ ≥ 0 and ξᵢ ≥ 1 − mᵢ.
        Fix the classifier. Then each slack can be chosen alone, so take one point, of margin m.""")
    d.assume(C > 0)
    d.iff(
        "The two constraints say just that the slack is at least the hinge loss.",
        (xi >= 0) & (xi >= 1 - m),
        xi >= hinge,
    )
    allowed = [xi >= 0, xi >= 1 - m]
    d.step("So no allowed slack costs less than it.", C * xi, ">=", C * hinge, where=allowed)
    d.iff("And no other slack costs as little.", Eq(C * xi, C * hinge), Eq(xi, Max(0, 1 - m)))
    d.note("Write H for the total hinge loss and R for ½‖β‖². The programme is to minimise R + CH.")
    d.step(
        "With λ = 1/C that is a positive multiple of loss plus penalty.",
        (R + C * H, "=", C * (H + lam * R)),
        where=Eq(lam, 1 / C),
    )
    d.note("So both problems have the same minimisers, and their values differ by the factor C.")
    return d


if __name__ == "__main__":
    run(best_slack_is_hinge)
