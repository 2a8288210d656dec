"""Losses with parameters: a property is decided for all the allowed values at once.

The values are divided into cases, each a list of signs of polynomials in the parameters, and a
rule answers for a whole case. z3 is trusted for one thing: that a list of signs cannot occur.
"""

from surrogate.kernel.families.family import Family, FamilyDecision
from surrogate.kernel.families.goals import FamilyGoal

__all__ = ["Family", "FamilyDecision", "FamilyGoal"]
