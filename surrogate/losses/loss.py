"""A margin loss, defined once by its formula."""

from __future__ import annotations

import numbers
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias, overload

import sympy
from sympy import Basic, Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from surrogate.errors import SurrogateError
from surrogate.formulas import nodes, reader
from surrogate.formulas.limits import check_formula
from surrogate.formulas.parser import spelt_out
from surrogate.formulas.printing import latex, plain
from surrogate.formulas.symbols import m
from surrogate.formulas.trees import freeze, substitute, thaw
from surrogate.losses.assumptions import bearing_on, decided, exact_number, read_assumption, sign_of
from surrogate.losses.catalogue import CATALOGUE
from surrogate.search.shapes import Shape, analyse, shape_of

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

    from surrogate.losses.evaluation import Evaluator

LossLike: TypeAlias = "Loss | str | Expr"


class Loss:
    """A function φ of the margin m = y·f(x), from a formula, a catalogue name or SymPy.

    ``assume`` declares parameters by their range. A loss is immutable, and equal to any other
    with the same expression and assumption.

    >>> hinge = Loss("max(0, 1 - m)")
    >>> hinge.expr
    Max(0, 1 - m)
    >>> hinge(-2), hinge.subgradient([0, 2])
    (3.0, array([-1.,  0.]))
    >>> Loss("max(0, a - m)", assume="a > 0").at(a=1) == hinge
    True
    """

    expr: Expr
    assumption: Boolean
    parameters: tuple[Symbol, ...]
    _name: str | None
    _evaluators: dict[int, Evaluator]

    def __init__(self, formula: LossLike, assume: str | Boolean | None = None) -> None:
        assumption, name = read_assumption(assume), None
        if isinstance(formula, Loss):
            assumption = nodes.connect(sympy.And, formula.assumption, assumption)
            formula, name = formula.expr, formula._name
        declared = sorted(assumption.free_symbols, key=str)
        if isinstance(formula, str):
            name = _catalogue_name(formula)
            expr = reader.read_formula(CATALOGUE[name] if name else formula, declared, CATALOGUE)
        else:
            expr = reader.adopt_formula(_expression(formula), declared)
        self._define(expr, assumption, name)

    def _define(self, expr: Expr, assumption: Boolean, name: str | None) -> None:
        assumption = bearing_on(expr, assumption)
        parameters = tuple(sorted(assumption.free_symbols, key=str))
        vars(self).update(expr=expr, assumption=assumption, parameters=parameters)
        vars(self).update(_name=name, _evaluators={})
        if not parameters:
            analyse(expr)  # raises where the formula is undefined

    @property
    def name(self) -> str:
        """The catalogue name that it was given by, or else its formula."""
        return self._name or plain(self.expr)

    @property
    def shape(self) -> Shape:
        """The analytic pieces of the loss, and the points between them."""
        self._require_values()
        return shape_of(self.expr)

    def _require_values(self) -> None:
        if self.parameters:
            first = self.parameters[0]
            raise SurrogateError(
                f"The loss {self} has free parameters ({', '.join(map(str, self.parameters))}), "
                f"but this needs their values; fix them with loss.at({first}=...) or "
                f"--set {first}=VALUE."
            )

    def at(self, setting: Mapping[Any, Any] | None = None, /, **values: float | str | Expr) -> Loss:
        """Fix some parameters, by keyword or from a mapping such as a verdict's ``setting``.

        A float stands for the decimal that it prints as.

        >>> Loss("exp(-a*m)", assume="a > 0").at(a=0.1)
        Loss('exp(-m/10)')
        """
        if not isinstance(setting, Mapping | None):
            raise SurrogateError(f"{setting!r} names no parameter; write it as at(a={setting}).")
        values = {str(name): value for name, value in (setting or {}).items()} | values
        by_name = {spelt_out(parameter.name): parameter for parameter in self.parameters}
        for name in values:
            if spelt_out(name) not in by_name:
                remedy = f"set one of {', '.join(by_name)}" if by_name else "it has none to set"
                raise SurrogateError(f"{name!r} is not a parameter of {self}; {remedy}.")
        fixed = {by_name[spelt_out(n)]: exact_number(value, n) for n, value in values.items()}
        remaining = substitute(self.assumption, fixed, decided)
        if remaining is S.false:
            given = ", ".join(f"{name} = {plain(value)}" for name, value in fixed.items())
            raise SurrogateError(
                f"{given} breaks the assumption {plain(self.assumption)}; choose a value that "
                "meets it, or change the assumption."
            )
        expr = substitute(self.expr, fixed)
        check_formula(expr)
        # A parameter stays declared even if the values given already satisfy the assumption.
        for free in expr.free_symbols - remaining.free_symbols - {m}:
            remaining = nodes.connect(sympy.And, remaining, nodes.compare("==", free, free))
        loss = object.__new__(Loss)
        loss._define(expr, remaining, self._name)
        return loss

    @overload
    def __call__(self, margin: float) -> float: ...
    @overload
    def __call__(self, margin: ArrayLike) -> NDArray[np.float64]: ...
    def __call__(self, margin: Any) -> Any:
        """φ(m), elementwise, in double precision. At ±inf it is the limit."""
        return self._evaluator(0)(margin)

    @overload
    def subgradient(self, margin: float) -> float: ...
    @overload
    def subgradient(self, margin: ArrayLike) -> NDArray[np.float64]: ...
    def subgradient(self, margin: Any) -> Any:
        """φ′(m), elementwise. At a kink or jump, the slope nearest 0 between the one-sided ones."""
        return self._evaluator(1)(margin)

    @overload
    def curvature(self, margin: float) -> float: ...
    @overload
    def curvature(self, margin: ArrayLike) -> NDArray[np.float64]: ...
    def curvature(self, margin: Any) -> Any:
        """φ″(m) within a piece, elementwise. Where two pieces meet, that of the right-hand one."""
        return self._evaluator(2)(margin)

    def subdifferential(self, point: float | str | Expr) -> sympy.Set:
        """The exact set of slopes s with φ′(point−) ≤ s ≤ φ′(point+).

        For a convex loss this is the subdifferential, and in general it is the local (Fréchet)
        one: a single slope where φ is differentiable, and empty at a concave kink. It is also
        empty at a jump.

        >>> Loss("hinge").subdifferential(1), Loss("ramp").subdifferential(0)
        (Interval(-1, 0), EmptySet)
        """
        slopes = self.shape.slopes(exact_number(point, "point"))
        if slopes is None:
            return S.EmptySet
        left, right = slopes
        if left is S.Infinity or right is S.NegativeInfinity:
            return S.EmptySet
        unbounded = left is S.NegativeInfinity, right is S.Infinity
        order = 1 if any(unbounded) else sign_of(sympy.Add(right, -left))
        if order <= 0:
            return S.EmptySet if order else sympy.FiniteSet(left, evaluate=False)
        # Interval's own constructor would compare the ends again, in floating point.
        return Basic.__new__(sympy.Interval, left, right, *map(S, unbounded))

    def _evaluator(self, order: int) -> Evaluator:
        if order not in self._evaluators:
            from surrogate.losses.evaluation import Evaluator  # loads NumPy

            self._require_values()
            self._evaluators[order] = Evaluator(analyse(self.expr), order)
        return self._evaluators[order]

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"A Loss is immutable; make a new one instead of setting {name}.")

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Loss):
            return NotImplemented
        return (self.expr, self.assumption) == (other.expr, other.assumption)

    def __hash__(self) -> int:
        return hash((self.expr, self.assumption))

    def __getstate__(self) -> tuple[Any, Any, str | None]:
        return freeze(self.expr), freeze(self.assumption), self._name

    def __setstate__(self, state: tuple[Any, Any, str | None]) -> None:
        self._define(thaw(state[0]), thaw(state[1]), state[2])

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        assume = f", assume={plain(self.assumption)!r}" if self.parameters else ""
        return f"Loss({self.name!r}{assume})"

    def _repr_latex_(self) -> str:
        condition = rf",\quad {latex(self.assumption)}" if self.parameters else ""
        return rf"$\varphi(m) = {latex(self.expr)}{condition}$"


