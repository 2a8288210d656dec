"""`surrogate check` and `surrogate verify`, run as users run them."""

import json
import os
import signal
import subprocess
import sys
from importlib.metadata import version

import pytest

import surrogate as sg


def run(*arguments, **environment):
    done = subprocess.run(
        [sys.executable, "-m", "surrogate", *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {"PYTHONIOENCODING": "utf-8"} | environment,
    )
    assert "Traceback" not in done.stderr
    return done


def test_a_report_shows_the_formula_as_understood_and_every_verdict():
    done = run("check", "[1 − y·f(x)]_+")
    assert done.returncode == 0
    assert done.stdout.startswith("φ(m) = Max(0, 1 - m)\n")
    rows = dict(line.split()[:2] for line in done.stdout.splitlines() if len(line.split()) > 1)
    assert (rows["convex"], rows["smooth"], rows["kinks"]) == ("proved", "refuted", "1")


def test_no_line_ends_inside_a_relation():
    lines = run("check", "max(0, 1 - m) + exp(-m^2)/2", COLUMNS="100").stdout.splitlines()
    assert [line for line in lines if line.endswith(("<", ">", "="))] == []


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
@pytest.mark.parametrize("module", ["typer", "sympy", "matplotlib"])
def test_ctrl_c_during_an_import_leaves_no_traceback_and_no_file(module, tmp_path):
    command = ["-X", "importtime", "-m", "surrogate", "check", "hinge", "--html", tmp_path / "x"]
    with subprocess.Popen([sys.executable, *command], stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if f" {module}." in line)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert (process.returncode, list(tmp_path.iterdir())) == (-signal.SIGINT, [])


def test_the_version_is_shown():
    assert run("--version").stdout == f"surrogate {version('surrogate-losses')}\n"


def test_json_is_the_reports_dict_and_a_list_for_several():
    assert json.loads(run("check", "hinge", "--json").stdout) == sg.check("hinge").to_dict()
    several = json.loads(run("check", "--json", "-m", "-log(sigmoid(m))", "--all").stdout)
    assert [entry["properties"]["symmetric"]["status"] for entry in several] == [
        "proved",
        "refuted",
    ]


@pytest.mark.parametrize("losses", [["logistic"], ["hinge", "squared", "exp(-m)", "ramp"]])
def test_output_fits_a_narrow_ascii_console(losses):
    done = run("check", *losses, PYTHONIOENCODING="ascii", COLUMNS="50")
    assert done.stdout.isascii()
    assert "?" not in done.stdout
    assert "phi(m) = " in done.stdout
    assert max(map(len, done.stdout.splitlines())) <= 50


@pytest.mark.parametrize(
    ("loss", "required", "status"),
    [("hinge", "convex,calibrated", 0), ("hinge", "smooth", 1), ("abs(sin(m))", "lipschitz", 1)],
)
def test_require_passes_only_what_is_proved(loss, required, status):
    assert run("check", loss, "--require", required).returncode == status


def test_parameters_are_declared_or_set():
    def bound(*options):
        done = run("check", "a*max(0, 1-m)", "--json", *options)
        return json.loads(done.stdout)["properties"]["upper_bounds_zero_one"]

    assert bound("--assume", "a > 0")["holds_when"] == "a >= 1"
    assert bound("--set", "a=2")["status"] == "proved"
    assert run("check", "a*max(0, g - m)", "--set", "a=max(2, 1), g=1").stdout.startswith(
        "φ(m) = 2*Max(0, 1 - m)"
    )
    assert bound("--assume", "a > 0", "--set", "a=0.5")["status"] == "refuted"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["max(0, 1 - m"], "("),
        (["hinje"], "hinge"),
        (["a*max(0, 1 - m)"], "--assume"),
        (["log(m)"], "m = 0"),
        (["9**9**9"], "limit"),
        (["hinge", "--jsno"], "--help"),
        (["hinge", "--require", "convx"], "did you mean convex"),
        (["hinge", "--set", "a=1"], "leave it out"),
        (["a*m + b", "--set", "a=1", "--set", "b"], "--set b has no NAME=VALUE"),
        (["a*m", "--assume", "a > 0", "--set", "a=-1"], "breaks the assumption"),
        (["hinge", "squared", "--certificate", "proof.json"], "one loss"),
        (["hinge", "--certificate", "no/such/folder/proof.json"], "Cannot write"),
        (["hinge", "--plot", "losses.bmp"], ".png, .svg or .pdf"),
    ],
)
def test_bad_input_exits_with_2_and_says_why(arguments, words):
    done = run("check", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr


def test_a_picture_and_a_page_are_written_beside_the_json(tmp_path):
    plot, html = tmp_path / "losses.png", tmp_path / "losses.html"
    done = run("check", "hinge", "--json", "--plot", plot, "--html", html, "--all")
    assert json.loads(done.stdout)["formula"] == "Max(0, 1 - m)"
    assert plot.read_bytes().startswith(b"\x89PNG")
    assert "clippable" in html.read_text(encoding="utf-8")


def test_a_certificate_verifies_without_the_search_and_fails_once_edited(tmp_path):
    path = tmp_path / "proof.json"
    assert run("check", "logistic", "--certificate", path).returncode == 0
    done = run("verify", path, PYTHONPROFILEIMPORTTIME="1")
    assert (done.returncode, "FLINT" in done.stdout) == (0, True)
    assert "surrogate.kernel" in done.stderr
    assert "surrogate.search" not in done.stderr
    path.write_text(path.read_text().replace("log(1 + exp(-m))", "log(2 + exp(-m))"))
    assert run("verify", path).returncode == 1


@pytest.mark.parametrize(
    "content", [None, b"", b"\x80\x04pickle", b"[1, 2]", b"[" * 10**5], ids=range(5)
)
def test_a_file_that_is_no_certificate_exits_with_2(tmp_path, content):
    if content is not None:
        (tmp_path / "file").write_bytes(content)
    assert run("verify", tmp_path / "file").returncode == 2
