"""Running the tests that carry a claim: their Hypothesis profile, and what each established."""

from __future__ import annotations

import inspect
import itertools
import sys
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from typing import Any

import pytest

from surrogate.plugin.evidence import Evidence, recording

PROFILES = {"quick": 50, "thorough": 1000}  # examples for each property
EVIDENCE = pytest.StashKey[Evidence]()
PLACE = pytest.StashKey[int]()  # in the order of collection, which every xdist worker shares
_places = itertools.count()


def claims_of(item: pytest.Item) -> list[pytest.Mark]:
    """The claim markers of a test. One without an id is some other project's marker."""
    marks = item.iter_markers("claim")
    return [mark for mark in marks if len(mark.args) == 1 and isinstance(mark.args[0], str)]


def _property_of(item: pytest.Item) -> Any:
    """The function of a Hypothesis test, or None for any other test."""
    if "hypothesis" not in sys.modules or not isinstance(item, pytest.Function):
        return None
    from hypothesis import is_hypothesis_test

    test = item.function
    return test if is_hypothesis_test(test) and hasattr(test, "hypothesis") else None


def _seed(config: pytest.Config) -> str | None:
    seed: str | None = config.getoption("--hypothesis-seed", default=None)
    return seed


def _apply_profile(test: Any, config: pytest.Config) -> None:
    """Give one test the profile's settings. Hypothesis's own default is left as it is."""
    from hypothesis import settings
    from hypothesis.errors import InvalidArgument

    profile = settings(
        max_examples=PROFILES[config.getoption("claims_profile")],
        derandomize=_seed(config) is None,
        database=None,
        deadline=None,
    )
    with suppress(InvalidArgument):  # It has settings already, and a test's own take precedence.
        profile(test)


@contextmanager
def _counting_examples(test: Any, evidence: Evidence) -> Iterator[None]:
    body = test.hypothesis.inner_test
    test.hypothesis.inner_test = evidence.counting(body)
    try:
        yield
    finally:
        test.hypothesis.inner_test = body


def _kind(item: pytest.Item, evidence: Evidence) -> str:
    """A test's kind follows from what it did. Whatever is sampled is never called a proof."""
    if _property_of(item):
        return "property"
    if evidence.effects:
        return "experiment"
    return "proof" if evidence.steps else "example"


def _loss_of(item: pytest.Item) -> str | None:
    """The loss on which a general theorem was run."""
    if isinstance(item, pytest.Function) and item.get_closest_marker("claim_losses"):
        return getattr(item.callspec.params["loss"], "name", None)
    return None


def pytest_itemcollected(item: pytest.Item) -> None:
    for mark in claims_of(item):
        item.stash[PLACE] = next(_places)
        item.extra_keyword_matches.add(mark.args[0])  # so that -k selects by claim
        if test := _property_of(item):
            _apply_profile(test, item.config)


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    __tracebackhide__ = True
    if not claims_of(item):
        return (yield)
    evidence = item.stash[EVIDENCE] = Evidence(seed=f"{_seed(item.config) or 0} {item.name}")
    with recording(evidence):
        if test := _property_of(item):
            with _counting_examples(test, evidence):
                yield
        else:
            yield
            if evidence.cases:
                pytest.fail("interesting() counts examples, so it needs @given.", pytrace=False)
    for case in evidence.rare_cases():
        pytest.fail(
            f'The property is vacuous: "{case.label}" occurred in {case.count} of '
            f"{evidence.examples} examples, short of the stated {case.at_least:.0%}. "
            "Use a strategy that constructs this case.",
            pytrace=False,
        )
    return None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item,
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """Attach the evidence to the report as plain data, which pytest-xdist can send home."""
    report = yield
    if marks := claims_of(item):
        evidence = item.stash.get(EVIDENCE, Evidence())
        vars(report)["surrogate_place"] = item.stash.get(PLACE, 0)
        vars(report)["surrogate_claims"] = {
            mark.args[0]: {
                "test": item.nodeid,
                "statement": inspect.getdoc(getattr(item, "function", None)) or "",
                "loss": _loss_of(item),
                "kind": _kind(item, evidence),
                "refutes": str(mark.kwargs["refutes"]) if mark.kwargs.get("refutes") else None,
                "steps": evidence.steps,
                "examples": evidence.examples,
                "cases": [asdict(case) for case in evidence.cases.values()],
                "discoveries": evidence.discoveries,
                "effects": [asdict(found) for found in evidence.effects],
            }
            for mark in marks
        }
    return report
