"""Running a theorem on each loss that meets its hypotheses, as decided by the prover."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pytest

from surrogate.errors import SurrogateError

if TYPE_CHECKING:
    from surrogate.losses.loss import Loss


def every_loss(*hypotheses: str) -> pytest.MarkDecorator:
    """Run a test once for each `loss` of the catalogue, or of `--loss`, with these properties.

    Each hypothesis is the name of a property, such as "convex", or its negation, "not convex".
    """
    return pytest.mark.claim_losses(*hypotheses)


def as_understood(formulas: Sequence[str]) -> list[str]:
    """The names of the user's losses. One that is unreadable or undefined stops the run."""
    names = []
    for formula in formulas:
        from surrogate.losses.loss import as_loss  # only now, as it imports SymPy

        try:
            _ = as_loss(formula).shape
        except SurrogateError as error:
            caveat = " Here it must be a number." if "--assume" in str(error) else ""
            raise pytest.UsageError(f"--loss {formula!r}: {error}{caveat}") from None
        names.append(as_loss(formula).name)
    return list(dict.fromkeys(names))


def unmet(loss: Loss, hypotheses: Sequence[str]) -> tuple[str, bool] | None:
    """The first hypothesis that is not proved, in words, and whether it was left undecided."""
    from surrogate.theory.report import check

    for hypothesis in hypotheses:
        name = hypothesis.removeprefix("not ")
        verdict = check(loss)[name]
        if verdict.status != ("proved" if name == hypothesis else "refuted"):
            if verdict.status == "unknown":
                return f'"{hypothesis}" is undecided for {loss.name}: {verdict.reason}', True
            return f'"{hypothesis}" does not hold for {loss.name}', False
    return None


def loss_parameters(hypotheses: Sequence[str], formulas: Sequence[str]) -> list[Any]:
    """One test case for each loss to which the theorem applies.

    A catalogue loss that is known to fail a hypothesis is left out. An undecided one, or one of
    the user's own, is skipped with the reason, so that it does not go missing unnoticed.
    """
    from surrogate.losses.catalogue import CATALOGUE
    from surrogate.losses.loss import as_loss

    own = {loss.name: loss for loss in map(as_loss, formulas)}
    parameters = []
    for name, loss in ({name: as_loss(name) for name in CATALOGUE} | own).items():
        marks = [pytest.mark.own_loss] if name in own else []
        match unmet(loss, hypotheses):
            case None:
                parameters.append(pytest.param(loss, id=name, marks=marks))
            case (why, undecided) if undecided or name in own:
                skip = pytest.mark.skip(reason=why)
                parameters.append(pytest.param(loss, id=name, marks=[*marks, skip]))
    return parameters
