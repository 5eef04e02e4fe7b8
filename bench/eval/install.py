"""Installs what a run needs into cache folders, once."""

import filecmp
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from race.repos import ROOT as RACE_HOME

PROJECT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "coding-harness"
HOME = CACHE / "eval"
BWRAP = HOME / "bubblewrap/bin/bwrap"
OLLAMA = HOME / "ollama/bin/ollama"
QUANTIZE = CACHE / "llama/bin/llama-quantize"
WEIGHTS = HOME / "smollm3.gguf"
DOWNLOAD = """import sys, huggingface_hub as hub
hub.snapshot_download("HuggingFaceTB/SmolLM3-3B", local_dir=sys.argv[1],
                      allow_patterns=["*.json", "*.jinja", "*.safetensors"])"""


def _run(*command: str | Path, env: dict[str, str] | None = None) -> None:
    subprocess.run(command, env=env, stdout=sys.stderr, check=True)


def _conda(program: Path, package: str) -> None:
    if not program.exists():
        channel = ["--override-channels", "--channel", "conda-forge"]
        _run("micromamba", "create", "-qy", *channel, "--prefix", program.parents[1], package)


def programs() -> None:
    """The sandbox, pi, and the Node that pi and the tasks use."""
    _conda(BWRAP, "bubblewrap")
    installer, installed = PROJECT / "bench/race/install-peers", RACE_HOME / "install-peers-pi"
    if not (installed.exists() and filecmp.cmp(installer, installed, shallow=False)):
        _run(installer, "pi")


def local_model() -> None:
    """Ollama, and SmolLM3-3B in four bits."""
    _conda(OLLAMA, "ollama=0.24=cpu*")
    if WEIGHTS.exists():
        return
    _conda(QUANTIZE, "llama.cpp=*=cpu*")
    with tempfile.TemporaryDirectory(dir=HOME) as name:
        work, python = Path(name), sys.executable
        packages = ["gguf", "huggingface_hub", "numpy"]
        _run(python, "-m", "pip", "install", "--quiet", "--target", work / "python", *packages)
        env = {**os.environ, "PYTHONPATH": str(work / "python")}
        _run(python, "-c", DOWNLOAD, work / "model", env=env)
        _run(python, PROJECT / "scripts/smollm-to-gguf.py", work / "model", work / "f16", env=env)
        _run(QUANTIZE, work / "f16", work / "q4", "Q4_0")
        (work / "q4").rename(WEIGHTS)
