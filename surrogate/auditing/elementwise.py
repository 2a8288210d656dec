"""`audit`: a function of margins, or of labels and scores, against a loss."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from numbers import Real

import numpy as np

from surrogate.auditing import interfaces, margin_inputs
from surrogate.auditing.calling import (
    Case,
    Code,
    Function,
    Gradient,
    code_for,
    quiet,
    value_and_gradient,
)
from surrogate.auditing.engine import Plan, require_count, runs_plan
from surrogate.auditing.margin_causes import MarginTarget
from surrogate.auditing.reference import Precision, reference_of
from surrogate.auditing.shrinking import size
from surrogate.auditing.targets import Check, Situation
from surrogate.errors import SurrogateError
from surrogate.formulas.printing import plain
from surrogate.losses.loss import LossLike, as_loss

_PARAMETERS = {
    "margins": ("m",),
    "labels,scores": interfaces.LABELS_FIRST,
    "scores,labels": interfaces.SCORES_FIRST,
}
_REDUCTIONS = {"none": "elementwise", "sum": "summed", "mean": "averaged"}


@runs_plan
def audit(
    function: Function | None,
    loss: LossLike,
    *,
    gradient: Gradient = None,
    takes: str | None = None,
    labels: Sequence[float] | None = None,
    reduction: str | None = None,
    integers: bool = False,
    columns: bool = False,
    framework: str | None = None,
    dtype: object = "float64",
    rtol: float | None = None,
    seed: int = 0,
    name: str | None = None,
    max_findings: int | None = None,
) -> Plan:
    """Look for inputs at which code differs from the exact loss φ, or from its subdifferential.

    Args:
        function: Gives φ(m) for a 1-D array of margins, or φ(y·score) for labels and scores.
            None audits the gradient alone.
        loss: A `Loss`, a catalogue name or a formula.
        gradient: Takes the same arguments, and gives the gradient in the margins or the scores.
            The default is the automatic gradient in PyTorch and JAX; False skips that.
        takes: "margins", "labels,scores" or "scores,labels". By default, from the names of the
            arguments. If they do not tell and the order matters, the audit is refused.
        labels: The negative and the positive label. By default (-1, 1) or (0, 1), whichever the
            code turns out to use.
        reduction: "none", "sum" or "mean". The default is "none" for a function of margins, and
            whichever a function of labels and scores turns out to use.
        integers: Also pass margins or scores of an integer type.
        columns: Also pass them with shape (n, 1). The code may refuse, but must not be wrong.
        framework: "numpy", "torch" or "jax". By default, found by a trial call.
        dtype: "float64" or "float32".
        rtol: The relative tolerance: by default 1e-9 in float64 and 1e-5 in float32 for
            values, and ten times that for gradients.
        seed: Chooses the random inputs. The same seed gives the same result.
        name: What findings call the function.
        max_findings: Stop after this many.

    >>> audit(lambda m: np.logaddexp(0, -m), "logistic").ok
    True
    >>> [finding] = audit(lambda m: np.log1p(np.exp(-m)), "logistic").findings
    >>> finding.kind, finding.input, finding.expected, finding.actual
    ('overflow', array([-710.]), array([710.]), array([inf]))
    """
    precision = Precision.of(dtype, rtol)
    reference = reference_of(as_loss(loss))
    require_count("seed", seed, least=0)
    coding = (-1, 1) if labels is None else _read_labels(labels)
    if reduction is not None and reduction not in _REDUCTIONS:
        raise SurrogateError(f'reduction is {reduction!r}, but it must be "none", "sum" or "mean".')
    # The trial scores would do as probabilities too, so that such code shows its framework.
    trial = {"m": [0.5, -1.5, 2.5], "scores": [0.25, 0.5, 0.75], "y": [coding[1]] * 3}

    def plan(parameters: tuple[str, ...]) -> Plan:
        def wrap(f: Function, called: str | None) -> Code:
            own = None if takes or "m" in parameters else interfaces.order_by_names(f)
            arguments = {key: precision.array(trial[key]) for key in own or parameters}
            return code_for(f, called, arguments, framework, precision.dtype)

        wrt = tuple(key for key in parameters if key != "y")
        targets = [
            MarginTarget(
                code, Precision.of(dtype, rtol, k), reference, k, reduction or "none", coding, seed
            )
            for k, code in value_and_gradient(function, gradient, name, wrt, wrap).items()
        ]
        if targets[0].is_labelled and labels is None:
            used = interfaces.labels_of(targets[0])
            targets = [replace(target, labels=used) for target in targets]
        if targets[0].is_labelled and reduction is None:
            how = interfaces.reduction_of(targets[0])
            targets = [replace(target, reduction=how) for target in targets]
        with quiet():
            checks = [check for target in targets for check in _checks(target, integers, columns)]
        return Plan(_subject(targets), checks, seed, max_findings)

    main = gradient if function is None else function
    orders = [_read_takes(takes)] if takes else interfaces.possible_orders(main)
    if len(orders) > 1 and len({_verdict(plan(order)) for order in orders}) > 1:
        raise SurrogateError(
            "The names of the function's arguments do not tell which holds the labels, and the "
            'verdict depends on it. Pass takes="labels,scores" or takes="scores,labels" '
            "(--takes in a command), or name them so, as in (labels, scores)."
        )
    return plan(orders[0])


def _verdict(plan: Plan) -> tuple[str, ...]:
    return tuple(finding.summary for finding in plan.run().findings)


def _subject(targets: list[MarginTarget]) -> str:
    """What is audited, with everything that was assumed."""
    first, code = targets[0], targets[0].code
    notes = [code.framework.title, first.precision.dtype.name, _REDUCTIONS[first.reduction]]
    notes += ["labels {:g}/{:g}".format(*first.labels)] * first.is_labelled + list(code.needs)
    notes += [" and ".join(("value", "gradient")[target.order] for target in targets)]
    signature = f"{code.name}({', '.join(code.parameters)})"
    return f"{signature} against {plain(first.reference.loss.expr)} ({', '.join(notes)})"


def _checks(target: MarginTarget, integers: bool, columns: bool) -> Iterator[Check]:
    part = "gradient" if target.order else "value"
    joins, case = target.reference.joins, target.case
    m = margin_inputs.plain(target.seed)
    lengths = margin_inputs.LENGTHS[-1 if target.code.framework.compiles else 0 :]

    def special(
        name: str, words: str, holds: Callable[[Case], object], cases: Callable[[], list[Case]]
    ) -> Check:
        return Check(f"{part}-{name}", target, cases, Situation(words, holds))

    def extreme(name: str, cases: Callable[[], list[Case]]) -> Check:
        return Check(f"{part}-{name}", target, cases, extreme=True)

    yield Check(f"{part}-plain", target, target.plain_cases)
    yield Check(f"{part}-kinks", target, lambda: target.sweep(margin_inputs.round_numbers(joins)))
    yield special(
        "no-violators",
        "every margin is above 1",
        lambda c: all(target.margins(c) > 1),
        lambda: [case(m[m > 1][:3])],
    )
    yield special(
        "all-wrong",
        "every margin is negative",
        lambda c: all(target.margins(c) < 0),
        lambda: [case(m[m < 0][:3])],
    )
    if target.is_labelled:
        yield special(
            "one-class",
            "all labels are the same",
            lambda c: size(c) > 1 and np.ptp(c["y"]) == 0,
            lambda: [case(m[:3], [sign]) for sign in (1, -1)],
        )
    yield special(
        "one-point",
        "there is only one point",
        lambda c: size(c) == 1,
        lambda: [case([x], [sign]) for x in (*m[:3], 0, *joins) for sign in (1, -1)],
    )
    yield special(
        "ties",
        "margins are equal",
        lambda c: len(np.unique(target.margins(c))) < size(c),
        lambda: [case(np.resize(m[i : i + k], 3)) for i in range(3) for k in (1, 2)],
    )
    yield special(
        "long",
        "there are {n} points",
        lambda c: size(c) > 3,
        lambda: [case(np.resize(m, n), np.resize((1, -1, 1), len(m))) for n in lengths],
    )
    whole = [*(["y"] if target.is_labelled else []), *([target.variable] if integers else [])]
    # PyTorch's own losses refuse integer labels, and no framework differentiates in integers.
    if whole and target.code.framework.name == "numpy" and np.all(np.mod(target.labels, 1) == 0):
        margins = [0, -1, 2, 1, -3, 3] if integers else m
        yield special(
            "integers",
            "it is given an array of integers",
            lambda c: True,
            lambda: [{k: x.astype(int) if k in whole else x for k, x in case(margins).items()}],
        )
    if columns:
        yield special(
            "columns",
            "it is given a column of shape (n, 1)",
            lambda c: True,
            lambda: _accepted_columns(target),
        )
    yield extreme("left-tail", lambda: target.sweep(margin_inputs.tail(-1)))
    yield extreme("right-tail", lambda: target.sweep(margin_inputs.tail(1)))
    yield extreme("near-kinks", lambda: target.sweep(margin_inputs.near_landmarks(joins)))
    yield extreme("mixed-sizes", lambda: list(map(case, margin_inputs.mixed_magnitudes())))
    yield Check(f"{part}-search", target, margin_inputs.margin_lists(joins).map(case), extreme=True)


def _accepted_columns(target: MarginTarget) -> list[Case]:
    """A plain case with a column for its scores, unless the code refuses that shape."""
    case = target.plain_cases()[0]
    case[target.variable] = case[target.variable][:, None]
    fault = target.judge(case)
    return [] if fault and fault.kind == "exception" else [case]


def _read_labels(labels: Sequence[float]) -> tuple[float, float]:
    pair = tuple(labels) if np.iterable(labels) else ()
    if len(pair) != 2 or not all(isinstance(x, Real) for x in pair) or not pair[0] < pair[1]:
        raise SurrogateError(
            f"labels is {labels!r}, but it must be two numbers, the smaller first, such as (0, 1)."
        )
    return pair[0], pair[1]


def _read_takes(takes: str) -> tuple[str, ...]:
    parameters = _PARAMETERS.get(",".join(re.findall(r"\w+", str(takes))))
    if parameters is None:
        choices = ", ".join(f'"{choice}"' for choice in _PARAMETERS)
        raise SurrogateError(f"takes is {takes!r}, but it must be one of {choices}.")
    return parameters
