"""The guide that searches: for each goal of the kernel, the steps worth trying, best first."""

from collections.abc import Iterator
from typing import Any

from surrogate.kernel.calibration import Calibration
from surrogate.kernel.further import About
from surrogate.kernel.prover import Prover, Question, Step
from surrogate.kernel.witnesses import Counterexample
from surrogate.search import charts, extremes, probabilities, witnesses

_QUESTIONS = {
    "sign": charts.steps,
    "dip": extremes.dip_steps,
    "infimum": extremes.infimum_steps,
    "amplitude": extremes.amplitude_steps,
}


def search(prover: Prover, goal: Any) -> Iterator[Step]:
    if isinstance(goal, Question):
        return _QUESTIONS[goal.kind](goal)
    if isinstance(goal, Counterexample):
        return witnesses.steps(goal)
    if isinstance(goal, Calibration):
        return probabilities.calibration_steps(goal)
    if isinstance(goal, About):
        return probabilities.loss_steps(goal)
    from surrogate.search import families  # Only a loss with parameters pays for this import.

    return families.steps(goal)
