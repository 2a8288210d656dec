"""Every script in proofs/ runs by itself, and a false step stops one."""

import inspect
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PROOFS = Path(__file__).parents[1] / "proofs"
SCRIPTS = sorted(PROOFS.glob("*.py"))
every_script = pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)


def run(script, *arguments, folder, **environment):
    command = [sys.executable, script, *arguments]
    return subprocess.run(
        command, cwd=folder, env=os.environ | environment, capture_output=True, encoding="utf-8"
    )


def test_the_scripts_are_found():
    assert len(SCRIPTS) >= 8


@every_script
def test_a_script_runs_alone_on_a_narrow_ascii_console(script, tmp_path):
    script = shutil.copy(script, tmp_path)
    result = run(script, folder=tmp_path, PYTHONIOENCODING="ascii", COLUMNS="60")
    assert (result.returncode, result.stderr) == (0, "")
    assert len(re.findall(r"^ ?\d+\. ", result.stdout, re.MULTILINE)) >= 4
    assert max(map(len, result.stdout.splitlines())) <= 60
    assert "?" not in result.stdout  # which stands for a character with no spelling


@every_script
def test_a_script_writes_a_handout_with_all_its_derivations(script, monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(sys, "argv", [str(script), "--latex"])
    names = runpy.run_path(str(script), run_name="__main__")
    handout = capsys.readouterr().out
    own = [f for f in names.values() if inspect.isfunction(f) and f.__module__ == "__main__"]
    assert handout.count(r"\section*") == sum(not f.__code__.co_argcount for f in own)
    assert handout.isascii()
    if shutil.which("pdflatex"):
        (tmp_path / "handout.tex").write_text(handout)
        command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "handout.tex"]
        assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0
        assert "Overfull" not in (tmp_path / "handout.log").read_text(errors="replace")


@pytest.fixture
def spoilt(tmp_path):
    """The script about the bounds on 0/1, with its second step made false."""
    source = (PROOFS / "zero_one_bounds.py").read_text(encoding="utf-8")
    script = tmp_path / "spoilt.py"
    script.write_text(source.replace('hinge, ">=", 0,', 'hinge, ">", 0,'), encoding="utf-8")
    return script


def test_a_false_step_stops_the_script(spoilt, tmp_path):
    result = run(spoilt, folder=tmp_path, PYTHONIOENCODING="utf-8")
    assert result.returncode == 1
    assert result.stderr == 'error: Step 2 is false: "max(0, 1 − m) > 0" fails at m = 1.\n'
    assert " 1. " in result.stdout
    assert " 2. " not in result.stdout


def test_a_false_step_leaves_no_handout(spoilt, tmp_path):
    result = run(spoilt, "--latex", folder=tmp_path)
    assert (result.returncode, result.stdout) == (1, "")
