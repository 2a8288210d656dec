"""The objective as other people write it, for naming a mismatch of conventions."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from surrogate.auditing import patterns
from surrogate.auditing.calling import Case
from surrogate.auditing.reference import Array
from surrogate.auditing.targets import BROADCAST, Cause
from surrogate.losses.loss import Loss


@dataclass(frozen=True)
class Objective:
    """a·Σφ(mᵢ) + b·penalty in floats, where a and b are each a constant times n^j·λ^k."""

    loss: Loss
    penalty: str  #: "l2", "l1", or "norm" for the unsquared ‖β‖₂/2.
    a: tuple[float, int, int] = (1, 0, 0)
    b: tuple[float, int, int] = (1, 0, 1)
    intercept: str = "free"  #: Or "penalised", "missing", "negated", "outside" (y·xβ + β0).
    labels: str = "±1"  #: Or "0/1" (they are converted as if they were), "dropped", "crossed".

    def __call__(self, case: Case, order: int) -> Array:
        """The value as an array of one number, or the gradient in (β, β0)."""
        X, y, beta, beta0, lam = (x.astype(float) for x in case.values())
        a, b = (c * len(y) ** j * float(lam) ** k for c, j, k in (self.a, self.b))
        if self.labels == "crossed":
            X, y = np.tile(X, (len(y), 1)), np.repeat(y, len(y))
        signs = {"0/1": 2 * y - 1, "to 0/1": (y + 1) / 2, "ignored": y * y}.get(self.labels, y)
        ones = {"missing": 0 * y, "negated": -y * y, "outside": y}.get(self.intercept, y * y)
        Z, theta = np.c_[X, ones], np.r_[beta, beta0]
        m = signs * (Z @ theta)
        w = theta if self.intercept == "penalised" else np.r_[beta, 0]
        length = np.linalg.norm(w)
        size, slope = {
            "l2": (w @ w / 2, w),
            "l1": (np.abs(w).sum(), np.sign(w)),
            "norm": (length / 2, w / length / 2),
        }[self.penalty]
        if order == 0:
            return np.array([a * self.loss(m).sum() + b * size])
        chain = 1 if self.labels == "dropped" else signs
        gradient: Array = a * (self.loss.subgradient(m) * chain) @ Z + b * slope
        return gradient


def _slips(true: Objective) -> list[tuple[dict[str, Any], Cause]]:
    """Single departures from the true objective."""
    other, its = ("l1", "L1") if true.penalty == "l2" else ("l2", "squared L2")
    doubled = "missing-half" if true.penalty == "l2" else "wrong-penalty"
    rows: list[tuple[dict[str, Any], str, str]] = [
        ({"a": (1, -1, 0)}, "reduction", "takes the mean of the losses instead of their sum"),
        ({"a": (1, -1, 0), "b": (1, -1, 1)}, "reduction", "takes a mean, dividing it all by n"),
        ({"b": (2, 0, 1)}, doubled, "doubles the penalty, as if a factor 1/2 were missing"),
        (
            {"a": (1, 0, 1), "b": (1, 0, 0)},
            "c-for-lambda",
            "treats lam as C, which weights the losses instead of the penalty",
        ),
        (
            {"a": (1, 0, -1), "b": (1, 0, 0)},
            "c-for-lambda",
            "weights the losses by C = 1/lam instead of the penalty by lam",
        ),
        ({"b": (1, 0, -1)}, "c-for-lambda", "treats lam as C, dividing the penalty by it"),
        ({"intercept": "penalised"}, "penalised-intercept", "penalises the intercept"),
        ({"intercept": "missing"}, "missing-intercept", "leaves the intercept out of the scores"),
        ({"intercept": "negated"}, "wrong-sign", "subtracts the intercept instead of adding it"),
        ({"intercept": "outside"}, "missing-intercept", "adds the intercept after the label"),
        ({"b": (0, 0, 0)}, "wrong-penalty", "leaves out the penalty"),
        ({"b": (0.5, 0, 1)}, "wrong-penalty", "halves the penalty"),
        ({"b": (1, 0, 0)}, "wrong-penalty", "ignores lam"),
        ({"b": (1, 0, 2)}, "wrong-penalty", "squares lam"),
        ({"b": (1, 1, 1)}, "wrong-penalty", "adds the penalty once for each point"),
        ({"b": (1, -1, 1)}, "wrong-penalty", "divides the penalty by n"),
        ({"b": (-1, 0, 1)}, "wrong-sign", "subtracts the penalty"),
        ({"penalty": other}, "wrong-penalty", f"uses the {its} penalty"),
        ({"penalty": other, "b": (0.5, 0, 1)}, "wrong-penalty", f"uses half the {its} penalty"),
        ({"penalty": "norm"}, "wrong-penalty", "penalises the norm of beta without squaring it"),
        ({"a": (-1, 0, 0)}, "wrong-sign", "gives the losses the wrong sign"),
        ({"a": (2, 0, 0)}, "missing-half", "doubles the losses, as if a factor 1/2 were missing"),
        ({"a": (0.5, 0, 0)}, "wrong-factor", "halves the losses"),
        ({"labels": "0/1"}, "label-convention", "expects 0/1 labels, but was given -1/1 labels"),
        ({"labels": "to 0/1"}, "label-convention", "forms margins with 0/1 labels"),
        ({"labels": "ignored"}, "label-convention", "leaves the labels out of the margins"),
        ({"labels": "dropped"}, "wrong-gradient", "leaves the labels out of the chain rule"),
    ]
    crossed = Cause("broadcast", "scores every point against every label", BROADCAST)
    return [
        *((changes, Cause(kind, words)) for changes, kind, words in rows),
        *(({"a": (factor, 0, 0)}, cause) for factor, cause in patterns.log_bases(true.loss)),
        ({"labels": "crossed"}, crossed),
    ]


def rivals(true: Objective) -> Iterator[tuple[Objective, Cause]]:
    """Objectives that differ from the true one in one way, and then those that differ in two."""
    slips = _slips(true)
    for changes, cause in slips:
        yield replace(true, **changes), cause
    for loss, cause in patterns.lookalikes():
        yield replace(true, loss=loss), cause
    for (first, one), (second, two) in itertools.combinations(slips, 2):
        if not first.keys() & second.keys():
            both = one._replace(predicate=f"{one.predicate}, and {two.predicate}")
            yield replace(true, **first, **second), both
