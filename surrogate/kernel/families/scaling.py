"""Checking that a formula is c·φ₀(k·m + s) + b, with no parameter in φ₀."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import sympy

from surrogate.formulas import nodes
from surrogate.formulas.symbols import m
from surrogate.kernel.families.cases import Case
from surrogate.kernel.families.ratios import ONE, ZERO, Ratio
from surrogate.kernel.families.splitting import is_met, power, value_of
from surrogate.kernel.prover import require


class Form(NamedTuple):
    """scale·core + offset. Without a core, the scale is zero; with one, it is not."""

    scale: Ratio
    core: Any
    offset: Ratio


class Scaling:
    """Rewrites formulas, in one case, as functions of k·m + s with k > 0."""

    def __init__(self, case: Case, rate: Any, shift: Any) -> None:
        self.case = case
        k, s = value_of(case, rate), value_of(case, shift)
        side = case.sign(k)
        require(side, "the margin is scaled by zero")
        self.rate, self.shift = k * side, s * side

    def outermost(self, expr: Any) -> Form:
        """The form with a positive scale, and with no offset if the core can take that in."""
        form = self._form(expr)
        require(form.core is not None, "the loss is constant")
        if not self.case.unknowns.symbols(form.offset / form.scale):
            form = self._pure(form)
        return self._positive(form)

    def _form(self, expr: Any) -> Form:
        if m not in expr.free_symbols:
            return Form(ZERO, None, value_of(self.case, expr))
        if expr == m:
            return Form(ONE / self.rate, m, -self.shift / self.rate)
        if expr.is_Piecewise:
            conditions = [self._condition(branch.args[1]) for branch in expr.args]
            scale, values, offset = self._common([branch.args[0] for branch in expr.args])
            return Form(scale, nodes.piecewise(*zip(values, conditions, strict=True)), offset)
        if expr.func in (sympy.Max, sympy.Min):
            scale, values, offset = self._common(expr.args)
            return Form(scale, nodes.extremum(expr.func, *values), offset)
        if expr.is_Pow:
            return self._power(*expr.args)
        forms = [self._form(arg) for arg in expr.args]
        if expr.is_Add:
            scale = next(form.scale for form in forms if form.scale)
            core = nodes.add(*(self._over(form._replace(offset=ZERO), scale) for form in forms))
            return Form(scale, core, sum((form.offset for form in forms), ZERO))
        if expr.is_Mul:
            return self._product(forms)
        if expr.func in (sympy.Abs, sympy.sign, sympy.Heaviside):
            scale, core, _ = self._positive(self._pure(forms[0]))
            step = expr.func(core, *expr.args[1:], evaluate=False)
            require(not any(arg.free_symbols for arg in expr.args[1:]), "a step has a parameter")
            return Form(scale if expr.func is sympy.Abs else ONE, step, ZERO)
        (argument,) = forms
        return Form(ONE, nodes.apply(expr.func, self._over(argument, ONE)), ZERO)

    def _constant(self, ratio: Ratio) -> Any:
        unknowns = self.case.unknowns
        ratio = unknowns.reduce(ratio)
        require(not unknowns.symbols(ratio), "a parameter does more than scale or shift")
        return unknowns.expression(ratio)

    def _over(self, form: Form, scale: Ratio) -> Any:
        """A form divided by a scale, which must leave no parameter."""
        offset = self._constant(form.offset / scale)
        if form.core is None:
            return offset
        return nodes.add(nodes.multiply(self._constant(form.scale / scale), form.core), offset)

    def _pure(self, form: Form) -> Form:
        return Form(form.scale, self._over(form, form.scale), ZERO)

    def _positive(self, form: Form) -> Form:
        if self.case.sign(form.scale) > 0:
            return form
        return Form(-form.scale, nodes.negate(form.core), form.offset)

    def _product(self, forms: list[Form]) -> Form:
        moving = [form for form in forms if form.core is not None]
        scale, core, offset = moving[0]
        if len(moving) > 1:
            moving = [self._pure(form) for form in moving]
            scale, core, offset = ONE, nodes.multiply(*(form.core for form in moving)), ZERO
            for form in moving:
                scale *= form.scale
        for form in forms:
            if form.core is None:
                require(not self.case.is_zero(form.offset), "a factor is zero")
                scale, offset = scale * form.offset, offset * form.offset
        return Form(scale, core, offset)

    def _power(self, base: Any, exponent: Any) -> Form:
        if m not in base.free_symbols and base.free_symbols:
            log = sympy.log(base, evaluate=False)
            return self._form(sympy.exp(nodes.multiply(exponent, log), evaluate=False))
        if exponent.free_symbols:
            parts = (self._over(self._form(part), ONE) for part in (base, exponent))
            return Form(ONE, nodes.power(*parts), ZERO)
        scale, core, _ = self._positive(self._pure(self._form(base)))
        size = power(self.case, scale, value_of(self.case, exponent))
        return Form(size, nodes.power(core, exponent), ZERO)

    def _common(self, exprs: Sequence[Any]) -> tuple[Ratio, list[Any], Ratio]:
        """One positive scale and one offset for several formulas, and the core of each."""
        forms = [self._form(expr) for expr in exprs]
        offset = forms[0].offset
        forms = [form._replace(offset=form.offset - offset) for form in forms]
        scale = next(filter(None, [f.scale for f in forms] + [f.offset for f in forms]), ONE)
        scale *= self.case.sign(scale)
        require(scale, "two branches are the same")
        return scale, [self._over(form, scale) for form in forms], offset

    def _condition(self, condition: Any) -> Any:
        if m not in condition.free_symbols:
            return sympy.true if is_met(self.case, condition) else sympy.false
        if condition.is_Relational:
            return nodes.compare(condition.rel_op, *self._common(condition.args)[1])
        require(isinstance(condition, sympy.And | sympy.Or), f"{condition} is not supported")
        return nodes.connect(condition.func, *map(self._condition, condition.args))
