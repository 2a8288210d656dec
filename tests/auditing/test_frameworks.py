"""PyTorch and JAX code, with its automatic gradients. Every fault here is planted here."""

import subprocess
import sys

import numpy as np
import pytest

import surrogate as sg


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def jax():
    return pytest.importorskip("jax")


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_each_of_pytorchs_slopes_at_the_kink_passes(torch, dtype):
    for hinge in (
        lambda m: torch.relu(1 - m),
        lambda m: torch.maximum(1 - m, torch.zeros_like(m)),
        lambda m: (1 - m).clamp(min=0),
    ):
        audit = sg.audit(hinge, "hinge", dtype=getattr(torch, dtype))
        assert audit.findings == []
        assert f"PyTorch, {dtype}, elementwise, value and gradient" in audit.subject


def test_pytorch_gradients_are_checked_at_a_seam_and_in_the_unused_branch(torch):
    def stable(m):
        return torch.relu(-m) + torch.log1p(torch.exp(-m.abs()))

    def branched(m):
        return torch.where(m > 0, torch.log1p(torch.exp(-m)), torch.log1p(torch.exp(m)) - m)

    [seam] = sg.audit(stable, "logistic").findings
    assert (seam.kind, seam.input, seam.expected) == ("seam", [0], [-0.5])
    assert eval(seam.reproduce, {"torch": torch, "np": np, "stable": stable}).item() == 0
    assert sg.audit(stable, "logistic", gradient=False).ok
    [nan] = sg.audit(branched, "logistic").findings
    assert (nan.kind, nan.input) == ("nan", [-710])


def test_pytorch_modules_cut_graphs_and_in_place_changes(torch):
    class Hinge(torch.nn.Module):
        def forward(self, output, target):
            return torch.relu(1 - output * (2 * target - 1)).mean()

    with torch.no_grad():
        assert sg.audit(Hinge(), "hinge", labels=(0, 1)).findings == []
    assert sg.audit(lambda m: m.le(0).to(m.dtype), "zero_one").findings == []
    [cut] = sg.audit(lambda m: torch.relu(1 - m).detach(), "hinge").findings
    assert "is 0 everywhere" in cut.summary
    [changed] = sg.audit(lambda m: m.neg_().add_(1).relu(), "hinge").findings
    assert changed.kind == "changed-argument"


def test_code_that_makes_its_own_tensors_is_differentiated_only_if_it_can_be(torch):
    for make, part in (
        (torch.from_numpy, "value)"),
        (torch.tensor, "value)"),
        (torch.as_tensor, "gradient)"),
    ):
        audit = sg.audit(lambda m, make=make: torch.relu(1 - make(m)), "hinge")
        assert audit.findings == []
        assert audit.subject.endswith(part)


def test_a_pytorch_function_that_always_fails_shows_its_own_error(torch):
    [finding] = sg.audit(lambda m: torch.relu(1 - m)[99], "hinge").findings
    assert "IndexError" in finding.actual


def test_a_pytorch_objective_is_differentiated_in_both_coefficients(torch):
    def objective(X, y, b, b0, lam, squared=lambda b: b @ b):
        return torch.relu(1 - y * (X @ b + b0)).sum() + lam / 2 * squared(b)

    def rooted(*args):
        return objective(*args, squared=lambda b: (b @ b).sqrt() ** 2)

    assert sg.audit_objective(objective).findings == []
    [finding] = sg.audit_objective(rooted).findings
    assert finding.summary.endswith("returns NaN when a coefficient is 0.")
    assert eval(finding.reproduce, {"torch": torch, "np": np, "rooted": rooted})[0].isnan().all()


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_jax_runs_in_the_precision_asked_for_and_is_left_as_it_was(jax, dtype):
    before = jax.numpy.zeros(1).dtype
    audit = sg.audit(jax.jit(lambda m: jax.nn.softplus(-m)), "logistic", dtype=dtype)
    assert audit.findings == []
    assert f"JAX, {dtype}, elementwise, value and gradient" in audit.subject
    assert jax.numpy.zeros(1).dtype == before


def test_jax_gradients_are_checked_at_a_seam(jax, capsys):
    @jax.jit
    def stable(m):
        return jax.numpy.where(m < 0, -m, 0) + jax.nn.softplus(-jax.numpy.sign(m) * m)

    [seam] = sg.audit(stable, "logistic", max_findings=1).findings
    assert (seam.kind, seam.input, seam.actual) == ("seam", [0], [0])
    exec(seam.reproduce, {"jax": jax, "np": np, "stable": stable})
    assert float(capsys.readouterr().out.strip("[]\n")) == 0


def test_a_jax_objective_passes(jax):
    @jax.jit
    def objective(X, y, b, b0, lam):
        return jax.numpy.maximum(0, 1 - y * (X @ b + b0)).sum() + lam * abs(b).sum()

    audit = sg.audit_objective(objective, penalty="l1")
    assert audit.findings == []
    assert "gradient-kinks" in audit.checks


def test_numpy_code_needs_neither_framework():
    script = (
        "import sys; sys.modules.update(torch=None, jax=None); import surrogate as sg;"
        "print(sg.audit(lambda m: max(0, 1 - m), 'hinge').findings[0].kind);"
        "sg.audit(abs, 'hinge', framework='torch')"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout == "exception\n"
    assert "pip install torch" in result.stderr


def test_pytorch_code_may_return_a_plain_number(torch):
    audit = sg.audit(lambda y, scores: torch.relu(1 - y * scores).mean().item(), "hinge")
    assert audit.findings == []
    assert "PyTorch" in audit.subject
