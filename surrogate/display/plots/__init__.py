"""Plots on Matplotlib axes, and pictures as files."""
