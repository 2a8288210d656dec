"""The table and the JSON say what was established, and nothing more."""

import re

import pytest

BOOK = '''
import surrogate as sg

@claim("above")
def test_proof():
    """The hinge is above 0/1."""
    proved(sg.check("hinge")["upper_bounds_zero_one"])

@claim("above")
@pytest.mark.parametrize("scale", [1, 2])
@given(st.integers())
def test_property(scale, m):
    interesting("negative", m < 0)
    assert scale * max(0, 1 - m) >= (m <= 0)

@claim("above", refutes="It is tightest.")
def test_counterexample():
    discovered("m = 1/2")

@claim("noise")
def test_experiment():
    assert effect("shift", [1, 2, 3, 4]).low > 0
'''


def table(result):
    return re.search(r"= claims =+\n(.*?claims? passed)", result.stdout, re.DOTALL)[1].splitlines()


def test_the_table_and_the_json(project):
    project.write(BOOK)
    result, claims = project.claims()
    assert result.returncode == 0
    assert table(result) == [
        "above  passed  true form proved; held on 100 examples; loose form refuted",
        "               found: m = 1/2",
        "noise  passed  shift: +2.5 ± 2.1",
        "2 of 2 claims passed",
    ]
    assert [entry["passed"] for entry in claims.values()] == [True, True]
    checks = claims["above"]["checks"]
    assert [check["kind"] for check in checks] == ["proof", "property", "property", "example"]
    assert checks[0]["statement"] == "The hinge is above 0/1."
    (effect,) = claims["noise"]["checks"][0]["effects"]
    assert effect["half_width"] == pytest.approx(3.182446 * (5 / 3) ** 0.5 / 2)  # t from a table


def test_effects_keep_the_order_of_their_parameters(project):
    project.write("""
        @claim("c")
        @pytest.mark.parametrize("n", [9, 10])
        def test_constant(n): effect("count", [n] * 3)
    """)
    assert project.claims()[1]["c"]["established"] == [
        "count: 9 in all 3 replicates",
        "count: 10 in all 3 replicates",
    ]


def test_xdist_gives_the_same_claims(project):
    pytest.importorskip("xdist")
    project.write(BOOK)
    (alone, expected), (shared, claims) = project.claims(), project.claims("-p", "xdist", "-n2")
    assert table(shared) == table(alone)
    for check in (check for run in (claims, expected) for check in run["above"]["checks"]):
        del check["cases"]  # The examples depend on which modules a process has loaded.
    assert claims == expected


def test_a_crashed_worker_fails_its_claim(project):
    pytest.importorskip("xdist")
    project.write("""
        import os
        @claim("c")
        def test_fine(): pass
        @claim("c")
        def test_crash(): os._exit(1)
    """)
    assert project.claims("-p", "xdist", "-n1")[1]["c"]["status"] == "failed"


def test_only_what_held_is_reported(project):
    project.write("""
        import surrogate as sg

        @pytest.fixture
        def bad_ending():
            yield
            raise OSError

        @claim("half")
        def test_true(): pass
        @claim("half")
        @given(st.integers())
        def test_false(x): assert x < 5
        @claim("teardown")
        def test_teardown(bad_ending): pass
        @claim("skipped")
        @pytest.mark.skip(reason="no time")
        def test_skipped(): pass
        @claim("xfail")
        @pytest.mark.xfail
        def test_xfail(): assert False
        @claim("refuted")
        def test_refuted(): proved(sg.check("ramp")["convex"])
        @claim("empty")
        def test_empty(): proved(sg.Derivation("Nothing"))
        @claim("say-so")
        def test_say_so(): proved(True)
        @claim("vacuous")
        @given(st.integers())
        def test_vacuous(x): interesting("x is 1234567", x == 1234567)
        @claim("uncounted")
        def test_uncounted(): interesting("never", False)
        @claim("sampled")
        @given(st.integers())
        def test_sampled(x): proved(sg.check("hinge")["convex"])
    """)
    result, claims = project.claims()
    assert [name for name, entry in claims.items() if entry["passed"]] == ["sampled"]
    assert claims["sampled"]["established"] == ["held on 50 examples"]
    assert claims["half"]["established"] == ["1 worked case"]
    assert claims["skipped"]["status"] == claims["xfail"]["status"] == "skipped"
    assert "failed: test_false" in result.stdout
    assert "skipped: no time" in result.stdout
    assert re.search(r'"x is 1234567" occurred in \d of 50 examples', result.stdout)


def test_a_narrow_ascii_console(project):
    project.write("""
        @claim("a-claim-with-a-long-name")
        def test_experiment(): effect("shift", [1, 2, 3, 4])
    """)
    result = project.run(COLUMNS="40", PYTHONIOENCODING="ascii")
    assert table(result)[:2] == ["a-claim-with-a-long-name  passed", "  shift: +2.5 +/- 2.1"]


@pytest.mark.parametrize("path", ["missing/claims.json", ".", "test_mine.py"])
def test_a_bad_json_path_is_refused_before_the_run(project, path):
    project.write("def test_nothing(): pass")
    result = project.run("--claims-json", path)
    assert result.returncode == pytest.ExitCode.USAGE_ERROR
    assert "must name the JSON file" in result.stdout
    assert "def test_nothing" in (project.folder / "test_mine.py").read_text()
