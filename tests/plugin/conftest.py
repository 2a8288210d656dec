"""A user's own project, in which pytest runs as a separate process."""

import json
import os
import subprocess
import sys
import textwrap

import pytest

HEADER = """
import pytest
from hypothesis import given, settings, strategies as st
from surrogate.plugin import *
claim = pytest.mark.claim
"""


class Project:
    def __init__(self, folder):
        self.folder = folder
        (folder / "pytest.ini").write_text("[pytest]\naddopts = --strict-markers\n")

    def write(self, source, name="test_mine.py", header=HEADER):
        (self.folder / name).write_text(header + textwrap.dedent(source), encoding="utf-8")

    def run(self, *arguments, **environment):
        """Only the plugins that matter are loaded, which is much faster."""
        plugins = ["-p", "surrogate", "-p", "hypothesispytest", "-p", "no:cacheprovider"]
        defaults = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "COLUMNS": "120", "PYTHONUTF8": "1"}
        return subprocess.run(
            [sys.executable, "-m", "pytest", *plugins, *arguments],
            cwd=self.folder,
            env=os.environ | defaults | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )

    def claims(self, *arguments):
        """The output and the JSON of a run."""
        result = self.run("--claims-json", "claims.json", *arguments)
        return result, json.loads((self.folder / "claims.json").read_text())


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
