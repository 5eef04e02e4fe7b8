"""The race's scripted server, for conversations too long to keep every request of."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count, pairwise
from typing import Self

from race.server import Server
from race.wire import CHAT, Call, Reply

TIMEOUT_S = 120
_ids = count()


class Model(Server):
    """Makes `calls`, then answers. With `hang_at`, it sends only that share of the answer."""

    def __init__(
        self,
        calls: Sequence[Call] = (),
        answer: Sequence[str] = ("Done.",),
        hang_at: float | None = None,
    ) -> None:
        script = [Reply(f"call_{next(_ids):08}", call=call) for call in calls]
        super().__init__(CHAT, [*script, Reply("answer", answer)], on_last=lambda: None)
        if hang_at is not None:
            self._replies[-1] = self._replies[-1][: int(len(self._replies[-1]) * hang_at)]

    def _answer(self, path: str, body: bytes, received: float) -> bytes:
        if len(self.exchanges) > 1:
            self.exchanges[-2] = replace(self.exchanges[-2], body=b"")
        return super()._answer(path, body, received)

    def never_summarise(self) -> Self:
        self._stock = b""
        return self

    @property
    def step_ms(self) -> list[float]:
        assert len(self.exchanges) == len(self._replies), "the task ended early"
        return [(b.received - a.replied) * 1e3 for a, b in pairwise(self.exchanges)]

    def was_told(self, text: str) -> bool:
        return text.encode() in self.exchanges[-1].body


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + TIMEOUT_S
    while not condition():
        assert time.monotonic() < deadline, "the host did not get that far"
        time.sleep(0.001)


def shell(command: str) -> Call:
    return Call("run_command", {"command": command})


def read(path: str) -> Call:
    return Call("read_file", {"path": path})


def search(regex: str) -> Call:
    return Call("search_text", {"query": regex, "is_regex": True})


def write(path: str, content: str) -> Call:
    return Call("write_file", {"path": path, "content": content})


def words(deltas: int) -> list[str]:
    return [f"w{n}" + ("\n" if n % 12 == 11 else " ") for n in range(deltas)]
