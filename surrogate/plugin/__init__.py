"""The pytest plugin: ties tests to claims, and closes the run with what each established.

pytest loads this module in every project where the package is installed. So it imports only
pytest and the standard library, and it touches only the tests that carry one of its markers.
"""

from __future__ import annotations

from collections.abc import Generator
from pathlib import Path

import pytest

from surrogate.errors import SurrogateError
from surrogate.plugin import checks
from surrogate.plugin.evidence import (
    Effect,
    discovered,
    effect,
    interesting,
    proved,
    random_generator,
)
from surrogate.plugin.losses import as_understood, every_loss, loss_parameters
from surrogate.plugin.summary import Summary

__all__ = [
    "Effect",
    "discovered",
    "effect",
    "every_loss",
    "interesting",
    "proved",
    "random_generator",
]


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("surrogate", "claims about margin losses")
    group.addoption(
        "--claims-json",
        metavar="FILE",
        help="write each claim, with its checks and what they established, to FILE",
    )
    group.addoption(
        "--claims-profile",
        choices=list(checks.PROFILES),
        default="quick",
        help="examples for each property of a claim: "
        + ", ".join(f"{name} {examples}" for name, examples in checks.PROFILES.items())
        + " (default: quick)",
    )
    group.addoption(
        "--claims-loss",
        metavar="FORMULA",
        action="append",
        help="also run the general theorems on this loss; may be repeated, and shortened to --loss",
    )


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(
    parser: pytest.Parser, args: list[str]
) -> Generator[None, None, None]:
    """Offer --loss last of all, since a machine-learning project may have one of its own.

    It is joined to its value, so that a formula with a leading minus is not taken for an option.
    """
    yield
    _, unknown = parser.parse_known_and_unknown_args(args)
    if any(argument.partition("=")[0] == "--loss" for argument in unknown):
        parser.getgroup("surrogate").addoption(
            "--loss", dest="claims_loss", metavar="FORMULA", action="append", help="--claims-loss"
        )
        for i in reversed(range(len(args) - 1)):
            if args[i] == "--loss" and not args[i + 1].startswith("--"):
                args[i : i + 2] = [f"--loss={args[i + 1]}"]


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "claim(id, refutes=None): the test checks the claim with this id. `refutes` gives the "
        "loose statement to which the test is a counterexample.",
    )
    config.addinivalue_line(
        "markers", "claim_losses(*hypotheses): set by surrogate.plugin.every_loss."
    )
    config.addinivalue_line("markers", "own_loss: a general theorem on a loss given by --loss.")
    own_losses = as_understood(config.getoption("claims_loss") or [])
    config.pluginmanager.register(checks, "surrogate-checks")
    # pytest-xdist's workers leave the summary to the controller.
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Summary(_json_path(config), own_losses), "surrogate-summary")


def _json_path(config: pytest.Config) -> Path | None:
    """Where the JSON goes. A hopeless path is refused now, not after a long run."""
    name = config.getoption("claims_json")
    if name is None:
        return None
    path = config.invocation_params.dir / Path(name).expanduser()
    if path.is_dir() or not path.parent.is_dir() or path.suffix == ".py":
        raise pytest.UsageError(
            f"--claims-json is {name!r}, but it must name the JSON file to write, in a folder "
            "that exists. Try --claims-json claims.json."
        )
    return path


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if marks := list(metafunc.definition.iter_markers("claim_losses")):
        hypotheses = [hypothesis for mark in marks for hypothesis in mark.args]
        try:
            losses = loss_parameters(hypotheses, metafunc.config.getoption("claims_loss") or [])
        except SurrogateError as error:
            pytest.fail(f"every_loss on {metafunc.definition.name}: {error}", pytrace=False)
        metafunc.parametrize("loss", losses)
