"""Every example in the README and the manual runs, and prints what the page shows.

The blocks of one page run in order, in an empty folder. A `python` block is a doctest, unless it
starts with `# file: NAME`, when it is saved. In a `console` block, each `$` line is run.
"""

import doctest
import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from surrogate.course.sandbox import obstacle

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
OPTIONAL = ("sklearn", "pandas", "torch", "jax", "optax", "dask", "distributed")
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def run_commands(block):
    environment = os.environ | {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "COLUMNS": "100",
        "PYTHONIOENCODING": "utf-8",
    }
    for command, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
        done = subprocess.run(
            command,
            shell=True,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        assert doctest.OutputChecker().check_output(expected, done.stdout, FLAGS), done.stdout


def run_page(text):
    namespace = {"__name__": "__main__"}
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```$", text, re.MULTILINE | re.DOTALL):
        if language == "console":
            run_commands(block)
        elif language == "python" and (saved := re.match(r"# file: (\S+)\n", block)):
            Path(saved[1]).write_text(block, encoding="utf-8")
        elif language == "python":
            test = doctest.DocTestParser().get_doctest(block, namespace, "example", None, 0)
            result = doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False)
            assert result.attempted, f"This block has no >>> line:\n{block}"
            assert not result.failed
            namespace = test.globs


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    text = page.read_text(encoding="utf-8")
    for package in OPTIONAL:
        if re.search(rf"(import|from) {package}\b", text) and not find_spec(package):
            pytest.skip(f"the page uses {package}")
    if page.name == "teaching.md" and (cause := obstacle("bubblewrap")):
        pytest.skip(f"the page grades in a sandbox, but {cause}")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    run_page(text)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([\w./-]+\.\w+)[^)]*\)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("text", ["```python\n>>> 1 + 1\n3\n```", "```console\n$ echo a\nb\n```"])
def test_a_wrong_example_is_caught(text):
    with pytest.raises(AssertionError):
        run_page(text)
