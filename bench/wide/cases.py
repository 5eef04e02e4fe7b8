"""What is timed. Each case also checks that the work really happened."""

import os
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from race.wire import Call
from race.workloads import Metrics

from .clients import Client, FullClient, Serve, Terminal
from .inputs import REAL_TREES, fill, saved, scratch, tree
from .model import Model, read, search, shell, wait_until, words, write

# It may write, so it runs between two checkpoints, but it leaves the tree as it is.
WATCHED = 'touch "$TMPDIR/mark"'
SUMMARY_PATH = "/v1/chat/completions"
PAGE_LINES = 500


@contextmanager
def timed(metrics: Metrics, name: str) -> Iterator[None]:
    started = time.monotonic()
    yield
    metrics[f"{name}, ms"] = (time.monotonic() - started) * 1e3


@contextmanager
def after_task(kind: type[Client], folder: Path, home: Path, model: Model) -> Iterator[Client]:
    with kind(folder, home, model) as client:
        client.open()
        client.task()
        yield client


def memory(client: Client) -> Metrics:
    """A process can end before the first sample."""
    return {"peak RSS, MB": client.host.peak_mb} if client.host.peak_mb else {}


def large_tree(kind: type[Client], home: Path, files: int | str) -> Metrics:
    found_once = search(r"item1999\(|fn from_utf16_lossy|function isBuffer\(")
    model = Model([*[found_once, shell(WATCHED)] * 2, search("return"), Call("list_files", {})])
    with after_task(kind, tree(files), home, model) as client:
        assert any(home.glob(".coding-harness/**/latest")), "no checkpoint was taken"
        _, first, found, later, found_everywhere, listed = model.step_ms
        metrics = {
            "text search, ms": found,
            "search for a common word, ms": found_everywhere,
            "listing, ms": listed,
            "first command, ms": first,
            "next command, ms": later,
        }
        if isinstance(client, Serve):
            for name, query in (("@ search, first key", "i"), ("@ search, next key", "it")):
                with timed(metrics, name):
                    assert client.host.call("files/find", query=query)
        return metrics | memory(client)


def diff(kind: type[Client], home: Path, lines: int) -> Metrics:
    """Every tenth line changes."""
    path = scratch() / "long.py"
    path.write_text("".join(f"value_{n} = {n}\n" for n in range(lines)))
    text = "".join(f"value_{n} = {n if n % 10 else -1}\n" for n in range(lines))
    # An overwrite is refused until the model has read the whole file.
    pages = [
        Call("read_file", {"path": path.name, "start_line": n + 1, "end_line": n + PAGE_LINES})
        for n in range(0, lines, PAGE_LINES)
    ]
    model = Model([*pages, write(path.name, text)])
    with after_task(kind, path.parent, home, model) as client:
        assert path.read_text() == text
        metrics = {"write, ms": model.step_ms[-1]}
        if isinstance(client, Serve):
            with timed(metrics, "hunks"):
                item = client.last_end["id"]
                assert client.call("diff/hunks", item=item, absolutePath=str(path))["hunks"]
        return metrics


def revert(kind: type[Client], home: Path, files: int) -> Metrics:
    folder = fill(scratch(), files)
    model = Model([shell("for file in */*/*.py; do echo '# changed' >> $file; done")])

    def changed() -> int:
        return sum("changed" in path.read_text() for path in folder.rglob("*.py"))

    with after_task(kind, folder, home, model) as client:
        assert changed() == files
        metrics = {"command that changes all, ms": model.step_ms[0]}
        if isinstance(client, FullClient):
            with timed(metrics, "preview and revert"):
                client.revert()
            assert changed() == 0
        return metrics


def conversations(kind: type[Client], _: Path, count: int) -> Metrics:
    folder, home, _id = saved(20, count)
    metrics: Metrics = {}
    with kind(folder, home, Model()) as client:
        with timed(metrics, "list"):
            assert client.count_conversations() == count
        if isinstance(client, FullClient):
            with timed(metrics, "search"):
                assert client.count_matches("return VALUE") == count
    return metrics


def long_conversation(kind: type[Client], home: Path, steps: int) -> Metrics:
    folder, original, conversation = saved(steps)
    shutil.copytree(original, home, dirs_exist_ok=True)
    metrics: Metrics = {}
    model = Model()
    with kind(folder, home, model) as client:
        with timed(metrics, "resume and one reply"):
            client.open(conversation)
            client.task()
        assert model.exchanges[0].body.count(b'"tool_call_id"') == steps
        metrics |= memory(client)
        if isinstance(client, FullClient):
            with timed(metrics, "export"):
                client.export(home / "export.json")
            assert (home / "export.json").read_text().count("return value") >= steps
            with timed(metrics, "compact"):
                client.begin_compaction()
                client.compaction_ended()
            assert SUMMARY_PATH in model.side_requests
    return metrics


