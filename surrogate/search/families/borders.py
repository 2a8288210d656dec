"""The polynomials in the parameters alone along which some cases may end."""

from collections.abc import Iterable, Iterator
from typing import Any

from surrogate.kernel.families.cases import Case
from surrogate.kernel.families.ratios import Ratio, factor, variable
from surrogate.kernel.families.unknowns import FIRST_ROOT, Unknowns
from surrogate.kernel.prover import Prover


def borders(unknowns: Unknowns, cases: Iterable[Case]) -> list[Ratio]:
    """Simplest first. One in a single parameter comes with `parameter − root` for each root."""
    found = list(unknowns.parameters.values())
    pairs = {(border, case.roots): None for case in cases for border in case.borders}
    found += [p for border, roots in pairs for p in _without_roots(border, roots)]
    found = writable(unknowns, found)
    prover = Prover(unknowns.prover.guide)  # Guesses leave no steps behind.
    for polynomial in list(found):
        if not solved(unknowns, polynomial):
            chart = unknowns.chart(polynomial, prover)
            found += [p - lo for p, lo, _, _ in chart if isinstance(lo, Ratio)]
    return writable(unknowns, found)


def writable(unknowns: Unknowns, ratios: Iterable[Ratio]) -> list[Ratio]:
    """The distinct factors that have a parameter and a closed form, simplest first."""
    factors = dict.fromkeys(base for ratio in ratios for base, _ in factor(ratio)[1])
    kept = [p for p in factors if unknowns.is_explicit(p) and unknowns.symbols(p)]
    return sorted(kept, key=lambda p: (not solved(unknowns, p), p.top.total_degree(), len(p.top)))


def solved(unknowns: Unknowns, polynomial: Ratio) -> tuple[Any, Ratio, Ratio] | None:
    """The parameter p and the constants a and b, if the polynomial is a·p + b."""
    for index, symbol in enumerate(unknowns.parameters, 1):
        coefficients = polynomial.coefficients(index)
        if len(coefficients) == 2 and not any(map(unknowns.symbols, coefficients)):
            return symbol, coefficients[1], coefficients[0]
    return None


def _without_roots(polynomial: Ratio, roots: tuple[Any, ...]) -> Iterator[Ratio]:
    """Eliminates the roots of a case by resultants, the latest first."""
    index = max(polynomial.variables, default=0)
    if index < FIRST_ROOT:
        yield polynomial
        return
    equation = roots[index - FIRST_ROOT][0].at(variable(index))
    for base, _ in factor(Ratio(polynomial.top.resultant(equation.top, index)))[1]:
        yield from _without_roots(base, roots)
