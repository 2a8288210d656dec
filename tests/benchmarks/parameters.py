"""Processor time for the report on a loss with parameters."""

import time

import surrogate as sg

HUBERIZED = "Piecewise((0, m >= g), ((g-m)^2/(2*d), m > g-d), (g-m-d/2, True))"
FAMILIES = {
    "Scaled hinge": ("a*max(0, 1-m)", "a > 0"),
    "Huberized hinge": (HUBERIZED.replace("g", "1"), "d > 0"),
    "Huberized hinge with a scale and a margin": (f"c*{HUBERIZED}", "c, d, g > 0"),
    "Pinball": ("max(1-m, t*(m-1))", "0 <= t <= 1"),
    "Pinball with a cap": ("min(s, max(1-m, t*(m-1)))", "s > 0, 0 <= t <= 1"),
    "Scaled logistic": ("c*log(1+exp(-k*m))", "c, k > 0"),
    "Focal": ("sigmoid(-m)^g*log(1+exp(-m))", "g >= 0"),
    "Quartic": ("m^4 + a*m^2 - m + 1", "a > -9"),
}


def main():
    sg.check(sg.Loss("a*m^2", assume="a > 0")).to_dict()
    print("| Family | Parameters | Fully decided | Time |\n|---|---|---|---|")
    for name, (formula, assumption) in FAMILIES.items():
        start = time.process_time()
        loss = sg.Loss(formula, assume=assumption)
        verdicts = list(sg.check(loss).values())
        seconds = time.process_time() - start
        full = sum(v.status == "proved" or v.holds_when is not None for v in verdicts)
        print(f"| {name} | {len(loss.parameters)} | {full} | {seconds:.2f} s |")


if __name__ == "__main__":
    main()
