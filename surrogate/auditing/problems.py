"""The data, coefficients and penalties at which objectives are tried."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from hypothesis import strategies as st

from surrogate.auditing.calling import Case
from surrogate.auditing.draws import bits, choice, number_near
from surrogate.auditing.margin_inputs import PERIOD, landmarks
from surrogate.auditing.reference import Array
from surrogate.auditing.targets import Situation

Rng = np.random.Generator
Family = Callable[[], list[Case]]

#: Shapes of X that between them serve every family, for code that is compiled anew for each shape.
FEW_SHAPES = ((3, 2), (5, 3), (1, 1), (2, 2), (3, 1), (2, 3), (4099, 2))
#: Small shapes, for the search.
SMALL_SHAPES = tuple((n, d) for n in range(1, 9) for d in range(1, 5))


def problem(X: Any, y: Any, beta: Any, beta0: Any, lam: Any) -> Case:
    """The arguments of an objective, as doubles."""
    named = {"X": X, "y": y, "beta": beta, "beta0": beta0, "lam": lam}
    return {name: np.array(np.add(value, 0.0)) for name, value in named.items()}


def margins(case: Case) -> Array:
    """y(Xβ + β0), in double precision."""
    scores = case["X"].astype(float) @ case["beta"].astype(float) + float(case["beta0"])
    m: Array = case["y"] * scores + 0
    return m


def with_margins(case: Case, wanted: Sequence[float] | Array) -> Case:
    """Move the first rows along the first feature until they have these margins."""
    X, k = case["X"].copy(), len(wanted)
    X[:k, 0] += case["y"][:k] * (wanted - margins(case)[:k]) / case["beta"][0]
    return {**case, "X": X}


def generic(rng: Rng, n: int = 5, d: int = 3) -> Case:
    """Nothing is round, zero or equal. Both classes occur, and margins on both sides of 0 and 1."""
    beta = rng.uniform(0.6, 1.6, d) * np.resize([1, -1], d) * rng.choice([-1, 1])
    y = np.resize([1, -1, 1], n) * rng.choice([-1, 1])
    beta0 = rng.uniform(0.3, 0.9) * rng.choice([-1, 1])
    lam = rng.uniform(0.2, 0.7) * rng.choice([1, 7])
    case = problem(rng.uniform(-1.5, 1.5, (n, d)), y, beta, beta0, lam)
    return with_margins(case, np.resize([0.5, -1.4, 2.2, 0.25], n) + rng.uniform(-0.2, 0.2, n))


def whole(rng: Rng, n: int, d: int) -> Case:
    """Small whole numbers and halves, on which arithmetic is exact and kinks are hit often."""
    X, beta = rng.integers(-2, 3, (n, d)), rng.integers(-2, 3, d) / rng.choice([1, 2])
    beta[0] = rng.choice([1, -1, 0.5])
    return problem(X, rng.choice([-1, 1], n), beta, rng.integers(-2, 3), rng.choice([1, 0.5, 2, 3]))


def plain(seed: int) -> list[Case]:
    """Problems with nothing special about them."""
    rng = np.random.default_rng(seed)
    return [generic(rng, n, d) for n, d in ((3, 2), (5, 3), (4, 2), (7, 4), (8, 3), (5, 2))]


def situations(seed: int, joins: Sequence[float]) -> Iterator[tuple[str, Situation, Family]]:
    """Families that differ from plain problems in one way each, so that a failure names its cause.

    A case that implies another, as one point implies one class, comes after it.
    """
    rng = np.random.default_rng(seed)
    bases = [generic(rng), generic(rng, 3, 2)]
    above = max([1.0, *(x for x in joins if x < 8)])

    def changed(change: Callable[[Case], dict[str, Any]]) -> Family:
        return lambda: [problem(**{**base, **change(base)}) for base in bases]

    def sized(*shapes: tuple[int, int]) -> Family:
        return lambda: [generic(np.random.default_rng([seed, n, d]), n, d) for n, d in shapes]

    def moved(wanted: list[float]) -> Family:
        return lambda: [with_margins(b, np.resize(wanted, len(b["y"]))) for b in bases]

    yield (
        "no-penalty",
        Situation("lam is 0", lambda c: c["lam"] == 0),
        changed(lambda c: {"lam": 0}),
    )
    yield (
        "no-intercept",
        Situation("beta0 is 0", lambda c: c["beta0"] == 0),
        changed(lambda c: {"beta0": 0}),
    )
    yield (
        "no-violators",
        Situation("no point violates the margin", lambda c: all(margins(c) > above)),
        moved([above + 0.7, above + 1.9, above + 0.2]),
    )
    yield (
        "all-violators",
        Situation("every point violates the margin", lambda c: all(margins(c) < 1)),
        lambda: moved([0.4, -1.3, 0.7])() + moved([0.4, 0.2, 0.7])() + moved([-0.4, -1.3])(),
    )
    yield (
        "one-class",
        Situation("all labels are the same", lambda c: len(c["y"]) > 1 and np.ptp(c["y"]) == 0),
        lambda: [
            with_margins({**b, "y": np.full_like(b["y"], label)}, margins(b))
            for b in bases
            for label in (1, -1)
        ],
    )
    yield (
        "zero-coefficients",
        Situation("a coefficient is 0", lambda c: not c["beta"].all()),
        lambda: (
            changed(lambda c: {"beta": np.r_[c["beta"][:-1], 0]})()
            + changed(lambda c: {"beta": 0 * c["beta"]})()
        ),
    )
    yield (
        "square",
        Situation("X has as many rows as columns", lambda c: len(c["y"]) == len(c["beta"]) > 1),
        sized((2, 2), (3, 3), (5, 5)),
    )
    yield (
        "one-feature",
        Situation("there is only one feature", lambda c: len(c["y"]) > len(c["beta"]) == 1),
        sized((3, 1), (2, 1), (6, 1)),
    )
    yield (
        "wide",
        Situation("X has more columns than rows", lambda c: len(c["beta"]) > len(c["y"]) > 1),
        sized((3, 4), (2, 3), (4, 9), (3, 131), (3, 1031)),
    )
    yield (
        "one-point",
        Situation("there is only one point", lambda c: len(c["y"]) == 1),
        lambda: [
            with_margins(case, [m]) for case in sized((1, 2), (1, 1), (1, 3))() for m in (0.4, 2.3)
        ],
    )
    yield (
        "repeated-rows",
        Situation("rows of X repeat", lambda c: len(np.unique(c["X"], axis=0)) < len(c["y"])),
        lambda: [
            {**b, "X": b["X"][[0, 1, 0, 0, 2]], "y": b["y"][[0, 1, 0, k, 2]]}
            for b in bases
            for k in (0, 1)
        ],
    )
    yield (
        "constant-entries",
        Situation("X has a constant row or column", _has_constant_line),
        lambda: [{**bases[0], "X": X} for X in _with_constant_lines(bases[0]["X"])],
    )
    yield (
        "long",
        Situation("there are {n} points", lambda c: len(c["y"]) > 8),
        lambda: [_repeated(seed, n) for n in (37, 1000, 1024, 4099)],
    )


def _has_constant_line(case: Case) -> bool:
    return any(np.any(np.ptp(case["X"], axis=axis) == 0) for axis in (0, 1))


def _with_constant_lines(X: Array) -> Iterator[Array]:
    for line, value in ((np.s_[0], 0), (np.s_[:, 0], 1), (np.s_[:, -1], 1), (np.s_[:, -1], 0)):
        changed = X.copy()
        changed[line] = value
        yield changed


def _repeated(seed: int, n: int) -> Case:
    """Long data in which every point counts, so that none can be dropped unseen."""
    rng = np.random.default_rng(seed)
    case = with_margins(generic(rng, PERIOD, 2), rng.uniform(-2, 0.5, PERIOD))
    return {**case, "X": np.resize(case["X"].round(1), (n, 2)), "y": np.resize(case["y"], n)}


def on_kinks(seed: int, joins: Sequence[float]) -> list[Case]:
    """Margins exactly on each landmark: alone, several at once, and among others."""
    rng = np.random.default_rng(seed)
    cases = []
    for mark in landmarks(joins):
        cases += [problem([[label]], [label], [mark], 0, 1) for label in (1, -1)]
        for n, d, k in ((1, 2, 1), (3, 2, 1), (2, 3, 2), (5, 3, 2), (5, 2, 5), (6, 4, 3)):
            cases.append(with_margins(whole(rng, n, d), [mark] * k))
    return cases


def small_integers(seed: int) -> list[Case]:
    """Coincidences of all kinds, the start β = 0 among them."""
    rng = np.random.default_rng([seed, 1])
    cases = [whole(rng, n, d) for n, d in (*FEW_SHAPES[:-1], *SMALL_SHAPES[:24])]
    zeroed = [("lam",), ("beta", "beta0"), ("beta", "beta0", "lam"), ("beta",), ("X",), ("lam",)]
    pairs = zip(cases, zeroed * 2, strict=False)
    return cases + [{**case, **{x: np.zeros_like(case[x]) for x in names}} for case, names in pairs]


def extremes(seed: int, joins: Sequence[float], eps: float) -> list[Case]:
    """Far margins, margins a hair from a kink, and huge or tiny data, coefficients and λ."""
    base = plain(seed)[0]
    single = problem([[1]], [1], [1], 0, 0)
    scales = [10.0**k for k in (2, 4, 7, 10, 13, 20) if 10.0**-k > eps**1.5]
    far = [sign * x for x in (20, 40, 120, 800, *scales) for sign in (-1, 1)]
    hairs = [x + sign / s for x in landmarks(joins) for s in scales[1:] for sign in (-1, 1)]
    cases = [with_margins(base, [m]) for m in far]
    cases += [{**single, "beta": np.array([m])} for m in far + hairs]
    for s in (*scales, *(1 / s for s in scales)):
        lopsided = {"X": base["X"] * s, "beta": base["beta"] / s}
        changes: list[dict[str, Any]] = [
            lopsided,
            {"lam": s},
            {"beta": base["beta"] * s},
            {"beta0": s},
        ]
        cases += [problem(**{**base, **change}) for change in changes]
        cases.append(problem([[1]], [1], [3], 0, s))
    return cases


@st.composite
def searched(draw: st.DrawFn, joins: Sequence[float], shapes: Sequence[tuple[int, int]]) -> Case:
    """Small problems, round or not, with the first margins near landmarks."""
    n, d = choice(draw, shapes)
    case = choice(draw, (whole, generic))(np.random.default_rng(bits(draw, 6)), n, d)
    case["lam"] = np.array(choice(draw, (1.0, 0.0, 0.01, 30.0)))
    return with_margins(case, [number_near(draw, landmarks(joins))])
