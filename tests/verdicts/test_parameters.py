"""Verdicts for losses with parameters, against known conditions and the ordinary prover."""

import itertools
import json
import random
import subprocess
import sys
from functools import cache

import pytest
import sympy
from sympy import Rational

from surrogate import Loss, certify, check, verify
from surrogate.errors import SurrogateError
from surrogate.formulas.reader import read_condition, read_formula
from surrogate.formulas.symbols import m
from surrogate.formulas.trees import substitute
from surrogate.kernel.analysis import Analysis
from surrogate.kernel.budget import UndecidedError, allowance
from surrogate.kernel.families import Family
from surrogate.kernel.families.members import ACCOUNTS
from surrogate.kernel.prover import Prover
from surrogate.kernel.rulebook import MAIN, RULES
from surrogate.kernel.writing import exact
from surrogate.search import guide

HUBERIZED = "Piecewise((0, m >= 1), ((1-m)^2/(2*d), m > 1-d), (1-m-d/2, True))"
LOGISTIC = "c*log(1+exp(-k*m))"
FOCAL = "sigmoid(-m)^g*log(1+exp(-m))"

# A formula, its assumption, and conditions that follow from the definitions. True means proved.
FAMILIES = [
    ("a*max(0, 1-m)", "a > 0", {"convex": True, "upper_bounds_zero_one": "a >= 1"}),
    (HUBERIZED, "d > 0", {"smooth": True, "calibrated": True, "upper_bounds_zero_one": "False"}),
    ("max(1-m, t*(m-1))", "0 <= t <= 1", {"convex": True, "nonincreasing": "Eq(t, 0)"}),
    ("max(0, g-m)", "g > -2", {"calibrated": "g > 0", "upper_bounds_zero_one": "g >= 1"}),
    ("max(0, abs(1-m)-w)", "w >= 0", {"calibrated": "w < 1", "nonnegative": True}),
    ("min(s, max(0, 1-m))", "s > 0", {"calibrated": True, "symmetric": "Eq(s, 2)"}),
    ("max(0, 1-m) - max(0, s-m)", "s < 2", {"calibrated": "s < 1", "convex": "Eq(s, 1)"}),
    ("max(0, 1-m, 1-a*m)", "a > 0", {"calibrated": "Eq(a, 1)"}),
    ("a*max(0, g-m)", "a > 0, g > 0", {"upper_bounds_zero_one": "a*g >= 1"}),
    ("min(c, max(0, g-m)^2)", "c, g > 0", {"upper_bounds_zero_one": "(c >= 1) & (g >= 1)"}),
    ("min(s, max(1-m, t*(m-1)))", "s > 0, 0 < t < 1", {"calibrated": True}),
    ("max(0, 1-m) + a*m^2", "a > -1", {"convex": "a >= 0", "recovers_probabilities": "a >= 1/2"}),
    ("max(0, a^2-1-m)", "a > 0", {"upper_bounds_zero_one": "a >= sqrt(2)"}),
    ("-4*m if m < -d else max(0, 1-m)^2", "d > 0", {"continuous": "Eq(d, 1)"}),
    ("a if m <= 0 else b", "a > 0, b >= 0", {"calibrated": "a > b"}),
    ("2*sqrt(c) - c*m if m <= 1/sqrt(c) else 1/m", "c > 0", {"upper_bounds_zero_one": "c >= 1/4"}),
    ("log(a)*max(0, 1-m)", "a > 0", {"upper_bounds_zero_one": "a >= E"}),
    (LOGISTIC, "c > 0, k > 0", {"convex": True, "upper_bounds_zero_one": "c >= 1/log(2)"}),
    ("log(1+exp(k*(1-m)))/k", "k > 0", {"upper_bounds_zero_one": True}),
    ("exp(-a*m)", "a > -2", {"calibrated": "a > 0", "strictly_convex": "Ne(a, 0)"}),
    ("c*exp(-m) + b", "c >= 0, b >= 0", {"upper_bounds_zero_one": "b + c >= 1"}),
    ("b^(-m)", "b > 0", {"nonincreasing": "b >= 1"}),
    ("c*sigmoid(s-m)", "c > 0, s > -2", {"calibrated": True, "symmetric": "Eq(s, 0)"}),
    ("min(1, exp(s-m))", "s > -2", {"calibrated": True, "upper_bounds_zero_one": "s >= 0"}),
    ("1 - exp(-(g-m)^2/w^2)", "w > 0, g > -2", {"calibrated": "g > 0"}),
    ("sqrt(d^2 + (1-m)^2) - d", "d > 0", {"strictly_convex": True, "lipschitz": True}),
]
EACH = pytest.mark.parametrize(
    ("formula", "assumption", "expected"), FAMILIES, ids=[f[0] for f in FAMILIES]
)
GRID = [Rational(text) for text in ("-3/2", "-1", "-1/2", "0", "1/4", "1/2", "1", "3/2", "2", "3")]


