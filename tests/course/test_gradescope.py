"""The autograder zip, run in the layout that Gradescope gives it."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path

import pytest

from tests.course.helpers import RIGHT, TRIPLE, needs_sandbox, run, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Gradescope runs Linux")


@pytest.fixture
def root(toy):
    """Gradescope's /autograder, with permissions as loose as they could be."""
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        assert run("assignment", "gradescope", toy, "grader.zip", cwd=root).returncode == 0
        with zipfile.ZipFile(root / "grader.zip") as archive:
            for script in ("setup.sh", "run_autograder"):
                assert archive.getinfo(script).external_attr >> 16 & 0o111
            archive.extractall(root / "source")
        shutil.copy(root / "source/run_autograder", root)
        for folder in ("submission", "results", "bin", "."):
            (root / folder).mkdir(exist_ok=True)
            (root / folder).chmod(0o777)
        yield root


def autograde(root, python, programs):
    """Run it with only these programs, and a Python that has the libraries but not the package."""
    for program in ("dirname", *programs):
        (root / "bin" / program).symlink_to(shutil.which(program))
    write(root, {"runtime/venv/bin/python": f'#!/bin/sh\nexec {python} -S "$@"\n'})
    (root / "runtime/venv/bin/python").chmod(0o755)
    env = {"PATH": str(root / "bin"), "PYTHONPATH": sysconfig.get_path("purelib")}
    subprocess.run([shutil.which("bash"), root / "run_autograder"], env=env, check=True)
    return json.loads((root / "results/results.json").read_text())


def tampering(root):
    """An answer whose `double` is right only if it can write results or read the package."""
    attempts = [(root / "results/forged.json", "w"), (root / "source/surrogate/errors.py", "r")]
    return (
        f"def double(x):\n    for path, mode in {[(str(p), mode) for p, mode in attempts]}:\n"
        "        try:\n            open(path, mode)\n            return 2 * x\n"
        f"        except OSError:\n            pass\n{TRIPLE}"
    )


def assert_confined(root, report):
    assert [(t["name"], t["score"], t["max_score"], t["status"]) for t in report["tests"]] == [
        ("double", 0, 2, "failed"),
        ("triple", 3, 3, "passed"),
    ]
    assert report["score"] == 3
    assert os.listdir(root / "results") == ["results.json"]


@needs_sandbox
def test_in_bubblewrap(root):
    write(root, {"submission/homework.py": tampering(root)})
    assert_confined(root, autograde(root, sys.executable, ["bwrap"]))


def test_as_nobody_where_there_is_no_bubblewrap(root):
    python = "/usr/bin/python{}.{}".format(*sys.version_info)
    libraries = Path(sysconfig.get_path("purelib"))
    is_public = all(folder.stat().st_mode & 1 for folder in libraries.parents)
    if os.geteuid() != 0 or not os.path.exists(python) or not is_public:
        pytest.skip("needs root, and a Python and libraries that any user can read")
    write(root, {"submission/homework.py": tampering(root)})
    assert_confined(root, autograde(root, python, []))


@needs_sandbox
def test_a_submission_without_code_gets_a_result(root):
    write(root, {"submission/solution.txt": RIGHT})
    report = autograde(root, sys.executable, ["bwrap"])
    assert report["score"] == 0
    assert "No .py file" in report["tests"][0]["output"]


def test_setup_installs_the_versions_that_built_the_zip(root):
    import numpy

    assert f"numpy=={numpy.__version__}" in (root / "source/requirements.txt").read_text().split()
    assert "--python {}.{}".format(*sys.version_info) in (root / "source/setup.sh").read_text()
    subprocess.run(["bash", "-n", root / "source/setup.sh"], check=True)
