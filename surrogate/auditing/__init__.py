"""Someone's code against the exact loss.

A `Target` (targets.py) wraps the code and judges one input. A `Check` gives it a family of inputs.
The engine runs the checks, shrinks a failing input, and asks the target to explain it.
"""

from surrogate.auditing.cases import audit_cases
from surrogate.auditing.elementwise import audit
from surrogate.auditing.findings import KINDS, Audit, Finding
from surrogate.auditing.objective import audit_objective
from surrogate.auditing.proximal import audit_prox
from surrogate.auditing.trainer import audit_trainer

__all__ = [
    "KINDS",
    "Audit",
    "Finding",
    "audit",
    "audit_cases",
    "audit_objective",
    "audit_prox",
    "audit_trainer",
]
