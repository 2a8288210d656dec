"""How a student's interpreter is started: in bubblewrap, as another user, or unconfined."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

from surrogate.errors import SurrogateError

Confinement = Literal["bubblewrap", "nobody", "none"]

MEMORY = 512 * 2**20
PACKAGE = Path(__file__).resolve().parents[1]

_NOBODY = 65534
_SYSTEM = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/usr/share/zoneinfo"),
    *("/etc/ld.so.cache", "/etc/alternatives"),
)
_ENVIRONMENT = {
    "CI": "true",  # Hypothesis then has a fixed seed, no deadline and no database.
    "MPLBACKEND": "agg",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")},
}


def launch(confinement: Confinement, scratch: str, stderr: int) -> subprocess.Popen[bytes]:
    """Start the worker with pipes for its input and output, and none of our environment."""
    libraries = [str(folder) for folder in _libraries()]
    settings = {"libraries": libraries, "package": f"{PACKAGE}{os.sep}", "memory": MEMORY}
    worker = (PACKAGE / "course" / "worker.py").read_text(encoding="utf-8")
    # -S leaves .pth files unread, and with them the checkout behind an editable install.
    command = [os.path.realpath(sys.executable), "-SBP", "-c", worker, json.dumps(settings)]
    home = scratch
    identity: dict[str, Any] = {}
    if confinement == "bubblewrap":
        command, home = [*_bubblewrap(), *command], "/tmp"
    elif confinement == "nobody":
        os.chown(scratch, _NOBODY, _NOBODY)
        identity = {"user": _NOBODY, "group": _NOBODY, "extra_groups": []}
    needed = {
        key: os.environ[key] for key in ("LD_LIBRARY_PATH", "SYSTEMROOT") if key in os.environ
    }
    folders = dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR"), home)
    return subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
        cwd=scratch,
        env=_ENVIRONMENT | needed | folders,
        start_new_session=True,
        **identity,
    )


@cache
def obstacle(confinement: Confinement) -> str | None:
    """Why the worker cannot start in this way here, or None if it can."""
    if confinement == "bubblewrap" and sys.platform != "linux":
        return "bubblewrap runs only on Linux"
    if confinement == "bubblewrap" and not shutil.which("bwrap"):
        return "bubblewrap is not installed (on Debian or Ubuntu: apt install bubblewrap)"
    with tempfile.TemporaryDirectory() as scratch:
        try:
            output, errors = launch(confinement, scratch, subprocess.PIPE).communicate()
        except OSError as error:
            return str(error)
    if output.strip() == b"{}":
        return None
    return errors.decode(errors="replace").strip().rpartition("\n")[2] or "it ended at once"


def require(confinement: Confinement) -> None:
    """Refuse to go on unless the confinement works on this machine."""
    if confinement != "none" and (reason := obstacle(confinement)):
        raise SurrogateError(
            f"No sandbox works here, so other people's code will not be run: {reason}. "
            "Grade on Gradescope (surrogate assignment gradescope), in WSL or a Linux container "
            "with bubblewrap, or pass --no-sandbox if you trust the code."
        )


def _libraries() -> list[Path]:
    """The folders of installed packages, without the folders of anyone's own work."""
    numpy = find_spec("numpy")
    assert numpy is not None
    assert numpy.origin is not None
    installed = [Path(p) for p in sys.path if Path(p).name in ("site-packages", "dist-packages")]
    folders = [*installed, Path(numpy.origin).parents[1]]
    return list(dict.fromkeys(folder.resolve() for folder in folders if folder.is_dir()))


@cache
def _bubblewrap() -> list[str]:
    """A command prefix that shows Python and its libraries, read-only, and nothing else.

    Whole prefixes are never shown: a prefix may be the home folder, a project, or a /usr with
    the submissions in /usr/src.
    """
    program = shutil.which("bwrap") or "bwrap"
    base = Path(sys.base_prefix)
    python = [base / "lib", base / sys.platlibdir, Path(sysconfig.get_path("stdlib")).parent]
    python += [path.resolve() for path in python]
    python += [Path(sys.executable).resolve(), Path(sys.prefix, "pyvenv.cfg").resolve()]
    shown = sorted(
        {path for path in (*map(Path, _SYSTEM), *python, *_libraries()) if path.exists()}
    )
    shown = [path for path in shown if not any(parent in shown for parent in path.parents)]

    command = [program, "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    command += ["--proc", "/proc", "--dev", "/dev", "--remount-ro", "/dev"]
    if b"--size" in subprocess.run([program, "--help"], capture_output=True).stdout:
        command += ["--size", str(2**25)]  # Bubblewrap before 0.7 cannot limit /tmp.
    command += ["--tmpfs", "/tmp", "--chdir", "/tmp"]
    for path in shown:
        command += ["--ro-bind", str(path), str(path)]
    for path in shown:
        copies = set(path.glob("python*/*-packages/surrogate"))
        for package in (PACKAGE, *(folder / "surrogate" for folder in _libraries())):
            if package.is_dir() and package.is_relative_to(path.resolve()):
                copies.add(path / package.relative_to(path.resolve()))
        for copy in sorted(copies):
            command += ["--tmpfs", str(copy), "--remount-ro", str(copy)]
    return [*command, "--remount-ro", "/"]
