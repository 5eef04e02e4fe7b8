"""Has a real model do tasks with hidden checks, through harness-host and through pi."""

import argparse
import os
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from race.peers import HARNESS_HOST

from . import attempt, install, ollama, results, tasks
from .agents import AGENTS
from .relay import Endpoint, Limits
from .tasks import Task

LIMITS = {
    "small": Limits(steps=8, output_tokens=400, seconds=600),
    "hard": Limits(steps=60, output_tokens=60_000, seconds=1800),
}


def _parser() -> argparse.ArgumentParser:
    subset = argparse.ArgumentParser(add_help=False)
    subset.add_argument("--size", choices=tasks.SIZES)
    subset.add_argument("--half", choices=tasks.HALVES)
    subset.add_argument("--tasks", nargs="+", metavar="NAME")
    parser = argparse.ArgumentParser(prog="scripts/eval", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("list", parents=[subset], help="name the tasks")
    commands.add_parser("check", parents=[subset], help="prove the checks, without a model")
    table = commands.add_parser("table", help="combine the results of several runs")
    table.add_argument("folders", nargs="+", type=Path)

    run = commands.add_parser("run", parents=[subset], help="run the tasks")
    run.add_argument("--agents", nargs="+", choices=list(AGENTS), default=list(AGENTS))
    run.add_argument("--label", default="", help="added to the agents' names, to tell builds apart")
    run.add_argument("--out", type=Path, help="the folder for results and transcripts")
    run.add_argument("--url", help="ends in /v1 or the like; the key comes from EVAL_API_KEY")
    run.add_argument("--model", help="the model's id at --url")
    run.add_argument("--window", type=int, default=128_000, help="that model's context, in tokens")
    run.add_argument("--no-temperature", action="store_true", help="for models that refuse 0")
    prices = ("IN", "CACHED", "OUT")
    run.add_argument("--prices", nargs=3, type=float, metavar=prices, help="$ a million tokens")
    run.add_argument("--threads", type=int, default=os.cpu_count(), help="for the local model")
    for limit in vars(LIMITS["small"]):
        usual = ", ".join(f"{size} {vars(limits)[limit]}" for size, limits in LIMITS.items())
        run.add_argument(f"--{limit.replace('_', '-')}", type=int, help=f"for each task ({usual})")
    return parser


def _choose(args: argparse.Namespace) -> list[Task]:
    every = tasks.load()
    if unknown := set(args.tasks or ()) - {task.name for task in every}:
        sys.exit(f"There is no task called {', '.join(sorted(unknown))}.")
    chosen = [
        task
        for task in every
        if args.size in (None, task.size)
        and args.half in (None, task.half)
        and task.name in (args.tasks or [task.name])
    ]
    return chosen or sys.exit("No task matches all of those options.")


def _check(chosen: list[Task]) -> int:
    install.programs()
    kinds = Counter((task.size, task.kind) for task in tasks.load())
    faulty = 0
    for task in chosen:
        with tempfile.TemporaryDirectory() as scratch:
            faults = task.faults(Path(scratch))
        if kinds[task.size, task.kind] % 2:
            faults.append("its kind does not split evenly into the halves")
        print(f"{task.name}: {'; '.join(faults) or 'ok'}", flush=True)
        faulty += bool(faults)
    print(f"{len(chosen) - faulty} of {len(chosen)} tasks are sound")
    return 1 if faulty else 0


def _run(args: argparse.Namespace, chosen: list[Task]) -> None:
    if bool(args.url) != bool(args.model):
        sys.exit("--url and --model go together. Without them, the local model runs.")
    if "harness" in args.agents and not HARNESS_HOST.is_file():
        sys.exit(f"There is no host at {HARNESS_HOST}.")
    install.programs()
    if not args.url:
        install.local_model()
        ollama.leave_network()
    out = args.out or install.HOME / "results" / time.strftime("%Y%m%d-%H%M%S")
    out.mkdir(parents=True, exist_ok=True)
    endpoint = Endpoint(
        url=(args.url or ollama.URL).rstrip("/"),
        model=args.model or ollama.MODEL,
        window=args.window if args.url else ollama.WINDOW,
        key=os.environ.get("EVAL_API_KEY", ""),
        temperature=None if args.no_temperature else 0,
    )
    prices = attempt.Prices(*args.prices) if args.prices else None
    given = {name: vars(args)[name] for name in vars(LIMITS["small"]) if vars(args)[name]}
    with ExitStack() as stack:
        if not args.url:
            stack.enter_context(ollama.serving(out / "ollama.log", args.threads))
        for name in args.agents:  # one agent at a time, so that its prompt stays in the cache
            label = f"{name} {args.label}".strip()
            for task in chosen:
                limits = replace(LIMITS[task.size], **given)
                folder = out / label.replace(" ", "-") / task.half / task.name
                result = attempt.run(name, label, task, endpoint, limits, prices, folder)
                outcome = f"{'solved' if result.solved else 'not solved'}, {result.ending}"
                effort = f"{result.steps} steps, {result.seconds:.0f} s"
                print(f"{label}, {task.name}: {outcome}, {effort}", file=sys.stderr)
    print(results.table([out]), f"Saved in {out}", sep="\n\n")


def main() -> int:
    args = _parser().parse_args()
    match args.command:
        case "list":
            for task in _choose(args):
                print(task.size, task.half, task.kind, task.name, sep="\t")
        case "check":
            return _check(_choose(args))
        case "run":
            _run(args, _choose(args))
        case "table":
            print(results.table(args.folders))
    return 0


if __name__ == "__main__":
    sys.exit(main())
