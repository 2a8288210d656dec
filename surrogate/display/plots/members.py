"""A few members of a family of losses, to stand for it in a picture."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain, islice, pairwise
from typing import Any

from sympy import Rational

from surrogate.errors import SurrogateError
from surrogate.formulas.printing import pretty
from surrogate.losses.loss import Loss
from surrogate.theory.report import check

MOST = 3
ATTEMPTS = 400
SIMPLE = tuple(map(Rational, ("1", "1/2", "2", "-1", "1/4", "3", "-1/2", "-2", "0")))


def members(loss: Loss) -> list[tuple[Loss, str]]:
    """Up to three allowed settings, as (loss, "a = 1/2"). Those of counterexamples come first."""
    # Equal losses may go by different names, so one with no parameters bypasses the cache.
    return _members(loss) if loss.parameters else [(loss, "")]


@lru_cache(maxsize=64)
def _members(loss: Loss) -> list[tuple[Loss, str]]:
    verdicts = sorted(check(loss).values(), key=lambda v: not getattr(v.holds_when, "args", ()))
    refuting = [tuple(v.setting[p] for p in loss.parameters) for v in verdicts if v.setting]
    found: dict[Loss, tuple[Any, ...]] = {}
    for values in chain(refuting, islice(_candidates(loss), ATTEMPTS)):
        with suppress(SurrogateError):  # The assumption does not allow these values.
            found.setdefault(loss.at(dict(zip(loss.parameters, values, strict=True))), values)
        if len(found) == MOST:
            break
    if not found:
        first = loss.parameters[0]
        raise SurrogateError(
            f"No simple values of the parameters of {loss} meet {pretty(loss.assumption)}, so "
            f"there is nothing to plot; fix them with loss.at({first}=...) or --set {first}=VALUE."
        )
    return [
        (
            member,
            ", ".join(f"{p} = {pretty(v)}" for p, v in zip(loss.parameters, values, strict=True)),
        )
        for member, values in sorted(found.items(), key=lambda item: tuple(map(float, item[1])))
    ]


def _candidates(loss: Loss) -> Iterator[tuple[Any, ...]]:
    """Settings from the simplest on, with values between and beyond the assumption's numbers."""
    marks = sorted(loss.assumption.atoms(Rational) | {Rational(0)})
    inside = [a + (b - a) * k / 4 for k in (2, 1, 3) for a, b in pairwise(marks)]
    outside = [mark * k for k in (2, 3, 1, 4) for mark in marks]
    pool = list(dict.fromkeys([*SIMPLE, *inside, *outside]))

    def ranked(count: int, total: int) -> Iterator[tuple[Any, ...]]:
        """Every choice of `count` values whose places in the pool add up to `total`."""
        if count:
            for place, value in enumerate(pool[: total + 1]):
                yield from ((value, *rest) for rest in ranked(count - 1, total - place))
        elif not total:
            yield ()

    for total in range(len(loss.parameters) * len(pool)):
        yield from ranked(len(loss.parameters), total)
