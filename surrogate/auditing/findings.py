"""What an audit returns: its findings, as objects, text and JSON."""

import math
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

#: Each kind of finding, and a few words for it in a summary. The keys are stable.
KINDS: Mapping[str, str] = {
    "exception": "raises an exception",
    "changed-argument": "changes an argument",
    "wrong-type": "returns something other than numbers",
    "wrong-shape": "returns the wrong shape",
    "wrong-value": "returns a wrong value",
    "wrong-gradient": "returns a wrong gradient",
    "not-optimal": "stops short of the optimum",
    "not-elementwise": "lets one margin affect the answer for another",
    "stateful": "depends on earlier calls",
    "overflow": "overflows",
    "nan": "returns NaN",
    "lost-precision": "loses relative precision",
    "saturation": "saturates at an epsilon or a clip",
    "early-asymptote": "switches to the asymptote too early",
    "single-precision": "rounds to single precision",
    "integer-truncation": "truncates to integers",
    "kink": "is wrong at a kink",
    "seam": "has a wrong gradient at the seam of a formula",
    "wrong-sign": "has the wrong sign",
    "wrong-factor": "is off by a constant factor",
    "branch-factor": "misses a factor in one branch",
    "offset": "is off by a constant",
    "other-loss": "computes another loss",
    "log-base": "uses another base of logarithm",
    "label-convention": "expects other labels",
    "probabilities": "expects probabilities",
    "swapped-arguments": "takes its arguments in another order",
    "reduction": "confuses mean and sum",
    "missing-half": "misses a factor of 1/2",
    "c-for-lambda": "takes C for lambda",
    "penalised-intercept": "penalises the intercept",
    "missing-intercept": "leaves out the intercept",
    "wrong-penalty": "has the wrong penalty, or none",
    "wrong-threshold": "thresholds in another way",
    "broadcast": "broadcasts (n, 1) against (n,)",
    "special-case": "fails only in a special case",
}


@dataclass(frozen=True, eq=False)
class Finding:
    """One fault, with the smallest input found that shows it."""

    kind: str  #: A key of `KINDS`.
    summary: str  #: One plain sentence.
    diagnosis: str | None  #: The likely cause and its remedy, where one fits.
    arguments: Mapping[str, Any]  #: The arguments of the failing call, by name and in order.
    expected: Any  #: Numbers, or words where more than one answer is right.
    actual: Any  #: Numbers, or words for an exception or a value that is not numbers.
    reproduce: str  #: A line of Python that makes the failing call.
    extreme: bool  #: The code is right on ordinary input, and wrong at far or tiny magnitudes.
    check: str  #: The name of the check that found it.
    option: str | None = None  #: How to audit instead, if the code is meant to be as it is.

    @property
    def input(self) -> Any:
        """The array of margins or, for a function of several arguments, all of them by name."""
        values = list(self.arguments.values())
        return values[0] if len(values) == 1 else dict(self.arguments)

    @property
    def message(self) -> str:
        """The summary, then the input, expected and actual values, diagnosis and reproduction."""
        rows = {
            "input": ", ".join(f"{name} = {show(x)}" for name, x in self.arguments.items()),
            "expected": show(self.expected),
            "actual": show(self.actual),
            "diagnosis": (self.diagnosis or "").replace(". ", f".\n{'':13}"),  # A sentence a line.
            "if meant": self.option,
            "reproduce": self.reproduce,
        }
        lines = [f"  {label + ':':<11}{text}" for label, text in rows.items() if text]
        return "\n".join([self.summary, *lines])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Finding) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash(self.message)

    def __str__(self) -> str:
        return self.message

    def __repr__(self) -> str:
        return f"<Finding {self.kind}: {self.summary}>"

    def to_dict(self) -> dict[str, Any]:
        """The finding as strict JSON: infinities and NaN are the strings "inf", "-inf", "nan"."""
        names = (
            "kind check extreme message summary diagnosis option input expected actual reproduce"
        )
        return {name: _plain(getattr(self, name)) for name in names.split()}


@dataclass(frozen=True, repr=False)
class Audit:
    """The findings of an audit, those on ordinary input first.

    No findings means that the search found no fault. It is not a proof that there is none.
    """

    subject: str  #: What was audited against what, with the conventions that were assumed.
    findings: list[Finding]
    checks: list[str]  #: The names of the checks that ran.
    calls: int  #: How many inputs were tried.

    @property
    def ok(self) -> bool:
        """Whether nothing was found."""
        return not self.findings

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        found = f"{_count(len(self.findings), 'finding')} in {_count(self.calls, 'input')}."
        entries = [
            f"{number}. " + textwrap.indent(finding.message, " ").lstrip()
            for number, finding in enumerate(self.findings, 1)
        ]
        return "\n\n".join([f"{self.subject}\n{found}", *entries])

    __repr__ = __str__

    def to_dict(self) -> dict[str, Any]:
        """What `surrogate audit --json` prints."""
        return {
            "ok": self.ok,
            "subject": self.subject,
            "checks": self.checks,
            "calls": self.calls,
            "findings": [finding.to_dict() for finding in self.findings],
        }


def show(value: Any) -> str:
    """Numbers as a person reads them, with the middle of a long array left out."""
    if isinstance(value, str):
        return value
    if isinstance(value, tuple):
        return f"({', '.join(map(show, value))})"
    if np.ndim(value) == 0:
        return str(np.asarray(value)[()])
    if len(value) > 8:
        ends = [*map(show, value[:3]), "...", *map(show, value[-2:])]
        return f"[{', '.join(ends)}] (length {len(value)})"
    return f"[{', '.join(map(show, value))}]"


def _count(number: int, noun: str) -> str:
    return f"{number or 'No'} {noun}{'' if number == 1 else 's'}"


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, Mapping):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
