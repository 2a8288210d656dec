"""Minimising A(a) + t·B(a) over a: the one problem behind ψ, conjugates and proximal maps."""
