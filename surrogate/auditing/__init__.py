"""Someone's code against the exact loss."""

from surrogate.auditing.findings import KINDS, Audit, Finding

__all__ = ["KINDS", "Audit", "Finding"]
