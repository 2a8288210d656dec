"""For each goal about a loss with parameters, the steps worth trying."""

from collections.abc import Iterator
from contextlib import suppress

from surrogate.kernel.budget import UndecidedError
from surrogate.kernel.families.goals import FamilyGoal, FormGoal, RegionGoal, SettingGoal
from surrogate.kernel.prover import Step
from surrogate.search.families import forms, regions, settings


def steps(goal: FamilyGoal) -> Iterator[Step]:
    with suppress(UndecidedError):  # If z3 gives up, there is nothing more to propose.
        if isinstance(goal, RegionGoal):
            yield from regions.steps(goal)
        elif isinstance(goal, SettingGoal):
            yield from settings.steps(goal)
        elif isinstance(goal, FormGoal):
            yield from forms.steps(goal)
