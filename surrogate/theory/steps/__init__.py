"""The step checker: derivations in which every step is proved before the next is taken."""

from surrogate.theory.steps.derivation import Derivation, StepError
from surrogate.theory.steps.statements import Step
from surrogate.theory.steps.writing import latex_document

__all__ = ["Derivation", "Step", "StepError", "latex_document"]
