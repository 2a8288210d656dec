"""Starts the `surrogate` command, which is also `python -m surrogate`."""

import atexit
import gc
import signal


def main() -> None:
    # Ctrl-C ends the process outright. A KeyboardInterrupt would wait for FLINT or HiGHS to
    # return, and in the middle of an import it can turn into another error.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Collecting among SymPy's long-lived objects, as they load and at exit, only costs time.
    gc.set_threshold(100_000, 20, 100)
    atexit.register(gc.freeze)

    from surrogate.cli.app import app
    from surrogate.cli.console import terminal

    with terminal():
        app(prog_name="surrogate")


if __name__ == "__main__":
    main()
