"""The best-known margin losses, as formulas only. Every fact about them is derived."""

from collections.abc import Mapping
from types import MappingProxyType

CATALOGUE: Mapping[str, str] = MappingProxyType(
    {
        "zero_one": "Piecewise((1, m <= 0), (0, True))",
        "hinge": "Max(0, 1 - m)",
        "squared": "(1 - m)**2",
        "squared_hinge": "Max(0, 1 - m)**2",
        "logistic": "log(1 + exp(-m))",
        "logistic_base2": "log(1 + exp(-m))/log(2)",
        "exponential": "exp(-m)",
        "perceptron": "Max(0, -m)",
        "absolute": "Abs(1 - m)",
        "smooth_hinge": "Piecewise((1/2 - m, m <= 0), ((1 - m)**2/2, m < 1), (0, True))",
        "modified_huber": "Piecewise((Max(0, 1 - m)**2, m >= -1), (-4*m, True))",
        "epsilon_insensitive": "Max(0, Abs(1 - m) - 1/10)",
        "double_hinge": "Max(0, -m, (1 - m)/2)",
        "dwd": "Piecewise((1 - m, m <= 1/2), (1/(4*m), True))",
        "madaboost": "Piecewise((1 - m, m <= 0), (exp(-m), True))",
        "probit": "-log(erfc(-m/sqrt(2))/2)",
        "unhinged": "1 - m",
        "ramp": "Min(1, Max(0, 1 - m))",
        "sigmoid_tanh": "1 - tanh(m)",
        "savage": "1/(1 + exp(2*m))**2",
        "tangent": "(2*atan(m) - 1)**2",
        "focal": "log(1 + exp(-m))/(1 + exp(m))**2",
    }
)
