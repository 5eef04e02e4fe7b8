"""One run of the host, and the lines of JSON that it speaks."""

import json
import subprocess
import threading
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from race.peers import HARNESS_HOST, KEY
from race.repos import BASE_ENV
from race.trial import _rss_kib
from race.wire import Json

from .model import TIMEOUT_S

SAMPLE_S = 0.01


class Process:
    def __init__(self, arguments: Sequence[str], folder: Path, home: Path) -> None:
        (home / "tmp").mkdir(parents=True, exist_ok=True)
        env = {**BASE_ENV, "HOME": str(home), "TMPDIR": str(home / "tmp"), "HARNESS_API_KEY": KEY}
        self._log = home / "stderr"
        with self._log.open("wb") as log:
            self.child = subprocess.Popen(
                [HARNESS_HOST, *arguments],
                cwd=folder,
                env=env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        self.peak_mb = 0.0
        self._proc = Path("/proc", str(self.child.pid))
        self._ids = count(1)
        self._lines: SimpleQueue[bytes] = SimpleQueue()
        self._ended = threading.Event()
        threading.Thread(target=self._read, daemon=True).start()
        threading.Thread(target=self._watch_memory, daemon=True).start()

    def _read(self) -> None:
        assert self.child.stdout
        for line in self.child.stdout:
            self._lines.put(line)
        self._lines.put(b"")
        self._ended.set()

    def _watch_memory(self) -> None:
        while not self._ended.wait(SAMPLE_S):
            self.peak_mb = max(self.peak_mb, _rss_kib(self._proc)[1] * 1024 / 1e6)

    def cpu_ms(self) -> float:
        threads = self._proc.glob("task/*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e6

    def send(self, **message: Any) -> None:
        assert self.child.stdin
        self.child.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.child.stdin.flush()

    def until(self, marker: bytes, test: Callable[[Json], bool] = lambda _: True) -> Json:
        """Parses only the lines that hold `marker`, so that the time is the host's."""
        while line := self._lines.get(timeout=TIMEOUT_S):
            if b'"secrets/apiKey"' in line[:200]:
                self.send(id=json.loads(line)["id"], result=KEY)
            elif marker in line and test(message := json.loads(line)):
                return dict(message)
        raise AssertionError(f"the host ended: {self._log.read_text()[-400:]}")

    def ask(self, method: str, **params: Any) -> int:
        number = next(self._ids)
        self.send(id=number, method=method, params=params)
        return number

    def result(self, number: int) -> Any:
        answer = self.until(
            b'"id":%d' % number, lambda it: "method" not in it and it["id"] == number
        )
        assert "error" not in answer, answer
        return answer["result"]

    def call(self, method: str, **params: Any) -> Any:
        return self.result(self.ask(method, **params))

    def wait(self) -> int:
        assert self._ended.wait(TIMEOUT_S), "the host did not end"
        return self.child.wait()

    def output(self) -> str:
        """Waits for a command to succeed."""
        text = b"".join(iter(lambda: self._lines.get(timeout=TIMEOUT_S), b"")).decode()
        assert self.wait() == 0, self._log.read_text()[-400:]
        return text

    def close(self) -> None:
        assert self.child.stdin
        self.child.stdin.close()
        if not self._ended.wait(10):
            self.child.kill()
        self.child.wait()
