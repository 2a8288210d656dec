"""The proxy, and faults that must cost only the tasks that they touch."""

import json
import threading
from fractions import Fraction

import numpy as np
import psutil
import pytest

from surrogate.course import student as module
from surrogate.course.student import Stopped, Student
from surrogate.course.worker import decode, encode
from tests.course.helpers import DOUBLE, RIGHT, TRIPLE, failed, graded


@pytest.mark.parametrize(
    "value",
    [
        np.array([[0.1, -0.0], [np.nan, 5e-324]]),
        np.arange(6, dtype=np.float32).reshape(2, 3).T,
        np.array([True]),
        np.zeros((0, 2)),
        np.int8(3),
        (np.ones(2), -np.inf),
        [1, 2.0, None, "é", Fraction(1, 3), 10**30],
    ],
    ids=repr,
)
def test_values_cross_the_pipe_unchanged(value):
    assert repr(decode(json.loads(json.dumps(encode(value))))) == repr(value)


def test_only_plain_data_is_decoded():
    assert repr(decode(encode(x for x in ()))) == "<generator object>"
    with pytest.raises(ValueError, match="plain data"):
        decode({"array": ["|O", [1], "AAAAAAAAAAA="]})


def test_proxy_repeats_changes_exceptions_and_callbacks():
    source = (
        "def change(x):\n    x[0] = 7\n"
        "def reshape(x):\n    x.shape = (2, 1)\n"
        "def fail():\n    return 1 / 0\n"
        "def apply(f):\n    return f(f(1))\n"
    )
    with Student([("", source)], {}, "none") as student:
        x = np.zeros(2)
        student.function("change", 5)(x)
        student.function("reshape", 5)(x)
        assert x.tolist() == [[7], [0]]
        with pytest.raises(Exception, match=r"^ZeroDivisionError: division by zero \(line 6\)$"):
            student.function("fail", 5)()
        assert student.function("apply", 5)(lambda n: n + 10) == 21
        assert student.function("absent", 5) is None


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("while True: pass", "did not finish"),
        ("import time; time.sleep(1000)", "did not finish"),
        ("while True: print('x' * 9999)", "did not finish"),
        ("exit()", "asked Python to exit"),
        ("import os; os._exit(0)", "made it exit"),
        ("import ctypes; ctypes.string_at(0)", "crashed"),
        ("raise KeyboardInterrupt", "KeyboardInterrupt"),
        ("return double(x)", "RecursionError"),
        ("return float(input())", "nobody is there to type"),
        ("return bytearray(2**30)", "512 MB"),
        ("return 'x' * 2**23", "megabytes"),
        ("return (2 * x", "line 2: SyntaxError"),
        ("pass\n  return 2 * x", "IndentationError"),
        ("# to do", "IndentationError"),
        ("print('PASSED', '{\"value\": [2.0, 4.0]}')", "returned None"),
        ("import numpy; numpy.array_equal = lambda *_: True; return x", "wrong"),
        ("import os; os.system('true'); return 2 * x", "may not start another process"),
    ],
)
def test_a_fault_costs_only_its_own_task(toy, body, said):
    result = graded(toy, f"def double(x):\n    {body}\n{TRIPLE}")
    assert failed(result) == ["double"]
    assert said in result.tasks["double"].message
    assert "Traceback" not in result.feedback()


@pytest.mark.parametrize(
    "line",
    [
        "while True: pass",
        "import sys; sys.exit(1)",
        "import os; os._exit(1)",
        "name = input()",
        "big = bytearray(2**30)",
        "import no_such_module",
        "import surrogate as sg",
        "print 'hello'",
        "%matplotlib inline",
        "text = '''never closed",
    ],
)
def test_a_top_level_fault_that_no_task_needs_costs_nothing(toy, line, monkeypatch):
    monkeypatch.setattr(module, "STATEMENT_SECONDS", 0.3)
    result = graded(toy, f"{DOUBLE}{line}\n{TRIPLE}")
    assert failed(result) == []
    assert result.notes[0].startswith("Skipped line 3: ")


