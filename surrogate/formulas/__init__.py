"""Text to SymPy, and SymPy to text or LaTeX. Nothing here proves anything."""
