"""A small assignment that is quick to grade, and ways to hand in answers to it."""

import json
import os
import subprocess
import sys
import zipfile

import pytest

from surrogate.course import Submission, grade
from surrogate.course.sandbox import obstacle

TOY = '''
import numpy as np
from surrogate.course import Assignment

assignment = Assignment("Multiples", "Scale an array.")

def scales_by(factor):
    def check(f):
        for x in ([0.0], [1.0, 2.0]):
            assert np.array_equal(f(np.array(x)), factor * np.array(x)), "The result is wrong."
    return check

@assignment.task(2, scales_by(2), seconds=0.5)
def double(x):
    """Return twice x."""
    return "the model solution"

@assignment.task(3, scales_by(3), seconds=0.5)
def triple(x):
    """Return three times x."""
'''
DOUBLE = "def double(x):\n    return 2 * x\n"
TRIPLE = "def triple(x):\n    return 3 * x\n"
RIGHT = DOUBLE + TRIPLE
WRONG = DOUBLE + "def triple(x):\n    return x\n"

SANDBOXED = obstacle("bubblewrap") is None
needs_sandbox = pytest.mark.skipif(not SANDBOXED, reason="bubblewrap does not work here")


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def notebook(*sources):
    blank = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    cells = [{"cell_type": "markdown", "metadata": {}, "source": "def double(x): prose"}]
    cells += [blank | {"source": source.splitlines(keepends=True)} for source in sources]
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells})


def graded(assignment, source, sandbox=SANDBOXED):
    submission = Submission("student", "solution.py", (("", source),))
    return grade(assignment, [submission], sandbox=sandbox)[0]


def failed(result):
    return [name for name, task in result.tasks.items() if not task.passed]


def command(*arguments):
    return [sys.executable, "-m", "surrogate", *map(str, arguments)]


def run(*arguments, cwd, **environment):
    env = os.environ | {"XDG_CACHE_HOME": str(cwd / ".cache")} | environment
    return subprocess.run(command(*arguments), cwd=cwd, env=env, capture_output=True, text=True)