def build(formula, assumption, prover=None):
    condition = read_condition(assumption)
    expr = read_formula(formula, sorted(condition.free_symbols, key=str))
    return Family(expr, condition, prover or Prover(guide.search))


family_of = cache(build)


def decided(decide, seconds):
    """The decision on each property that has one."""
    found = {}
    for name in RULES:
        try:
            with allowance(seconds):
                found[name] = decide(name)
        except UndecidedError:
            continue
    return found


def ordinary(family, setting):
    member = Analysis(substitute(family.expr, setting), Prover(guide.search))
    return decided(lambda name: member.decide(RULES[name]), 0.2)


def borders(family, decisions):
    """Settings on the border of each condition, and just to either side of it."""
    conditions = [family.assumption, *(d.holds_when for d in decisions if d.holds_when is not None)]
    relations = {r for condition in conditions for r in condition.atoms(sympy.Rel)}
    for relation in sympy.ordered(relations):
        symbol = min(relation.free_symbols, key=str)
        rest = dict.fromkeys(set(family.parameters) - {symbol}, Rational(1, 2))
        for root in sympy.solve((relation.lhs - relation.rhs).subs(rest), symbol):
            if root.is_real and not root.has(sympy.I, sympy.LambertW):
                yield rest | {symbol: root}
                near = root if root.is_Rational else Rational(round(root * 10**4), 10**4)
                yield from (rest | {symbol: near + Rational(step, 1000)} for step in (-1, 1))


def disagreements(family, decisions, count, seed=0):
    """How many verdicts were compared with the ordinary prover's, and those that differ."""
    values = itertools.product(GRID, repeat=len(family.parameters))
    grid = [dict(zip(family.parameters, v, strict=True)) for v in values]
    grid = [setting for setting in grid if family.assumption.subs(setting)]
    edges = [s for s in borders(family, decisions.values()) if family.assumption.subs(s)]
    settings = random.Random(seed).sample(grid, min(count, len(grid))) + edges
    compared, wrong = 0, []
    for setting in {frozenset(s.items()): s for s in settings}.values():
        for name, truth in ordinary(family, setting).items():
            if (found := decisions.get(name)) is None:
                continue
            if found.holds is not False:
                agrees = found.holds is truth.holds
            elif found.holds_when is not None:
                agrees = bool(found.holds_when.subs(setting)) == bool(truth.holds)
            else:
                continue
            compared += 1
            if not agrees:
                wrong.append((name, setting))
    return compared, wrong


def test_every_property_has_a_rule_for_families():
    assert set(ACCOUNTS) == set(RULES)


@EACH
def test_conditions_are_exact_and_tidy(formula, assumption, expected):
    for name, condition in expected.items():
        found = family_of(formula, assumption).decide(name)
        assert (found.holds or str(found.holds_when)) == condition, name


@EACH
def test_verdicts_agree_with_the_ordinary_prover(formula, assumption, expected):
    family = family_of(formula, assumption)
    decisions = decided(family.decide, 10)
    assert all(decisions[n].holds is not False or decisions[n].holds_when is not None for n in MAIN)
    compared, wrong = disagreements(family, decisions, 6)
    assert compared > 60
    assert wrong == []


def random_formula(draw):
    def coefficient():
        return draw.choice(["1", "2", "(-1)", "a", "a", "a", "(1-a)", "b"])

    def line():
        return f"({coefficient()} - {coefficient()}*m)"

    piece = draw.choice([line(), f"max(0, {line()})", f"abs({line()})", f"max(0, {line()})^2"])
    core = draw.choice(["exp(-U)", "sigmoid(-U)", "log(1+U^2)", "min(1, exp(U))", "cosh(U)"])
    return draw.choice(
        [
            f"min({coefficient()}, {piece})",
            f"max({line()}, {piece})",
            f"{piece} + {coefficient()}*max(0, 1-m)",
            f"{piece} if m <= {coefficient()} else {line()}",
            f"{coefficient()}*{core.replace('U', line())} + {coefficient()}",
        ]
    )


