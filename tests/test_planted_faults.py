"""The checks have teeth: each planted fault fails the claims that it should, and spares others."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

# For each fault: the claims that it must fail, and claims that do not depend on what it breaks.
EXPECTED = {
    "hinge-shifted": (
        "slack-equals-hinge alpha-is-not-lambda hinge-shape hinge-bounds-zero-one l1-svm-is-lp",
        "squared-margin-identity logistic-is-likelihood zero-one-is-the-target",
    ),
    "natural-log-for-base-2": (
        "logistic-bounds-zero-one",
        "logistic-is-likelihood logistic-never-zero hinge-shape",
    ),
    "intercept-penalised": (
        "slack-equals-hinge alpha-is-not-lambda hard-margin-limit ridge-analogy l1-svm-is-lp",
        "hinge-shape minimum-depends-on-family",
    ),
    "l1-swapped-with-l2": (
        "ridge-analogy l1-svm-is-lp l1-lambda-max l1-soft-thresholds l1-sparsity-monotone",
        "hinge-shape minimum-depends-on-family",
    ),
    "stopped-early": (
        "slack-equals-hinge alpha-is-not-lambda ridge-analogy l1-svm-is-lp l1-soft-thresholds",
        "hinge-shape minimum-depends-on-family",
    ),
}


@pytest.mark.parametrize("fault", EXPECTED)
def test_a_fault_fails_the_claims_that_it_should(fault, tmp_path):
    broken, spared = (names.split() for names in EXPECTED[fault])
    plugins = ["surrogate", "hypothesispytest", "tests.plugin.faults", "no:cacheprovider"]
    command = [
        *(sys.executable, "-m", "pytest", "tests/theory", "--tb=no"),
        *(f"-p{plugin}" for plugin in plugins),
        *(f"--fault={fault}", "--hypothesis-profile=unshrunk"),
        f"--claims-json={tmp_path / 'claims.json'}",
        # The runs over the whole catalogue are the slow ones, and the rest must manage alone.
        *("-k", f"({' or '.join(broken + spared)}) and not claim_losses"),
    ]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    run = subprocess.run(
        command, cwd=Path(__file__).parents[1], env=environment, capture_output=True
    )
    assert run.returncode == pytest.ExitCode.TESTS_FAILED, run.stdout + run.stderr
    claims = json.loads((tmp_path / "claims.json").read_text())
    assert {name: claims[name]["passed"] for name in broken + spared} == {
        name: name in spared for name in broken + spared
    }
    if fault.startswith(("hinge", "natural")):
        return
    # A fault in the solver is caught by generated data too, and not just by the fixed examples.
    checks = (check for name in broken for check in claims[name]["checks"])
    caught = {check["kind"] for check in checks if check["outcome"] == "failed"}
    assert caught == {"property", "example"}
