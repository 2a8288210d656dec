"""What is true of a loss: verdicts, derivations and checked steps."""
