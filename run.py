"""Sets up a private environment in .venv, then runs the demo or the tests.

python3 run.py demo [VIDEO]
python3 run.py test [PYTEST OPTIONS]    `-m thorough` runs the slower tests that it otherwise leaves out
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
HOME = ROOT / ".venv"
PYTHON = HOME / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(extras: str) -> None:
    """Install once for each version of the dependencies."""
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()[:16]
    stamp = HOME / f"installed-{digest}{extras}"
    if stamp.exists():
        return
    print("Installing tocai and its libraries into .venv; this takes a minute or two, once.", flush=True)
    if not any(HOME.glob("installed-*")):
        venv.create(HOME, with_pip=True, symlinks=os.name != "nt")  # as `python -m venv` makes one
    subprocess.run(
        [PYTHON, "-m", "pip", "install", "--quiet", "--editable", f".{extras}"], cwd=ROOT, check=True
    )
    stamp.touch()


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 (this script is what an older Python would run)
        sys.exit("tocai needs Python 3.11 or later.")
    if arguments[:1] == ["demo"]:
        install("")
        return subprocess.call([PYTHON, "-m", "tocai", *arguments])
    if arguments[:1] == ["test"]:
        install("[test]")
        options = ["-n", "auto", "--dist", "loadfile", "-m", "not thorough", *arguments[1:]]
        return subprocess.call([PYTHON, "-m", "pytest", *options], cwd=ROOT)
    print(__doc__, file=sys.stderr)
    return 2


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except subprocess.CalledProcessError:
        sys.exit("The installation failed; pip's own message is above.")
    except KeyboardInterrupt:
        sys.exit(130)
