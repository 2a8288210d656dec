"""An audit as separate pytest cases."""

from collections.abc import Callable, Mapping
from typing import Any

from surrogate.auditing.elementwise import audit
from surrogate.auditing.engine import Plan
from surrogate.auditing.findings import Audit
from surrogate.auditing.targets import Check
from surrogate.errors import SurrogateError


def audit_cases(
    *args: Any,
    using: Callable[..., Audit] = audit,
    xfail: Mapping[str, str] | None = None,
    **options: Any,
) -> Callable[..., None]:
    """A pytest test with one case for each check of an audit. Bind it to a name `test_...`.

    The arguments are those of `using`: `audit`, `audit_objective`, `audit_prox` or
    `audit_trainer`. `xfail` maps the names of checks that are known to fail to the reasons. It is
    strict, so such a case fails once the fault is fixed.

    >>> import numpy as np
    >>> test_hinge = audit_cases(lambda m: np.maximum(0, 1 - m), "hinge")
    """
    import pytest  # Slow to import, and a plain audit has no need of it.

    planner = getattr(using, "__wrapped__", None)
    plan = planner(*args, **options) if planner else None
    if not isinstance(plan, Plan):
        raise SurrogateError(
            f"using is {using!r}, but it must be one of the functions audit, audit_objective, "
            "audit_prox and audit_trainer."
        )
    names = [check.name for check in plan.checks]
    marks = {
        name: pytest.mark.xfail(reason=reason, strict=True)
        for name, reason in (xfail or {}).items()
    }
    if unknown := marks.keys() - names:
        raise SurrogateError(
            f"xfail names {min(unknown)!r}, which is not a check. Choose from {', '.join(names)}."
        )

    @pytest.mark.parametrize(
        "check", [pytest.param(c, id=c.name, marks=marks.get(c.name, ())) for c in plan.checks]
    )
    def test(request: object, check: Check) -> None:
        # In a class, `self` takes the place of the first argument. Elsewhere it is a fixture.
        if findings := plan.findings_of(check):
            pytest.fail("\n\n".join(map(str, findings)), pytrace=False)

    return test