def as_loss(loss: LossLike) -> Loss:
    """The ``Loss`` for a catalogue name, a formula, an expression or a ``Loss``.

    >>> as_loss("Hinge")
    Loss('hinge')
    """
    if isinstance(loss, Loss):
        return loss
    return _cached_loss(loss) if isinstance(loss, (str, Basic)) else Loss(loss)


_cached_loss = lru_cache(maxsize=256)(Loss)


def _catalogue_name(text: str) -> str | None:
    """The entry that the whole text names, in any case and with _, - or a space between words."""
    key = re.sub("[ -]", "_", text.strip().lower())
    if key in ("0/1", "0_1"):
        raise SurrogateError(
            f"{text!r} is ambiguous, as it could be a constant; write zero_one for the 0/1 loss."
        )
    key = key.removesuffix("_loss")
    return key if key in CATALOGUE else None


def _expression(formula: object) -> Expr:
    if isinstance(formula, sympy.Lambda):
        return formula.expr
    if isinstance(formula, Expr):
        return formula
    if isinstance(formula, numbers.Real) and not isinstance(formula, bool):
        return exact_number(formula, "The loss")
    advice = "; to test a Python function against a loss, use audit" if callable(formula) else ""
    raise SurrogateError(
        f"The loss is {formula!r}, but it must be a formula, a catalogue name or a SymPy "
        f"expression; pass one such as 'max(0, 1 - m)' or 'hinge'{advice}."
    )
