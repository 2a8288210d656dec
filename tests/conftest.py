"""Settings that all the tests share."""

import os

from hypothesis import settings

# The matrices here are tiny, and threads only slow them down. This must precede NumPy's import.
for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(name, "1")


def pytest_configure(config):
    """Make every property repeatable, unless a seed or a Hypothesis profile is asked for."""
    os.environ.pop("PYTEST_ADDOPTS", None)  # Some tests start a pytest of their own.
    if config.getoption("--hypothesis-profile") is None:
        repeatable = config.getoption("--hypothesis-seed") is None
        settings.register_profile(
            "repository", settings(), derandomize=repeatable, deadline=None, database=None
        )
        settings.load_profile("repository")
