"""The autograder zip for Gradescope, and what it runs there."""

import io
import json
import re
import sys
import zipfile
from importlib import metadata
from pathlib import Path
from typing import Any

from surrogate.course.assignment import Assignment, load_assignment
from surrogate.course.folder import CHECKS
from surrogate.course.judging import judge
from surrogate.course.results import Result
from surrogate.course.sandbox import PACKAGE, Confinement, obstacle
from surrogate.course.submissions import read_one
from surrogate.errors import SurrogateError
from surrogate.files import replace_file

# Gradescope runs setup.sh in /autograder/source, and a copy of run_autograder in /autograder.
_SETUP = """\
#!/usr/bin/env bash
set -euo pipefail
umask 022
cd "$(dirname "$0")/.."
if ! python3 -m pip --version >/dev/null 2>&1; then
    apt-get update && apt-get install -y python3-pip
fi
# The image's own Python may be too old. uv finds a newer one, or downloads it.
python3 -m pip install --upgrade --target runtime/uv uv
export UV_PYTHON_INSTALL_DIR="$PWD/runtime/python"
runtime/uv/bin/uv venv --clear --python {python} runtime/venv
runtime/uv/bin/uv pip install --compile-bytecode --link-mode copy \\
    --python runtime/venv -r source/requirements.txt
runtime/venv/bin/python -m compileall -q source/surrogate
"""

_RUN = """\
#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"
[ -d source ] || cd ..
python=runtime/venv/bin/python
[ -x "$python" ] || python=python3
export PYTHONPATH="$PWD/source${PYTHONPATH:+:$PYTHONPATH}" OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
exec "$python" -P -c 'from surrogate.course.gradescope import autograde; autograde()'
"""


def autograder_zip(assignment: Assignment) -> bytes:
    """A zip with this very package, the assignment, and the versions of Python and libraries."""
    files = {
        "setup.sh": _SETUP.format(python="{}.{}".format(*sys.version_info)).encode(),
        "run_autograder": _RUN.encode(),
        "requirements.txt": _requirements().encode(),
        CHECKS: assignment.source.encode(),
    }
    for path in sorted(PACKAGE.rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts:
            files[path.relative_to(PACKAGE.parent).as_posix()] = path.read_bytes()
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in files.items():
            member = zipfile.ZipInfo(name)
            member.create_system = 3  # Unix, so that the mode counts wherever the zip is built.
            member.external_attr = (0o100755 if content.startswith(b"#!") else 0o100644) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def autograde(root: Path = Path()) -> None:
    """Grade root/submission, and write root/results/results.json."""
    (root / "results").mkdir(exist_ok=True)
    for name in ("results", "source", "submission", "submission_metadata.json"):
        if (root / name).exists():
            (root / name).chmod(0o700)
    try:
        assignment = load_assignment(root / "source" / CHECKS)
        submission = read_one(root / "submission", assignment.tasks)
        result = judge(assignment, submission, _confinement())
        report = _report(result, [*submission.notes, *result.notes])
    except SurrogateError as error:
        report = {"score": 0, "output": f"The autograder failed. Tell your instructor: {error}"}
    replace_file(root / "results" / "results.json", json.dumps(report, indent=2))


def _confinement() -> Confinement:
    """Containers seldom allow bubblewrap. Then the code runs as a user who owns nothing."""
    if obstacle("bubblewrap") is None:
        return "bubblewrap"
    if obstacle("nobody") is None:
        return "nobody"
    raise SurrogateError(
        f"there is no sandbox ({obstacle('bubblewrap')}), "
        f"and Python cannot run as the user nobody ({obstacle('nobody')})."
    )


def _report(result: Result, notes: list[str]) -> dict[str, Any]:
    tests = [
        {
            "name": name,
            "score": task.score,
            "max_score": task.max_score,
            "status": "passed" if task.passed else "failed",
            "output": task.message,
            "output_format": "text",
            "visibility": "visible",
        }
        for name, task in result.tasks.items()
    ]
    output = "\n".join(notes)
    return {"score": result.score, "output": output, "output_format": "text", "tests": tests}


def _requirements() -> str:
    """The package's dependencies at the versions installed here, so that verdicts agree."""
    try:
        needed = [line for line in metadata.requires("surrogate-losses") or [] if ";" not in line]
        names = [re.split(r"[^\w.-]", line)[0] for line in needed]
        return "".join(f"{name}=={metadata.version(name).partition('+')[0]}\n" for name in names)
    except metadata.PackageNotFoundError as error:
        raise SurrogateError(
            f"{error.name} is not installed. Install it with pip first."
        ) from error
