"""Whole classes: executors, resuming, and what the instructor gets."""

import csv
import io
import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from surrogate.course import Result, TaskResult, batch, grade
from surrogate.course.reports import as_text, summary, write_feedback
from tests.course.helpers import (
    DOUBLE,
    RIGHT,
    SANDBOXED,
    TOY,
    WRONG,
    command,
    run,
    write,
    zipped,
)

CLASS = {"ann.py": RIGHT, "bob.py": WRONG, "cy.py": WRONG, "di.py": ""}
SCORES = {"ann": 5, "bob": 2, "cy": 2, "di": 0}
FLAGS = [] if SANDBOXED else ["--no-sandbox"]


def scores(results):
    return {result.student: result.score for result in results}


def test_threads(toy, tmp_path):
    with ThreadPoolExecutor(2) as executor:
        results = grade(toy, write(tmp_path, CLASS), executor=executor, sandbox=SANDBOXED)
    assert scores(results) == SCORES


def test_a_dask_cluster(toy, tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        distributed.LocalCluster(host="127.0.0.1", **options) as cluster,
        cluster.get_client() as client,
    ):
        executor = client.get_executor()
        results = grade(toy, write(tmp_path, CLASS), executor=executor, sandbox=SANDBOXED)
    assert scores(results) == SCORES


def test_saved_results_are_used_until_the_code_or_the_assignment_changes(tmp_path, monkeypatch):
    judged, judge = [], batch.judge
    monkeypatch.setattr(batch, "judge", lambda *job: judged.append(job[1].student) or judge(*job))
    folder = write(tmp_path, {"toy.py": TOY, "class/ann.py": RIGHT, "class/bob.py": WRONG})

    def again():
        judged.clear()
        return scores(
            grade(folder / "toy.py", folder / "class", sandbox=False, resume=folder / "saved")
        )

    assert (again(), judged) == ({"ann": 5, "bob": 2}, ["ann", "bob"])
    write(folder, {"class/bob.py": "", "class/cy.py": RIGHT})
    assert (again(), judged) == ({"ann": 5, "bob": 0, "cy": 5}, ["bob"])
    write(folder, {"toy.py": TOY.replace("task(2,", "task(7,")})
    assert again()["ann"] == 10


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_an_interrupted_run_stops_its_workers_and_resumes(toy, tmp_path, how):
    slow = "import os, time\nwhile not os.path.exists({!r}): time.sleep(0.01)\n" + RIGHT
    gate, log = tmp_path / "gate", tmp_path / "log"
    quick = f"with open({str(log)!r}, 'a') as log: log.write('ran')\n{WRONG}"
    write(tmp_path, {"class/ann.py": quick, "class/bob.py": slow.format(str(gate))})
    write(tmp_path, {f"class/cy{n}.py": f"{slow.format(str(gate))}# {n}" for n in range(6)})
    arguments = ["grade", toy, "class", "--json", "--no-sandbox", "--jobs", "2"]
    env = os.environ | {"XDG_CACHE_HOME": str(tmp_path / ".cache")}
    with subprocess.Popen(
        command(*arguments),
        cwd=tmp_path,
        env=env,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not list(tmp_path.glob(".cache/surrogate/*/*.json")):
            assert process.poll() is None
            time.sleep(0.02)
        family = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(getattr(signal, how))
        assert b"Traceback" not in process.communicate(timeout=30)[1]
    _, alive = psutil.wait_procs(family, timeout=2)
    assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []

    gate.touch()
    done = run(*arguments, cwd=tmp_path)
    assert [entry["score"] for entry in json.loads(done.stdout)] == [2] + [5] * 7
    assert "Resuming" in done.stderr
    assert log.read_text() == "ran"
    assert not list(tmp_path.glob(".cache/surrogate/*"))


def test_the_gradebook_feedback_and_summary(toy, tmp_path):
    files = {"=1+1_7_70_hw.py": WRONG, "zoë_LATE_8_80_hw.py": WRONG, "ann_9_90_hw.py": DOUBLE}
    zipped(tmp_path / "class.zip", files)
    outputs = ["--csv", "grades.csv", "--feedback", "feedback", "--jobs", "1"]
    done = run("grade", toy, "class.zip", *outputs, *FLAGS, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert done.stdout.endswith("2  triple gives a wrong answer\n     1  triple is missing\n")
    rows = list(csv.reader(io.StringIO((tmp_path / "grades.csv").read_text("utf-8-sig"))))
    assert [row[:7] for row in rows] == [
        ["student", "id", "late", "score", "max_score", "double", "triple"],
        ["'=1+1", "7", "no", "2", "5", "2", "0"],
        ["ann", "9", "no", "2", "5", "2", "0"],
        ["zoë", "8", "yes", "2", "5", "2", "0"],
    ]
    assert len(list(tmp_path.glob("feedback/*.txt"))) == 3
    feedback = (tmp_path / "feedback/zoë.feedback.txt").read_text("utf-8")
    assert "The result is wrong.\n        input:     x = [1.0, 2.0]" in feedback


def test_a_student_without_code_is_listed_once_and_is_no_common_fault(toy, tmp_path):
    write(tmp_path, {"ann_1_10_hw.pdf": "", "bob_2_20_hw.py": RIGHT})
    results = grade(toy, tmp_path, sandbox=SANDBOXED)
    assert summary(results).count("no code") == results[0].feedback().count("hw.pdf") == 1


def test_feedback_that_was_edited_is_kept(tmp_path):
    def results(score):
        return [Result(x, "", {"f": TaskResult(False, score, 9, "No.")}) for x in ("ann", "bob")]

    assert write_feedback(results(1), tmp_path) == []
    write(tmp_path, {"ann.feedback.txt": "See me."})
    for score in (2, 3):
        assert write_feedback(results(score), tmp_path) == [tmp_path / "ann.feedback.txt"]
    assert {path.name: path.read_text() for path in tmp_path.glob("*.txt")} == {
        "ann.feedback.txt": "See me.",
        "ann.feedback.new.txt": results(3)[0].feedback(),
        "bob.feedback.txt": results(3)[1].feedback(),
    }


def test_the_gradebook_does_not_replace_the_class(toy, tmp_path):
    before = zipped(tmp_path / "class.zip", CLASS).read_bytes()
    assert run("grade", toy, "class.zip", "--csv", "class.zip", cwd=tmp_path).returncode == 2
    assert (tmp_path / "class.zip").read_bytes() == before


@pytest.mark.parametrize("name", ["=A1", "+1", "-2", "@x", " =A1", "007", "1e5", "3-4", "TRUE"])
def test_names_stay_text(name):
    assert as_text(name) == f"'{name}"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["hinge-basic", "ann.py"], "hinge-basics"),
        (["ann.py", "ann.py"], "not an assignment"),
        (["hinge-basics"], "what to grade"),
        ([], "not an assignment folder"),
        (["hinge-basics", "ann.py", "--csv", "no/grades.csv"], "Cannot write"),
        (["hinge-basics", "ann.py", "--csv", "ann.py"], "named like code"),
    ],
)
def test_bad_input_is_refused_before_any_code_runs(tmp_path, arguments, cause):
    write(tmp_path, {"ann.py": f"open({str(tmp_path / 'ran')!r}, 'w')"})
    done = run("grade", *arguments, "--no-sandbox", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
    assert not (tmp_path / "ran").exists()
