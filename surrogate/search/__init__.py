"""Finds the proofs that the kernel checks. It is not trusted, and knows nothing of losses."""
