"""The six audits of a `hinge-basics` answer, and the answers in tests/data."""

import json
import runpy
from functools import cache, partial
from pathlib import Path

import surrogate as sg

FOLDER = Path(__file__).parents[1] / "data" / "submissions"
KEY = json.loads((FOLDER / "key.json").read_text(encoding="utf-8"))

AUDITS = {
    "hinge": partial(sg.audit, loss="hinge"),
    "logistic": partial(sg.audit, loss="logistic"),
    "hinge_subgradient": lambda f, **options: sg.audit(None, "hinge", gradient=f, **options),
    "objective": sg.audit_objective,
    "objective_subgradient": lambda f, **options: sg.audit_objective(None, gradient=f, **options),
    "soft_threshold": sg.audit_prox,
}


@cache
def functions(file):
    return runpy.run_path(str(FOLDER / file))