@pytest.mark.parametrize("seed", range(20))
def test_random_families_agree_with_the_ordinary_prover(seed):
    draw = random.Random(seed)
    while "a" not in (formula := random_formula(draw)).replace("abs", "").replace("max", ""):
        pass
    ranges = [draw.choice(["a >= 0", "a > -2", "0 < a <= 2"])]
    family = build(formula, ", ".join(ranges + ["b > 0"] * ("b" in formula.replace("abs", ""))))
    compared, wrong = disagreements(family, decided(family.decide, 1), 4, seed)
    assert compared > 30
    assert wrong == [], formula


def test_the_comparison_notices_a_wrong_border():
    family = family_of("a*max(0, 1-m)", "a > 0")
    right = family.decide("upper_bounds_zero_one")
    nearly = right._replace(holds_when=family.parameters[0] > 1)
    assert disagreements(family, {"upper_bounds_zero_one": nearly}, 0)[1]


@EACH
def test_a_refutation_has_an_allowed_setting_where_it_fails(formula, assumption, expected):
    family = family_of(formula, assumption)
    for found in map(family.decide, MAIN):
        if found.holds is False:
            assert family.assumption.subs(found.setting)
            assert not found.holds_when.subs(found.setting)
    if (found := family.decide("upper_bounds_zero_one")).holds is False:
        (point,) = map(exact, found.witness)
        assert family.expr.subs(found.setting).subs(m, point).evalf(30) < int(bool(point <= 0))


def test_a_property_that_fails_at_one_irrational_value_is_refuted_there():
    found = build("(a*log(2) - 1)^2*m^2", "a > 0").decide("strictly_convex")
    assert str(found.holds_when) == "Ne(a, 1/log(2))"
    assert str(found.setting) == "{a: 1/log(2)}"


def test_a_property_that_fails_on_a_sliver_is_not_proved():
    found = build("max(0, 1-m) + ((a - 7/3)^2 - 1e-20)", "a > 0").decide("nonnegative")
    assert found.holds is False
    assert abs(next(iter(found.setting.values())) - Rational(7, 3)) < Rational(1, 10**10)


def test_calibration_is_inapplicable_only_if_it_is_for_every_value():
    assert build("1 - a*m", "a > 0").decide("calibrated").holds is None
    found = build("a*max(0, 1-m)", "a != 0").decide("calibrated")
    assert (found.holds, str(found.holds_when)) == (False, "a > 0")


def test_other_families_are_only_proved_continuous_and_claim_no_condition():
    decisions = decided(build(FOCAL, "g >= 0").decide, 2)
    assert "nonnegative" not in decisions
    assert decisions.pop("continuous").holds
    assert {(found.holds, found.holds_when) for found in decisions.values()} == {(False, None)}
    assert "unknown" in decisions["convex"].reason


@pytest.mark.parametrize(
    ("formula", "assumption", "value"),
    [
        ("max(0, 1-m)/a", "a >= 0", "a = 0"),
        ("a*max(0, 1-m)/a", "a > -1", "a = 0"),
        (HUBERIZED.replace("m > 1-d", "m > 0"), "d >= 0", "d = 0"),
        ("max(0, 1-m)/(a^2 - 2)", "a > 0", r"a = sqrt\(2\)"),
        ("max(0, 1-m)/(a - b)", "a, b > 0", "a = 1, b = 1"),
        ("1/(m^2 + a)", "a >= 0", "a = 0"),
        ("log(1+exp(-k*m))/k", "k >= 0", "k = 0"),
        ("c*log(m^2)", "c >= 0", "c = "),
        ("sqrt(a)*exp(-m)", "a > -1/1000", "a = -"),
        ("(exp(-m) + a*max(0, 1-m))/(a - 7)", "a > 0", "a = 7"),
        ("log(a + exp(-m))", "a > -1", "a = -1/2"),
        ("Piecewise((1 - m, m < a), (0, m >= 1))", "a > 0", "a = 1/2"),
    ],
)
def test_a_loss_undefined_for_an_allowed_value_is_an_error(formula, assumption, value):
    with pytest.raises(SurrogateError, match=f"allows {value}") as caught:
        build(formula, assumption).decide("convex")
    assert not isinstance(caught.value, UndecidedError)


