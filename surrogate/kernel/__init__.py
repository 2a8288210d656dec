"""The trusted core: exact terms, balls, series, proof steps and what each property requires."""
