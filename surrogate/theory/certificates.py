"""Writing down the steps behind a report's verdicts, for `verify` to replay."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from surrogate.errors import SurrogateError
from surrogate.formulas.printing import plain
from surrogate.kernel.budget import UndecidedError, allowance
from surrogate.kernel.certificates import FORMAT, SECONDS, Statement, claim, digest
from surrogate.kernel.prover import Goal, Prover, Step
from surrogate.kernel.rulebook import MAIN, RULES
from surrogate.losses.loss import Loss, LossLike
from surrogate.theory.report import Report, check


def certify(loss: LossLike, further: bool = False) -> dict[str, Any]:
    """A certificate for every decided verdict on a loss, as JSON data.

    >>> from surrogate import verify
    >>> verify(certify("hinge")).verdicts["convex"]
    'proved'
    """
    loss = check(loss).loss
    fields: dict[str, Any] = {"format": FORMAT, "formula": plain(loss.expr)}
    if loss.parameters:
        fields["assume"] = plain(loss.assumption)
    # The proof has to be about the text that is stored.
    report = check(Loss(fields["formula"], assume=fields.get("assume")))
    decided = [name for name in (RULES if further else MAIN) if report[name].status != "unknown"]
    verdicts, steps = _distil(fields, report, decided)
    if verdicts.keys() != set(decided):  # Drop the steps that only served a lost verdict.
        verdicts, steps = _distil(fields, report, verdicts)
    if not verdicts:
        raise SurrogateError(f"No verdict on {loss} is decided, so there is nothing to certify.")
    fields["verdicts"] = verdicts
    fields["steps"] = [{"goal": goal, "by": list(step)} for goal, step in steps.items()]
    return fields | {"sha256": digest(fields)}


def _distil(
    fields: dict[str, Any], report: Report, names: Iterable[str]
) -> tuple[dict[str, str], dict[str, Step]]:
    """Replay what the search found, which leaves out its dead ends."""

    def found(prover: Prover, goal: Goal) -> Iterator[Step]:
        if step := report.prover.steps.get(prover.key(goal)):
            yield step

    prover, verdicts = Prover(found), {}
    statement = Statement(fields["formula"], fields.get("assume"), prover)
    for name in names:
        with suppress(UndecidedError), allowance(SECONDS):
            verdicts[name] = claim(statement.decide(name))
    return verdicts, prover.steps
