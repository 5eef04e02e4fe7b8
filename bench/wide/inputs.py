"""The trees and saved conversations that the cases start from."""

import atexit
import os
import shutil
import tempfile
from functools import cache
from pathlib import Path

from race.repos import ROOT

from .clients import Serve
from .model import Model, read

REAL_TREES = {
    "crate sources": Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo") / "registry/src",
    "node_modules": Path(__file__).resolve().parents[2] / "extension/node_modules",
}


def scratch() -> Path:
    """A new folder that lasts until the benchmark ends."""
    (ROOT / "wide").mkdir(parents=True, exist_ok=True)
    folder = tempfile.mkdtemp(dir=ROOT / "wide")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def fill(folder: Path, files: int) -> Path:
    for n in range(files):
        path = folder / f"pkg{n // 2000}/mod{n // 40}/item{n}.py"
        if n % 40 == 0:
            path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"def item{n}(value):\n    return value + {n}\n")
    return folder


def tree(files: int | str) -> Path:
    """A real tree by name, or a generated one that is kept for later runs. No case changes it."""
    if isinstance(files, str):
        return REAL_TREES[files]
    folder = ROOT / "wide" / f"tree-{files}"
    if not (folder / "ready").exists():
        (fill(folder, files) / "ready").touch()
    return folder


@cache
def saved(steps: int, copies: int = 1) -> tuple[Path, Path, str]:
    """A workspace, a home with `copies` of one conversation of real reads, and one of their ids."""
    folder, home = fill(scratch(), 200), scratch()
    paths = [str(path.relative_to(folder)) for path in sorted(folder.rglob("*.py"))]
    with Serve(folder, home, Model([read(paths[n % 200]) for n in range(steps)])) as client:
        client.open()
        client.task()
        for _ in range(copies - 1):
            client.call("conversation/fork")
    assert client.conversation
    return folder, home, client.conversation
