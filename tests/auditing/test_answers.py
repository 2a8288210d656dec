"""Every planted bug is found and named, and no right answer is flagged."""

import numpy as np
import pytest

import surrogate as sg
from surrogate.auditing import KINDS
from tests.auditing import zoo
from tests.auditing.submissions import AUDITS, KEY, functions


def entries(table):
    return [
        pytest.param(task, entry, id=f"{task}: {name}")
        for task, named in table.items()
        for name, entry in named.items()
    ]


@pytest.mark.parametrize(("seed", "file"), list(enumerate(KEY)))
def test_exactly_the_buggy_function_of_a_submission_is_flagged(seed, file):
    flagged = [task for task, run in AUDITS.items() if not run(functions(file)[task], seed=seed).ok]
    assert flagged == [KEY[file]["wrong"]] * (KEY[file]["wrong"] is not None)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("task", "function"), entries(zoo.RIGHT))
def test_a_right_answer_passes(task, function):
    assert AUDITS[task](function).findings == []


@pytest.mark.parametrize(("task", "entry"), entries(zoo.WRONG))
def test_a_wrong_answer_is_named_and_its_line_reproduces_it(task, entry):
    kind, function = entry
    [finding] = AUDITS[task](function, name="f", max_findings=1).findings
    assert finding.kind == kind
    assert kind in KINDS

    arguments = eval(finding.reproduce, {"np": np, "f": lambda *args: args})
    np.testing.assert_equal(arguments, tuple(finding.arguments.values()))
    if kind not in ("exception", "changed-argument") and not isinstance(finding.actual, str):
        with np.errstate(all="ignore"):
            output = function(*arguments)
        if not isinstance(output, tuple):
            np.testing.assert_array_equal(output, finding.actual)
        elif kind != "wrong-shape":
            np.testing.assert_array_equal(np.append(*output), np.append(*finding.actual))


@pytest.mark.parametrize(
    ("file", "kind", "extreme"),
    [
        ("wrong_01.py", "other-loss", False),
        ("wrong_03.py", "wrong-shape", False),
        ("wrong_06.py", "changed-argument", False),
        ("wrong_09.py", "log-base", False),
        ("wrong_10.py", "overflow", True),
        ("wrong_11.py", "lost-precision", True),
        ("wrong_16.py", "wrong-sign", False),
        ("wrong_19.py", "nan", False),
        ("wrong_23.py", "reduction", False),
        ("wrong_25.py", "penalised-intercept", False),
        ("wrong_27.py", "special-case", False),
        ("wrong_30.py", "special-case", False),
        ("wrong_33.py", "wrong-penalty", False),
        ("wrong_36.py", "kink", False),
        ("wrong_42.py", "wrong-threshold", False),
        ("wrong_46.py", "nan", False),
    ],
)
def test_one_bug_gives_one_finding(file, kind, extreme):
    task = KEY[file]["wrong"]
    [finding] = AUDITS[task](functions(file)[task]).findings
    assert (finding.kind, finding.extreme) == (kind, extreme)


@pytest.mark.parametrize("seed", range(20))
def test_the_verdict_on_kinks_holds_for_every_seed(seed):
    mixed, inconsistent = (
        functions(f)["objective_subgradient"] for f in ("right_04.py", "wrong_36.py")
    )
    assert sg.audit_objective(None, gradient=mixed, seed=seed).ok
    assert not sg.audit_objective(None, gradient=inconsistent, seed=seed, max_findings=1).ok
