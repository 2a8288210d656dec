"""Processor time to draw a picture and write a page, once the verdicts are known."""

import time

import surrogate as sg
from surrogate.display.page import page
from surrogate.display.plots.picture import picture

CASES = {
    "hinge": ["hinge"],
    "the four losses": ["hinge", "squared_hinge", "logistic", "squared"],
    "focal, which is not convex": ["focal"],
    "a family": [sg.Loss("log(1 + exp(t*(1 - m)))/t", assume="t > 0")],
}


def main():
    page([sg.check("absolute")], ["convex"])  # Imports and fonts are loaded once.
    print(f"{'':28}{'PNG':>8}{'page':>8}{'size':>9}")
    for name, losses in CASES.items():
        reports = [sg.check(loss) for loss in losses]
        for report in reports:
            report.to_dict()
        start = time.process_time()
        picture(reports, ".png")
        middle = time.process_time()
        size = len(page(reports, list(reports[0])).encode())
        end = time.process_time()
        print(f"{name:28}{middle - start:6.2f} s{end - middle:6.2f} s{size / 1000:6.0f} kB")


if __name__ == "__main__":
    main()
