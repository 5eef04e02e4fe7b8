"""The agents under test. The race knows how to start them."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from race import peers
from race.wire import Json


@dataclass(frozen=True)
class Agent:
    peer: Callable[[str, int], peers.Peer]
    json_flags: Sequence[str]
    # Chat Completions does not mark a result as an error, so that comes from the agent's events.
    failure: Callable[[Json], tuple[str, str] | None]  # a failed call's id and result

    def failed_calls(self, log: Path) -> list[str]:
        lines = log.read_bytes().splitlines()
        events = (json.loads(line) for line in lines if line[:2] == b'{"' and line[-1:] == b"}")
        return list(dict(filter(None, map(self.failure, events))).values())


def _harness_failure(event: Json) -> tuple[str, str] | None:
    item = event.get("item") or {}
    if item.get("kind") == "tool" and item["status"] in ("failed", "refused"):
        return item["id"], item["output"]
    return None


def _pi_failure(event: Json) -> tuple[str, str] | None:
    if event.get("type") == "tool_execution_end" and event["isError"]:
        parts = event["result"]["content"]
        return event["toolCallId"], "".join(part.get("text", "") for part in parts)
    return None


AGENTS = {
    "harness": Agent(peers.harness, ["--json"], _harness_failure),
    "pi": Agent(peers.pi, ["--mode", "json"], _pi_failure),
}
