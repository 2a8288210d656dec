"""`surrogate audit`."""

import json
import os
import subprocess
import sys

import pytest
from typer.testing import CliRunner

import surrogate as sg
from surrogate.cli.audit import app
from tests.auditing.submissions import FOLDER


@pytest.fixture(autouse=True)
def _in_the_folder_of_submissions(monkeypatch):
    monkeypatch.chdir(FOLDER)
    monkeypatch.setattr(sys, "path", list(sys.path))


def run(*args):
    return CliRunner().invoke(app, list(args), catch_exceptions=False)


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("right_05.py:hinge --loss hinge --gradient right_05.py:hinge_subgradient", 0),
        ("right_12.py::logistic --loss log(1+exp(-m))", 0),
        ("right_01.py:hinge --loss max(0,a-m) --set a=1", 0),
        ("right_01.py:hinge --loss max(0,a-m) --set a=2", 1),
        ("right_01.py:hinge --loss hinge --gradient wrong_19.py:hinge_subgradient", 1),
        ("right_04.py:hinge_subgradient --loss hinge --as gradient", 0),
        ("right_02.py:objective --loss hinge", 0),
        ("right_02.py:objective --loss hinge --penalty l1", 1),
        ("wrong_36.py:objective_subgradient --loss hinge --as objective-gradient", 1),
        ("right_01.py:soft_threshold --loss l1", 0),
        ("wrong_46.py:soft_threshold --loss l1", 1),
        ("numpy:abs --loss abs(m) --dtype float32", 0),
    ],
)
def test_json_and_exit_status_agree(line, status):
    result = run(*line.split(), "--json")
    data = json.loads(result.output)
    assert (result.exit_code, data["ok"], bool(data["findings"])) == (status, not status, status)


def test_a_file_may_import_its_neighbours_and_have_a_library_name(tmp_path):
    (tmp_path / "audited_neighbour.py").write_text("ONE = 1")
    source = (
        "import json, numpy, audited_neighbour as n\njson.dumps(0)\n"
        "def loss(scores, labels): return numpy.maximum(0, n.ONE - (2 * labels - 1) * scores).sum()"
    )
    (tmp_path / "json.py").write_text(source, encoding="utf-8-sig")
    result = run(f"{tmp_path / 'json.py'}:loss", "--loss", "hinge", "--labels", "0,1")
    assert result.exit_code == 0
    assert "summed, labels 0/1" in result.output


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("absent.py:hinge --loss hinge", "no file absent.py"),
        ("right_01.py:hinj --loss hinge", "no function hinj; it defines hinge, logistic"),
        ("right_01.py:hinge --loss hinge --gradient right_01.py:slope", "no function slope"),
        ("right_01.py --loss hinge", "FILE.py:FUNCTION"),
        ("right_01.py:np --loss hinge", "of type module"),
        ("absent.module:f --loss hinge", "Cannot import absent.module"),
        ("right_01.py:hinge --loss hinge --penalty l1", "--penalty does not go with"),
        ("right_01.py:hinge --loss hinge --labels yes,no", "not two numbers"),
    ],
)
def test_bad_input_is_named(line, words):
    with pytest.raises(sg.SurrogateError, match=words):
        run(*line.split())


@pytest.mark.parametrize("source", ["def f(:", "raise SystemExit(0)", "input()"])
def test_a_file_that_cannot_be_imported_is_bad_input(tmp_path, source):
    (tmp_path / "broken.py").write_text(source)
    with pytest.raises(sg.SurrogateError, match=r"Cannot import .*broken.py"):
        run(f"{tmp_path / 'broken.py'}:f", "--loss", "hinge")


def test_a_fresh_process_prints_the_same_and_leaves_no_files(tmp_path):
    args = [f"{FOLDER / 'wrong_11.py'}:logistic", "--loss", "logistic"]
    command = [sys.executable, "-m", "surrogate", "audit", *args]
    environment = {**os.environ, "PYTHONHASHSEED": "7"}
    result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env=environment)
    assert (result.returncode, result.stdout, result.stderr) == (1, run(*args).output, "")
    assert list(tmp_path.iterdir()) == []
