"""Namespaces for whatever runs a model's commands or code.

Inside are loopback, the system's programs, and a workspace and home folder whose paths never
change, so that a prompt cache holds from task to task. The checks and the user's files are not.
"""

import socket
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO

from race.repos import BASE_ENV
from race.repos import ROOT as RACE_HOME

from .install import BWRAP

WORKSPACE, HOME = "/project", "/home/user"
PORT = 8642
SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc", RACE_HOME / "node22"]
# A socket stays in the network namespace where it was made, whoever holds it.
HAND_OVER = f"""import os, socket, sys
listener = socket.create_server(("127.0.0.1", {PORT}))
with socket.socket(fileno=int(sys.argv[1])) as outside:
    socket.send_fds(outside, [b"."], [listener.fileno()])
os.execv(sys.argv[2], sys.argv[2:])"""


def command(scratch: Path, readable: Sequence[Path] = ()) -> list[str]:
    """A command's prefix. `scratch` holds the folders `workspace` and `home`."""
    argv = [str(BWRAP), "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    argv += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    argv += ["--bind", str(scratch / "home"), HOME, "--setenv", "HOME", HOME]
    argv += ["--bind", str(scratch / "workspace"), WORKSPACE, "--chdir", WORKSPACE]
    for path in map(str, (*SYSTEM, *readable)):
        argv += ["--ro-bind-try", path, path]
    return argv


def shell(scratch: Path, script: str, answer: str = "") -> tuple[bool, str]:
    """Runs a task's script, which finds the model's last reply in $ANSWER."""
    done = subprocess.run(
        [*command(scratch), "timeout", "--verbose", "-sKILL", "120", "bash", "-euc", script],
        env={**BASE_ENV, "ANSWER": answer[-50_000:].replace("\0", "")},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
    return done.returncode == 0, done.stdout.decode(errors="replace")


def start_with_listener(
    prefix: Sequence[str], argv: Sequence[str], env: Mapping[str, str], log: IO[bytes]
) -> tuple[subprocess.Popen[bytes], socket.socket]:
    """Starts `argv`, and returns the socket that listens on PORT in its namespace."""
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            process = subprocess.Popen(
                [*prefix, "python3", "-c", HAND_OVER, str(theirs.fileno()), *argv],
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[theirs.fileno()],
            )
        _, descriptors, _, _ = socket.recv_fds(ours, 1, 1)
    if not descriptors:
        raise SystemExit(f"The sandbox did not start. See {log.name}.")
    return process, socket.socket(fileno=descriptors[0])
