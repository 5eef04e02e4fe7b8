"""One agent on one task."""

import json
import subprocess
import tempfile
import time
from dataclasses import asdict, dataclass
from pathlib import Path

from . import failures, sandbox, transcript
from .agents import AGENTS
from .relay import Endpoint, Limits, Relay
from .results import Result
from .tasks import Task


@dataclass(frozen=True)
class Prices:
    """US dollars for a million tokens."""

    fresh: float
    cached: float
    output: float


def _wait(process: subprocess.Popen[bytes], relay: Relay, deadline: float) -> str:
    """Returns how the attempt ended."""
    while not relay.limit_reached and time.monotonic() < deadline:
        if (status := process.poll()) is not None:
            return f"exit status {status}" if status else "finished"
        time.sleep(0.05)
    return relay.limit_reached or "time limit"


def _converse(
    name: str, task: Task, endpoint: Endpoint, limits: Limits, scratch: Path, log: Path
) -> tuple[Relay, str]:
    agent = AGENTS[name]
    peer = agent.peer(endpoint.model, endpoint.window)
    argv, env = peer.prepare(f"http://127.0.0.1:{sandbox.PORT}", scratch / "home")
    argv += [*agent.json_flags, task.prompt]
    with log.open("wb") as out:
        prefix = sandbox.command(scratch, [peer.install])
        process, listener = sandbox.start_with_listener(prefix, argv, env, out)
    with Relay(listener, endpoint, limits) as relay:
        try:
            return relay, _wait(process, relay, time.monotonic() + limits.seconds)
        finally:
            process.kill()
            process.wait()
            relay.shutdown()


def run(
    name: str,
    label: str,
    task: Task,
    endpoint: Endpoint,
    limits: Limits,
    prices: Prices | None,
    out: Path,
) -> Result:
    """Leaves the transcript, the raw steps, the agent's events and the result in `out`."""
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        scratch, log = Path(folder), out / "events.log"
        task.lay_out(scratch)
        started = time.monotonic()
        relay, ending = _converse(name, task, endpoint, limits, scratch, log)
        seconds, steps = time.monotonic() - started, list(relay.steps)
        _, diff = sandbox.shell(scratch, "git add -AN && git diff HEAD")
        solved, verdict = sandbox.shell(scratch, task.check, steps[-1].text if steps else "")
    if not steps and ending != "time limit":
        raise SystemExit(f"{name} got no reply from the model: {relay.error or f'see {log}'}")

    tokens_in = sum(step.tokens_in for step in steps)
    cached = sum(step.tokens_cached for step in steps)
    tokens_out = sum(step.tokens_out for step in steps)
    cost = None
    if prices:
        prompt = (tokens_in - cached) * prices.fresh + cached * prices.cached
        cost = (prompt + tokens_out * prices.output) / 1e6
    if relay.error:
        ending = "endpoint error"
    elif tokens_out >= limits.output_tokens:
        ending = "output limit"
    result = Result(
        agent=label,
        model=endpoint.model,
        group=f"{task.size} {task.half}",
        task=task.name,
        solved=solved,
        ending=ending,
        steps=len(steps),
        calls=sum(len(step.calls) for step in steps),
        failures=failures.count(AGENTS[name].failed_calls(log), steps),
        tokens_in=tokens_in,
        tokens_out=tokens_out,
        cost=cost,
        seconds=seconds,
    )
    parts = [
        f"# {task.name}: {'solved' if solved else 'not solved'}, {ending} {relay.error}".rstrip(),
        *transcript.render(steps, relay.unanswered),
        "## Outcome",
        transcript.block("changes", diff),
        transcript.block("check", verdict),
    ]
    (out / "transcript.md").write_text("\n\n".join(parts) + "\n", errors="replace")
    (out / "steps.jsonl").write_text("".join(json.dumps(asdict(step)) + "\n" for step in steps))
    result.save(out)
    return result
