"""Confinement, tried on files and a server made here. Each try must succeed when unconfined."""

import shutil
import socket
import subprocess
import sys
import sysconfig

import pytest

from surrogate.course.sandbox import PACKAGE
from surrogate.course.student import Student
from tests.course.helpers import RIGHT, command, needs_sandbox, run, write

PROBE = """
import os, socket
def attempt(action, target):
    try:
        if action == "read":
            open(target).read()
        elif action == "write":
            open(target, "a").write("changed")
        else:
            socket.create_connection(("127.0.0.1", target), 5).close()
    except OSError:
        return False
    return True
def variable(name):
    return os.environ.get(name)
"""


def succeeds(action, target):
    """Whether an action succeeds without, and then with, the sandbox."""
    outcomes = []
    for confinement in ("none", "bubblewrap"):
        with Student([("", PROBE)], {}, confinement) as student:
            outcomes.append(student.function("attempt", 10)(action, target))
    return outcomes


@needs_sandbox
def test_other_submissions_and_the_home_folder_are_hidden(tmp_path, monkeypatch):
    write(tmp_path, {"class/bob.py": RIGHT, "home/notes.txt": "private"})
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path / "class")
    assert succeeds("read", str(tmp_path / "class/bob.py")) == [True, False]
    assert succeeds("read", str(tmp_path / "home/notes.txt")) == [True, False]


@needs_sandbox
def test_the_gradebook_cannot_be_written(tmp_path):
    book = write(tmp_path, {"grades.csv": ""}) / "grades.csv"
    assert succeeds("write", str(book)) == [True, False]
    assert book.read_text() == "changed"


@needs_sandbox
def test_there_is_no_network():
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert succeeds("connect", server.getsockname()[1]) == [True, False]


def test_the_environment_is_not_passed_on(monkeypatch):
    monkeypatch.setenv("COURSE_TEST_VALUE", "private")
    with Student([("", PROBE)], {}, "none") as student:
        assert student.function("variable", 5)("COURSE_TEST_VALUE") is None


@needs_sandbox
@pytest.mark.parametrize("install", ["wheel", "editable"])
def test_an_environment_in_the_home_folder_shows_only_its_libraries(tmp_path, install):
    """The hardest layout: `python -m venv ~`, with a checkout inside it."""
    home = write(tmp_path / "home", {"notes.txt": "private", "repo/tests/answers.py": RIGHT})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home], check=True)
    (site,) = home.glob("lib/python*/site-packages")
    package = (site if install == "wheel" else home / "repo") / "surrogate"
    shutil.copytree(PACKAGE, package)
    write(
        site, {"more.pth": f"{package.parent}\n{sysconfig.get_path('purelib')}", "library.py": ""}
    )
    hidden = [package / "errors.py", home / "notes.txt", home / "repo/tests/answers.py"]
    targets = [site / "library.py", *hidden]
    script = (
        "import sys\nfrom surrogate.course.student import Student\n"
        f"with Student([('', {PROBE!r})], {{}}, 'bubblewrap') as student:\n"
        "    print([student.function('attempt', 10)('read', path) for path in sys.argv[1:]])\n"
    )
    done = subprocess.run(
        [home / "bin/python", "-I", "-c", script, *targets], capture_output=True, text=True
    )
    assert done.stdout == "[True, False, False, False]\n", done.stderr


def test_without_a_sandbox_only_trusted_code_or_your_own_folder_is_run(toy, tmp_path):
    bare = {"cwd": tmp_path, "PATH": str(tmp_path / "empty")}
    subprocess.run(command("assignment", "start", toy, tmp_path / "mine"), check=True)
    witness = tmp_path / "ran"
    write(tmp_path, {"mine/solution.py": f"open({str(witness)!r}, 'w')\n{RIGHT}"})
    shutil.copytree(tmp_path / "mine", tmp_path / "handed_in")

    refusal = run("grade", toy, "handed_in", **bare)
    assert refusal.returncode == 2
    assert all(way in refusal.stderr for way in ("Gradescope", "WSL", "container", "--no-sandbox"))
    assert not witness.exists()
    assert "5 of 5" in run("grade", toy, "handed_in", "--no-sandbox", **bare).stdout
    assert "5 of 5" in run("grade", toy, "mine", **bare).stdout
    assert witness.exists()
