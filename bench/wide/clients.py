"""The three ways to use the host. Checkpoints, the saved chat and the sandbox stay on."""

import signal
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, Self

from race.peers import CONTEXT
from race.wire import Json

from .model import Model
from .process import Process

WINDOW = "compaction.contextWindowTokens"


class Client(ABC):
    host: Process

    def __init__(self, folder: Path, home: Path, model: Model, mode: str = "bypass") -> None:
        self.folder, self.home, self.mode = folder, home, mode
        self.url = f"{model.url}/v1"
        self.flags = ["--base-url", self.url, "--model", "race", "--set", f"{WINDOW}={CONTEXT}"]
        self.conversation: str | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if hasattr(self, "host"):
            self.host.close()

    def task(self) -> None:
        self.begin()
        assert self.outcome() == "done"

    @abstractmethod
    def open(self, conversation: str | None = None) -> None: ...

    @abstractmethod
    def begin(self) -> None: ...

    @abstractmethod
    def stop(self) -> None: ...

    @abstractmethod
    def outcome(self) -> str:
        """Waits for the task's end."""

    @abstractmethod
    def count_conversations(self) -> int: ...


class FullClient(Client):
    """Has the features that the Agent Client Protocol has no words for."""

    @abstractmethod
    def count_matches(self, query: str) -> int: ...

    @abstractmethod
    def revert(self) -> None: ...

    @abstractmethod
    def export(self, path: Path) -> None: ...

    @abstractmethod
    def begin_compaction(self) -> None: ...

    @abstractmethod
    def compaction_ended(self) -> None: ...


class Serve(FullClient):
    last_end: Json

    def __enter__(self) -> Self:
        self.host = Process(["serve"], self.folder, self.home)
        user = {"baseUrl": self.url, "model": "race", WINDOW: CONTEXT}
        setup = {"roots": [str(self.folder)], "settings": {"user": user, "workspace": {}}}
        version = Process(["--version"], self.folder, self.home).output().split()[-1]
        self.host.call("initialize", protocol=1, version=version, configuration=setup)
        self.host.call("permissions/setMode", mode=self.mode)
        return self

    def call(self, method: str, **params: Any) -> Any:
        return self.host.call(method, conversation=self.conversation, **params)

    def open(self, conversation: str | None = None) -> None:
        self.conversation = self.host.call("conversation/open", id=conversation)["conversation"]

    def begin(self) -> None:
        self.host.ask("conversation/send", conversation=self.conversation, text="Go on.")
        # The host asks for the key before its first request.
        self.host.until(b"Waiting for the model")

    def stop(self) -> None:
        self.host.ask("conversation/stop", conversation=self.conversation)

    def outcome(self) -> str:
        self.last_end = self.host.until(b'"kind":"taskEnd"')["params"]["item"]
        self.host.until(b'"activity":null')
        return str(self.last_end["outcome"])

    def count_conversations(self) -> int:
        return len(self.host.call("conversations/list"))

    def count_matches(self, query: str) -> int:
        return len(self.host.call("conversations/list", query=query))

    def revert(self) -> None:
        target = {"kind": "lastTask"}
        fingerprint = self.call("undo/preview", target=target)["fingerprint"]
        self.call("undo/apply", target=target, fingerprint=fingerprint, skip=[])

    def export(self, path: Path) -> None:
        self.call("conversation/export", format="json", path=str(path))

    def begin_compaction(self) -> None:
        self.host.ask("conversation/compact", conversation=self.conversation, locally=False)
        self.host.until(b'"phase":"compacting"')

    def compaction_ended(self) -> None:
        self.host.until(b'"activity":null')


class Acp(Client):
    def __enter__(self) -> Self:
        self.host = Process(["acp", "--mode", self.mode, *self.flags], self.folder, self.home)
        self.host.call("initialize", protocolVersion=1)
        return self

    def open(self, conversation: str | None = None) -> None:
        place = {"cwd": str(self.folder), "mcpServers": []}
        if conversation:
            self.host.call("session/load", sessionId=conversation, **place)
        self.conversation = conversation or self.host.call("session/new", **place)["sessionId"]

    def begin(self) -> None:
        prompt = [{"type": "text", "text": "Go on."}]
        self._prompt = self.host.ask("session/prompt", sessionId=self.conversation, prompt=prompt)

    def stop(self) -> None:
        self.host.send(method="session/cancel", params={"sessionId": self.conversation})

    def outcome(self) -> str:
        return str(self.host.result(self._prompt)["stopReason"]).replace("end_turn", "done")

    def count_conversations(self) -> int:
        return len(self.host.call("session/list", cwd=str(self.folder))["sessions"])


class Terminal(FullClient):
    """Each action is a new process, so its time includes the start and loading the conversation."""

    def _start(self, *arguments: str) -> Process:
        self.__exit__()
        resume = ["--resume", self.conversation] if self.conversation else []
        self.host = Process([*arguments, *resume, *self.flags], self.folder, self.home)
        return self.host

    def open(self, conversation: str | None = None) -> None:
        self.conversation = conversation

    def begin(self) -> None:
        self._start("run", "Go on.", "--mode", self.mode, "--answers-on-stdin")

    def stop(self) -> None:
        self.host.child.send_signal(signal.SIGINT)

    def outcome(self) -> str:
        status = self.host.wait()
        return {0: "done", 130: "cancelled"}.get(status, f"exit status {status}")

    def count_conversations(self) -> int:
        return len(self._start("sessions", "--json").output().splitlines())

    def count_matches(self, query: str) -> int:
        return len(self._start("sessions", "--json", "--search", query).output().splitlines())

    def revert(self) -> None:
        self._start("revert", "--yes").output()

    def export(self, path: Path) -> None:
        self._start("export", "--force", str(path)).output()

    def begin_compaction(self) -> None:
        self._start("compact")

    def compaction_ended(self) -> None:
        assert self.outcome() in ("done", "cancelled")


CLIENTS: dict[str, type[Client]] = {"serve": Serve, "acp": Acp, "run": Terminal}
