"""Certified fits of a linear classifier."""
