"""Each property's name, and the rule that decides it."""

from collections.abc import Callable

from surrogate.kernel import calibration, further, properties
from surrogate.kernel.analysis import Analysis, Decision

Rule = Callable[[Analysis], Decision]


def _by_name(*rules: Rule) -> dict[str, Rule]:
    return {rule.__name__: rule for rule in rules}


MAIN = _by_name(
    properties.continuous,
    properties.differentiable,
    properties.convex,
    properties.strictly_convex,
    properties.nonincreasing,
    properties.nonnegative,
    properties.upper_bounds_zero_one,
    properties.reaches_zero,
    properties.penalizes_correct_far_points,
    properties.bounded,
    properties.lipschitz,
    properties.smooth,
    calibration.calibrated,
)
FURTHER = _by_name(
    further.strongly_convex,
    further.twice_differentiable,
    further.locally_lipschitz,
    properties.bounded_below,
    further.attains_minimum,
    further.clippable,
    further.symmetric,
    further.recovers_probabilities,
)
RULES = MAIN | FURTHER
STATUS = {True: "proved", False: "refuted", None: "inapplicable"}
