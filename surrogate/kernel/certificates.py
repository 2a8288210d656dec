"""Replaying a certificate. docs/certificates.md gives the format.

Nothing in a certificate is believed. The formula is read again, each property's rule says what
has to be shown, and the stored steps only say which rule to try for each goal.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping
from os import PathLike
from typing import Any, NamedTuple

from surrogate.errors import SurrogateError
from surrogate.formulas.reader import read_condition, read_formula
from surrogate.kernel.analysis import Analysis, Decision
from surrogate.kernel.budget import UndecidedError, allowance
from surrogate.kernel.prover import Goal, Prover, Step
from surrogate.kernel.rulebook import RULES, STATUS

FORMAT = 1
SECONDS = 60.0
_KEYS = {"format", "formula", "assume", "verdicts", "steps", "sha256"}


class Verification(NamedTuple):
    """The verdicts that a certificate proves, or the fault that stopped it."""

    formula: str
    verdicts: dict[str, str]
    trusted: list[str]
    fault: str | None = None

    @property
    def ok(self) -> bool:
        return self.fault is None

    def __bool__(self) -> bool:
        return self.ok


class Statement:
    """A formula as a certificate states it, with a prover to decide its properties."""

    def __init__(self, formula: str, assumption: str | None, prover: Prover) -> None:
        self.family = None
        if assumption is None:
            self.analysis = Analysis(read_formula(formula), prover)
        else:
            from surrogate.kernel.families import Family  # Only parameters pay for this import.

            condition = read_condition(assumption)
            expr = read_formula(formula, sorted(condition.free_symbols, key=str))
            self.family = Family(expr, condition, prover)

    def decide(self, name: str) -> Decision | Any:
        return self.family.decide(name) if self.family else self.analysis.decide(RULES[name])


def claim(decision: Any) -> str:
    """A decision as a certificate records it."""
    condition = getattr(decision, "holds_when", None)
    status = STATUS[decision.holds]
    return status if condition is None else f"{status}; holds when {condition}"


def digest(certificate: Mapping[str, Any]) -> str:
    """A checksum of the other fields. It shows damage; only the replay shows truth."""
    fields = {key: value for key, value in certificate.items() if key != "sha256"}
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()


def verify(certificate: Any) -> Verification:
    """Check a certificate, given as the data that its JSON holds."""
    if isinstance(certificate, str | bytes | PathLike):
        raise SurrogateError(
            "A certificate is a JSON object, not text or a path; "
            "to verify a file, pass `json.load(open(FILE))`."
        )
    if not isinstance(certificate, dict) or not isinstance(certificate.get("formula"), str):
        raise SurrogateError(
            'This is not a certificate, which is a JSON object with a "format" and a "formula"; '
            "write one with `surrogate check LOSS --certificate FILE`."
        )
    if (found := certificate.get("format")) != FORMAT or isinstance(found, bool):
        raise SurrogateError(
            f"The certificate's format is {found!r}, but this version reads format {FORMAT}; "
            "upgrade surrogate, or write the certificate again."
        )
    formula = certificate["formula"]
    try:
        with allowance(SECONDS):
            trusted = _replay(certificate)
    except SurrogateError as error:
        return Verification(formula, {}, [], str(error))
    except (ArithmeticError, AssertionError, AttributeError, LookupError, TypeError, ValueError):
        return Verification(formula, {}, [], "a field or a step is missing or malformed")
    if certificate.get("sha256") != digest(certificate):
        return Verification(formula, {}, [], "it was changed after it was written")
    return Verification(formula, dict(certificate["verdicts"]), trusted)


def _replay(certificate: Mapping[str, Any]) -> list[str]:
    if extra := certificate.keys() - _KEYS:
        raise SurrogateError(f"it has a field that no proof covers: {min(map(repr, extra))}")
    if extra := certificate["verdicts"].keys() - RULES.keys():
        raise SurrogateError(f"it has a verdict on {min(map(repr, extra))}, which is no property")
    steps = {entry["goal"]: tuple(entry["by"]) for entry in certificate["steps"]}
    missing = []

    def stored(prover: Prover, goal: Goal) -> Iterator[Step]:
        if (key := prover.key(goal)) in steps:
            yield steps[key]
        else:
            missing.append(key)

    prover = Prover(stored)
    statement = Statement(certificate["formula"], certificate.get("assume"), prover)
    if not certificate["verdicts"]:
        raise SurrogateError("it holds no verdict")
    for name, claimed in certificate["verdicts"].items():
        missing.clear()
        try:
            found = claim(statement.decide(name))
        except UndecidedError as error:
            cause = f"there is no step for the {missing[-1][:200]}" if missing else error
            raise SurrogateError(f"its steps do not decide {name}: {cause}") from None
        if found != claimed:
            raise SurrogateError(f"it says that {name} is {claimed}, but its steps show {found}")
    if len(prover.steps) != len(certificate["steps"]):
        raise SurrogateError("it has steps that prove nothing about this formula")
    trusted = ["FLINT (factoring, polynomial roots and Arb balls)"]
    if statement.family and statement.family.uses_z3:
        trusted.append("z3 (real arithmetic in the parameters)")
    return trusted
