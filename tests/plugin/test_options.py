"""Profiles, seeds and losses apply to claims, and every other test is left alone."""

import pytest

PROPERTIES = """
    @claim("profile")
    @given(st.integers())
    def test_profile(x): pass

    @claim("own")
    @settings(max_examples=7)
    @given(st.integers())
    def test_own_settings(x): pass

    @given(st.integers())
    def test_unrelated(x):
        assert settings().max_examples == 100
"""


@pytest.mark.parametrize(("options", "examples"), [([], 50), (["--claims-profile=thorough"], 1000)])
def test_a_profile_applies_only_to_claims(project, options, examples):
    project.write(PROPERTIES)
    result, claims = project.claims(*options)
    assert result.returncode == 0
    assert [entry["checks"][0]["examples"] for entry in claims.values()] == [examples, 7]


def test_the_seed_drives_properties_and_experiments(project):
    project.write("""
        @claim("property")
        @given(st.integers())
        def test_property(x): discovered(x)
        @claim("experiment")
        def test_experiment(): effect("noise", random_generator().normal(size=5))
    """)
    runs = [[], [], ["--hypothesis-seed=1"]]
    first, again, other = (project.claims(*options)[1] for options in runs)
    assert first == again
    assert all(first[name] != other[name] for name in first)


def test_an_unrelated_run_imports_nothing_heavy_and_shows_nothing(project):
    source = """
        import sys
        def test_light():
            assert "surrogate.plugin" in sys.modules
            assert not {"sympy", "numpy", "scipy", "flint", "z3", "hypothesis"} & set(sys.modules)
    """
    project.write(source, header="")
    result = project.run()
    assert result.returncode == 0
    assert "claims" not in result.stdout


def test_a_project_keeps_its_own_loss_option_and_fixture(project):
    conftest = """
        @pytest.fixture
        def loss(request): return request.config.getoption("--loss")
        def pytest_addoption(parser): parser.addoption("--loss")
    """
    project.write(conftest, "conftest.py")
    project.write("def test_training(loss): assert loss == 'cross entropy'")
    assert project.run("--loss", "cross entropy").returncode == 0


THEOREM = """
    @claim("tangent")
    @every_loss("convex", "not lipschitz")
    def test_theorem(loss):
        assert loss(1) >= loss(0) + loss.subgradient(0)
    @claim("other")
    def test_other(): pass
"""


@pytest.mark.parametrize("workers", [[], ["-p", "xdist", "-n2"]], ids=["alone", "xdist"])
def test_the_prover_picks_the_losses(project, workers):
    if workers:
        pytest.importorskip("xdist")
    project.write(THEOREM)
    mine = ["--loss", "(2 - m)^4", "--loss", "-m + exp(m)", "--claims-loss", "min(1, m^2)"]
    result, claims = project.claims("-k", "tangent", *mine, *workers)
    assert list(claims) == ["tangent"]
    outcomes = {c["test"].partition("[")[2][:-1]: c["outcome"] for c in claims["tangent"]["checks"]}
    assert outcomes.keys() >= {"squared", "exponential"}
    assert outcomes.keys().isdisjoint({"hinge", "zero_one", "tangent"})
    assert outcomes["(2 - m)**4"] == outcomes["exp(m) - m"] == "passed"
    assert outcomes["Min(1, m**2)"] == "skipped"
    assert 'skipped: "convex" does not hold for Min(1, m**2)' in result.stdout
    assert "Your loss (2 - m)**4: 1 passed" in result.stdout
    assert "Your loss Min(1, m**2): 1 skipped" in result.stdout


def test_only_the_users_losses_can_be_run(project):
    project.write(THEOREM)
    _, claims = project.claims("-m", "own_loss", "--loss=exp(-2m)", "--loss", "Squared")
    assert [check["loss"] for check in claims["tangent"]["checks"]] == ["squared", "exp(-2*m)"]
    assert list(claims) == ["tangent"]


@pytest.mark.parametrize(
    ("loss", "cause"), [("hinje", "hinge"), ("log(m)", "defined"), ("a*m^2", "must be a number")]
)
def test_a_bad_loss_is_refused_before_the_run(project, loss, cause):
    project.write(THEOREM)
    result = project.run("--loss", loss)
    assert result.returncode == pytest.ExitCode.USAGE_ERROR
    assert cause in result.stdout
    assert "Traceback" not in result.stdout


def test_a_misspelt_hypothesis_is_an_error(project):
    project.write(THEOREM.replace('"convex"', '"convx"'))
    result = project.run()
    assert result.returncode == pytest.ExitCode.INTERRUPTED
    assert "every_loss on test_theorem" in result.stdout
