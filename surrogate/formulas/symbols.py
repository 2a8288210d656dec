"""The symbol in which every loss is written."""

import sympy

m = sympy.Symbol("m", real=True)