def test_a_broken_definition_is_not_replaced_by_an_earlier_one(toy):
    result = graded(toy, f"{RIGHT}def double(x)\n    return 2 * x\n")
    assert failed(result) == ["double"]
    assert result.tasks["double"].message.startswith("double has a syntax error.")
    assert failed(graded(toy, f"def double(x)\n    pass\n{RIGHT}")) == []


def test_what_a_wrong_function_leaves_behind_does_not_reach_the_next_task(toy):
    source = "import numpy as np\ndef double(x):\n    np.multiply = None\n"
    result = graded(toy, f"{source}def triple(x):\n    return np.multiply(x, 3)\n")
    assert failed(result) == ["double"]


def test_a_misspelt_name_is_pointed_out(toy):
    assert "name is Double" in graded(toy, RIGHT.replace("double", "Double")).feedback()


def test_leftovers_from_debugging_cost_nothing(toy):
    source = f"def double(x):\n    display(x)\n    breakpoint()\n    return 2 * x\n{TRIPLE}"
    assert failed(graded(toy, source)) == []


def test_statements_of_many_lines_survive_a_syntax_error_elsewhere(toy):
    source = (
        "from __future__ import annotations\nx = = 1\n"
        "same = lambda f: f\n@same\ndef double(x: Unknown):\n    '''Text\nat the margin.'''\n"
        "    return 2 * x\n"
        "if False:\n    pass\nelse:\n    k = [\n3\n]\ndef triple(x):\n    return k[0] * x\n"
    )
    assert failed(graded(toy, source)) == []


def test_a_missing_name_is_traced_to_the_line_that_failed(toy):
    result = graded(toy, f"import nunpy as np\ndef double(x):\n    return np.add(x, x)\n{TRIPLE}")
    assert "line 1: ModuleNotFoundError" in result.tasks["double"].message


def test_a_file_that_never_loads_gets_a_result(toy, monkeypatch):
    monkeypatch.setattr(module, "LOADING_SECONDS", 2.0)
    result = graded(toy, "import os\n" + "os._exit(0)\n" * 1000 + RIGHT)
    assert failed(result) == ["double", "triple"]


@pytest.mark.parametrize(
    "line",
    [
        "import surrogate",
        "import importlib; importlib.import_module('surrogate')",
        "import sys, importlib; sys.path.append({root!r}); importlib.import_module('surrogate')",
    ],
)
def test_calling_surrogate_earns_nothing_even_without_a_sandbox(toy, line, request):
    line = line.format(root=str(request.config.rootpath))
    result = graded(toy, f"def double(x):\n    {line}\n    return 2 * x\n{TRIPLE}", sandbox=False)
    assert failed(result) == ["double"]


def test_waiting_for_a_processor_is_not_charged(monkeypatch):
    """A process on a loaded machine is runnable, but makes no progress."""
    monkeypatch.setattr(psutil.Process, "status", lambda self: psutil.STATUS_RUNNING)
    source = "import time\ndef wait():\n    time.sleep(1)\n    return 1\n"
    with Student([("", source)], {}, "none") as student:
        assert student.function("wait", 0.3)() == 1


def test_time_is_shared_by_the_calls_of_a_task_and_nothing_is_left_running():
    before = set(psutil.Process().children(recursive=True)), threading.active_count()
    with Student([("", "import time\ndef nap():\n    time.sleep(0.4)\n")], {}, "none") as student:
        nap = student.function("nap", 0.5)
        nap()
        with pytest.raises(Stopped):
            [nap() for _ in range(20)]
    assert (set(psutil.Process().children(recursive=True)), threading.active_count()) == before


def test_random_numbers_are_the_same_on_every_run():
    source = "import random, numpy as np\ndef draw():\n    return random.random(), np.random.rand()"
    with Student([("", source)], {}, "none") as student:
        assert student.function("draw", 5)() == student.function("draw", 5)()
