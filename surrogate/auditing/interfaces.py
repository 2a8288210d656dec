"""How a loss expects to be called: the order of its arguments, its labels and its reduction."""

import inspect
import math
import re
from dataclasses import replace
from typing import Any

import numpy as np

from surrogate.auditing import margin_inputs
from surrogate.auditing.calling import Fault, code_for, quiet, required_parameters
from surrogate.auditing.margin_target import MarginJudge
from surrogate.auditing.shrinking import size
from surrogate.errors import SurrogateError

LABELS_FIRST, SCORES_FIRST = ("y", "scores"), ("scores", "y")

# How strongly a word suggests labels. One letter is weak evidence: y and t each name the score in
# some books, and z the label.
_EVIDENCE = {
    r"y?(label|lab|lbl|target|targ|tgt|trg|true|truth|groundtruth|gt)s?": 3,
    r"class(es)?|cls|gold|actuals?|observed|obs|expected|desired": 3,
    r"[yt]s?": 1,
    r"[afhopsxz]s?": -1,
    r"y?(score|logit|pred|prediction|predicted|predict|predictor|hat|out|output|prob|proba)s?": -3,
    r"(input|inp|raw|decision|estimate|est|activation|margin|fx|wx)s?": -3,
}


def possible_orders(function: Any) -> list[tuple[str, ...]]:
    """What a function may take: one answer, or both orders where its names do not tell."""
    if inspect.isclass(function) or not callable(function):
        return [("m",)]  # It is refused when it is wrapped.
    names = required_parameters(function)
    setting = len(names) == 2 and names[0] in ("m", "margin", "margins") and _evidence(names[1]) < 1
    keywords = [f"{name}=" for name in required_parameters(function, by_keyword=True)]
    if len(names) > 2 or setting or keywords:
        raise SurrogateError(
            f"The function needs ({', '.join(names + keywords)}), but a loss takes margins, or "
            "labels and scores, by position. Fix any other arguments with a lambda, or use "
            "audit_objective or audit_trainer."
        )
    if len(names) == 1 or not (names or _wants_more(function)):
        return [("m",)]
    order = order_by_names(function)
    return [order] if order else [LABELS_FIRST, SCORES_FIRST]


def _wants_more(function: Any) -> bool:
    """Whether a function with a hidden signature misses an argument when it is given one."""
    trial = {"m": np.array([0.5, -1.5, 2.5])}
    error = code_for(function, None, trial, None, trial["m"].dtype).error_on(trial)
    return bool(re.search(r"missing .*argument", error))


def order_by_names(function: object) -> tuple[str, str] | None:
    """The order of a function's two arguments, if their names tell.

    >>> order_by_names(lambda y_hat, y: 0), order_by_names(lambda y, t: 0)
    (('scores', 'y'), None)
    """
    names = required_parameters(function)
    lead = _evidence(names[0]) - _evidence(names[1]) if len(names) == 2 else 0
    return None if abs(lead) < 2 else LABELS_FIRST if lead > 0 else SCORES_FIRST


def _evidence(name: str) -> int:
    """Positive for a name of labels, and negative for one of scores."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)
    return sum(
        weight
        for word in words
        for pattern, weight in _EVIDENCE.items()
        if re.fullmatch(pattern, word.lower())
    )


def labels_of(target: MarginJudge) -> tuple[float, float]:
    """The labels that the code uses: under them, flipping labels and scores changes nothing.

    Code that takes either kind converts 0/1 labels, so those are the ones that test it.
    """
    m = margin_inputs.plain(target.seed)[:3]

    def asymmetry(labels: tuple[float, float]) -> float:
        coded, code = replace(target, labels=labels), target.code
        try:
            outputs = [code.framework.untensor(code(coded.case(m, [sign]))) for sign in (1, -1)]
            positive, negative = (np.abs(np.asarray(x, dtype=float)).sum() for x in outputs)
        except Fault as fault:  # Labels that it converts in place are the ones to show that.
            return -1 if fault.symptom == ("changed-argument", "y") else math.inf
        except (TypeError, ValueError, OverflowError):
            return math.inf
        return float(np.nan_to_num(abs(positive - negative) / (positive + 1e-30), nan=math.inf))

    with quiet():
        return (0, 1) if asymmetry((0, 1)) < asymmetry((-1, 1)) / 2 + 1e-4 else (-1, 1)


def reduction_of(target: MarginJudge) -> str:
    """The reduction that the code uses: a sum grows when the points are repeated."""
    once = target.plain_cases()[0]
    twice = {name: np.tile(x, 2) for name, x in once.items()}
    try:
        with quiet():
            outputs = [target.code.framework.untensor(target.code(c)) for c in (once, twice)]
            if not target.order and np.size(outputs[0]) > 1:
                return "none"
            shapes = [(size(c),) if target.order else () for c in (once, twice)]
            small, large = (
                np.abs(target.code.numbers(*pair)).sum()
                for pair in zip(outputs, shapes, strict=True)
            )
    except (Fault, ValueError):
        return "none"
    return "mean" if large < 1.5 * small else "none" if target.order else "sum"
