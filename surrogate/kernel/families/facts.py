"""Statements about the signs of polynomials, in SMT-LIB, and z3's word on whether they can hold."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from surrogate.kernel.budget import UndecidedError, tick
from surrogate.kernel.families.ratios import SIZE, Ratio

Fact = str
ATTEMPTS = ((60, True), (150, False), (400, True), (1000, False))
"""Milliseconds for a query, and whether z3 may reorder the variables. `tick` runs in between."""
_DECLARATIONS = "".join(f"(declare-const v{index} Real)" for index in range(1, SIZE))
_RELATIONS = {
    frozenset({-1}): "<",
    frozenset({0}): "=",
    frozenset({1}): ">",
    frozenset({-1, 0}): "<=",
    frozenset({0, 1}): ">=",
    frozenset({-1, 1}): "distinct",
}


@lru_cache(maxsize=1 << 12)
def _written(ratio: Ratio) -> str:
    """A polynomial with the sign of the ratio. z3 never divides, as it lets x/0 be anything."""
    terms = []
    for powers, c in (ratio.top * ratio.bottom).terms():
        size = f"(/ {abs(c.p)} {c.q})"
        factors = "".join(f" v{index}" * int(n) for index, n in enumerate(powers) if n)
        terms.append(f"(* 1 {size if c > 0 else f'(- {size})'}{factors})")
    return f"(+ 0 0 {' '.join(terms)})"


def has_sign(ratio: Ratio, *signs: int) -> Fact:
    """That a ratio has one of these one or two signs."""
    return f"({_RELATIONS[frozenset(signs)]} {_written(ratio)} 0)"


def all_of(facts: Iterable[Fact]) -> Fact:
    return f"(and true {' '.join(sorted(facts))})"


def any_of(facts: Iterable[Fact]) -> Fact:
    return f"(or false {' '.join(sorted(facts))})"


def denial(fact: Fact) -> Fact:
    return f"(not {fact})"


def implies(conditions: Iterable[Fact], fact: Fact) -> Fact:
    return f"(=> {all_of(conditions)} {fact})"


@lru_cache(maxsize=1)
def _procedure() -> Any:
    import z3

    return z3.Tactic("qfnra-nlsat", z3.Context())


def solve(fact: Fact) -> Any:
    """A z3 model of the fact over the reals, or None if it has none."""
    for milliseconds, reorder in ATTEMPTS:
        tick()
        solver = _procedure().solver()
        solver.set(timeout=milliseconds, ctrl_c=False, reorder=reorder)
        solver.from_string(f"{_DECLARATIONS}(assert {fact})")
        if (answer := str(solver.check())) != "unknown":
            return solver.model() if answer == "sat" else None
    raise UndecidedError("z3 could not settle a condition on the parameters in time")


@lru_cache(maxsize=1 << 14)
def possible(facts: frozenset[Fact]) -> bool:
    return solve(all_of(facts)) is not None


@lru_cache(maxsize=1 << 10)
def _parsed(fact: Fact) -> Any:
    import z3

    return z3.parse_smt2_string(f"{_DECLARATIONS}(assert {fact})", ctx=_procedure().ctx)[0]


def truth_in(model: Any, fact: Fact) -> bool:
    return bool(model.eval(_parsed(fact), model_completion=True))
