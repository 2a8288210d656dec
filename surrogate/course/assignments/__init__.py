"""The built-in assignments. Each is written just as an instructor writes their own."""
