"""Serves the local model."""

import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .install import BWRAP, HOME, OLLAMA, WEIGHTS

MODEL, WINDOW = "smollm3", 16_384
ADDRESS = ("127.0.0.1", 11434)
URL = f"http://{ADDRESS[0]}:{ADDRESS[1]}/v1"
CHILD = [str(BWRAP), "--dev-bind", "/", "/", "--die-with-parent"]


def leave_network() -> None:
    """Runs this program again in a namespace with only loopback, unless it is in one."""
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit(subprocess.call([*CHILD, "--unshare-net", sys.executable, *sys.orig_argv[1:]]))


@contextmanager
def serving(log: Path, threads: int) -> Iterator[None]:
    modelfile = WEIGHTS.with_suffix(".Modelfile")
    template = Path(__file__).with_name(modelfile.name).read_text()
    wanted = f"{template}PARAMETER num_ctx {WINDOW}\nPARAMETER num_thread {threads}\n"
    env = {"HOME": str(HOME), "OLLAMA_NO_CLOUD": "1", "OLLAMA_KEEP_ALIVE": "-1"}
    with log.open("wb") as out:
        # In a process namespace, the model's runner ends with the server.
        serve = [*CHILD, "--unshare-pid", str(OLLAMA), "serve"]
        server = subprocess.Popen(serve, env=env, stdout=out, stderr=out)
        try:
            while not _is_listening():
                if server.poll() is not None:
                    raise SystemExit(f"Ollama did not start. See {log}.")
                time.sleep(0.2)
            modelfile.write_text(wanted)
            create = [str(OLLAMA), "create", MODEL, "--file", str(modelfile)]
            subprocess.run(create, env=env, stdout=out, stderr=out, check=True)
            yield
        finally:
            server.terminate()
            server.wait()


def _is_listening() -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(ADDRESS) == 0