def test_a_division_by_zero_in_a_branch_never_taken_is_no_error():
    assert str(build(HUBERIZED, "d >= 0").decide("differentiable").holds_when) == "d > 0"


@pytest.mark.parametrize("assumption", ["a > 1, a < 0", "a^2 < 0", "a > exp(a)", "3 < a < log(20)"])
def test_an_assumption_that_nothing_satisfies_is_an_error(assumption):
    with pytest.raises(SurrogateError, match="No value satisfies"):
        build("a*m^2", assumption).decide("convex")


def test_an_empty_assumption_that_z3_cannot_see_through_proves_nothing():
    with pytest.raises(SurrogateError):
        build("(a^2 + b^2)*m^2", "sin(a*b) > 2").decide("convex")


def replayed(formula, assumption, name, change=lambda step: step):
    family = build(formula, assumption)
    family.decide(name)
    table = json.loads(json.dumps({k: change(step) for k, step in family.prover.steps.items()}))
    prover = Prover(lambda prover, goal: filter(None, [table.get(prover.key(goal))]))
    return build(formula, assumption, prover).decide(name)


@pytest.mark.parametrize(("formula", "assumption"), [f[:2] for f in FAMILIES[::4]])
@pytest.mark.parametrize("name", ["upper_bounds_zero_one", "calibrated"])
def test_steps_replay_without_search(formula, assumption, name):
    assert replayed(formula, assumption, name) == family_of(formula, assumption).decide(name)


@pytest.mark.parametrize(
    "clauses",
    [
        [[["c", ">", "1/log(2)"]]],
        [[["c", ">=", "1.442695"]]],
        [[["c", ">=", "1/log(2)"], ["k", "!=", "3"]]],
        [[["c*m", ">=", "0"]]],
        [[]],
        [],
    ],
)
def test_a_wrong_region_is_rejected(clauses):
    def change(step):
        return ("region", *clauses) if step[0] == "region" else step

    assert replayed(LOGISTIC, "c, k > 0", "upper_bounds_zero_one", change).holds_when is None


@pytest.mark.parametrize(
    "forged",
    [("at", "2", "1"), ("at", "-1", "1"), ("at", "1"), ("scaled", "1", "0"), ("scaled", "k", "k")],
)
def test_a_wrong_setting_or_form_is_rejected(forged):
    def change(step):
        return forged if step[0] == forged[0] else step

    name = "upper_bounds_zero_one" if forged[0] == "at" else "convex"
    with pytest.raises(UndecidedError):
        replayed(LOGISTIC, "c, k > 0", name, change)


def test_a_decision_that_ran_out_of_time_can_be_asked_for_again():
    family = build(HUBERIZED, "d > 0")
    with pytest.raises(UndecidedError, match="time"), allowance(0):
        family.decide("convex")
    assert family.decide("convex").holds
    assert family.uses_z3


def test_a_report_gives_the_condition_as_text():
    report = check(Loss(LOGISTIC, assume="c, k > 0")).to_dict()["properties"]
    assert report["upper_bounds_zero_one"]["holds_when"] == "c >= 1/log(2)"
    assert report["convex"]["status"] == "proved"


def test_z3_is_loaded_only_for_parameters():
    code = (
        "import sys, surrogate, surrogate.search.families;"
        "surrogate.check('hinge').to_dict(); sys.exit('z3' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("formula", "assumption", "proved"),
    [
        ("log(1 + exp(k*(g - m)))/k + t*max(0, -m)", "k > 0, t >= 0, g >= 0", True),
        ("sigmoid(-m)^g*log(1 + exp(-m))", "g >= 0", True),
        ("exp(-m) + m^2*a + (a - 1000)*sign(m)", "a > 0", False),
        ("exp(-m) + 1/((m - 3)^2 + (a - 1000)^2)", "a > 0", False),  # A pole if a = 1000.
    ],
)
def test_continuity_is_proved_only_where_the_form_shows_it(formula, assumption, proved):
    loss = Loss(formula, assume=assumption)
    assert (check(loss)["continuous"].status == "proved") is proved
    if proved:
        assert verify(certify(loss)).verdicts["continuous"] == "proved"