def stop_compacting(kind: type[Client], home: Path, steps: int) -> Metrics:
    folder, original, conversation = saved(steps)
    shutil.copytree(original, home, dirs_exist_ok=True)
    metrics: Metrics = {}
    model = Model().never_summarise()
    with kind(folder, home, model) as client:
        if isinstance(client, FullClient):
            client.open(conversation)
            client.begin_compaction()
            wait_until(lambda: SUMMARY_PATH in model.side_requests)
            with timed(metrics, "Stop"):
                client.stop()
                client.compaction_ended()
    return metrics


def argument(kind: type[Client], home: Path, megabytes: int) -> Metrics:
    path, text = scratch() / "data.txt", 'a "quoted" line, é\n' * (megabytes * 50_000)
    model = Model([write(path.name, text)])
    with kind(path.parent, home, model) as client:
        client.open()
        client.begin()
        client.outcome()
        ended = time.monotonic()
        assert path.read_text() == text
        return {"to the task's end, ms": (ended - model.exchanges[0].replied) * 1e3} | memory(
            client
        )


def flood(kind: type[Client], home: Path, megabytes: int) -> Metrics:
    model = Model([shell(f"yes 'a line of output' | head -c {megabytes}000000; echo the''end")])
    with after_task(kind, scratch(), home, model) as client:
        assert model.was_told("theend")
        return {"command, ms": model.step_ms[0]} | memory(client)


def stream(kind: type[Client], home: Path, deltas: int) -> Metrics:
    model = Model(answer=words(deltas))
    with after_task(kind, scratch(), home, model):
        return {"to the task's end, ms": (time.monotonic() - model.exchanges[0].replied) * 1e3}


def reads(kind: type[Client], home: Path, steps: int) -> Metrics:
    model = Model([read(f"pkg0/mod{n // 40}/item{n}.py") for n in range(steps)])
    with after_task(kind, tree(20_000), home, model):
        assert model.was_told(f"return value + {steps - 1}")
        return {"last 20 steps, ms": median(model.step_ms[-20:])}


def stop(kind: type[Client], home: Path, files: int) -> Metrics:
    """Each state is a model, and how many seconds after its first reply Stop comes."""
    states = {
        "waiting for the model": (Model(hang_at=0), 0.1),
        "streaming": (Model(answer=words(2000), hang_at=0.5), 0.1),
        "asking for approval": (Model([write("new.txt", "new")]), 0.1),
        "receiving 10 MB": (Model([write("new.txt", "a line\n" * 1_400_000)]), 0.03),
        "searching": (Model([search(r"\w{9}\d\s{9}")] * 2, hang_at=0), 0.01),
        "first checkpoint": (Model([shell(WATCHED)], hang_at=0), 0.05),
    }
    metrics: Metrics = {}
    for state, (model, delay) in states.items():
        mode = "bypass" if state == "first checkpoint" else "ask"
        with kind(tree(files), home, model, mode) as client:
            client.open()
            client.begin()
            wait_until(model.exchanges.__len__)
            time.sleep(delay)
            with timed(metrics, state):
                client.stop()
                assert client.outcome() == "cancelled"
    mark = home / "tmp/running"
    os.mkfifo(mark)
    with kind(tree(files), home, Model([shell(f"sleep 60 > {mark}")])) as client:
        client.open()
        client.begin()
        # The pipe opens when the command starts, and ends when the command has been killed.
        with mark.open() as output, timed(metrics, "a command, until its changes are listed"):
            with timed(metrics, "a command, until it is dead"):
                client.stop()
                output.read()
            assert client.outcome() == "cancelled"
    return metrics


def idle(kind: type[Client], home: Path, seconds: int) -> Metrics:
    if kind is Terminal:
        return {}
    with after_task(kind, fill(scratch(), 200), home, Model([shell(WATCHED)])) as client:
        time.sleep(0.5)
        before = client.host.cpu_ms()
        time.sleep(seconds)
        return {"CPU, ms": client.host.cpu_ms() - before} | memory(client)


@dataclass(frozen=True)
class Case:
    measure: Callable[[type[Client], Path, Any], Metrics]
    unit: str
    sizes: Sequence[int | str]


CASES = {
    "tree": Case(large_tree, "files", [20_000, 200_000, *REAL_TREES]),
    "diff": Case(diff, "lines", [5_000, 50_000]),
    "revert": Case(revert, "files", [500, 5_000]),
    "saved": Case(conversations, "conversations", [200, 2_000]),
    "long": Case(long_conversation, "steps", [500, 5_000]),
    "compacting": Case(stop_compacting, "steps", [5_000]),
    "argument": Case(argument, "MB", [1, 10]),
    "output": Case(flood, "MB", [20, 200]),
    "reply": Case(stream, "deltas", [5_000, 50_000]),
    "reads": Case(reads, "steps", [100, 1_000]),
    "stop": Case(stop, "files", [20_000, 200_000]),
    "idle": Case(idle, "s", [2]),
}
