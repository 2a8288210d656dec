"""Losses and penalties, each defined once in SymPy."""
