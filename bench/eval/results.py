"""Stores results, and sums those of any number of runs into a Markdown table."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from race.table import markdown

FILE = "result.json"


@dataclass(frozen=True)
class Result:
    agent: str
    model: str
    group: str  # the task's size and half
    task: str
    solved: bool
    ending: str
    steps: int
    calls: int
    failures: dict[str, int]
    tokens_in: int
    tokens_out: int
    cost: float | None
    seconds: float

    def save(self, folder: Path) -> None:
        (folder / FILE).write_text(json.dumps(asdict(self), indent=1) + "\n")


def _totals(results: Sequence[Result]) -> dict[str, str]:
    costs = [result.cost for result in results if result.cost is not None]
    counts: Counter[str] = Counter()
    for result in results:
        counts.update({f"Failed or wasted calls: {k}": n for k, n in result.failures.items()})
        counts[f"Tasks ended by: {result.ending}"] += result.ending != "finished"
    return {
        "Tasks solved": f"{sum(result.solved for result in results)} of {len(results)}",
        "Steps": f"{sum(result.steps for result in results)}",
        "Tool calls": f"{sum(result.calls for result in results)}",
        "Tokens in": f"{sum(result.tokens_in for result in results):,}",
        "Tokens out": f"{sum(result.tokens_out for result in results):,}",
        "Cost": f"${sum(costs):.4f}" if len(costs) == len(results) else "-",
        "Time, s": f"{sum(result.seconds for result in results):.0f}",
    } | {label: str(count) for label, count in counts.items() if count}


def table(folders: Sequence[Path]) -> str:
    """A column for each model, group and agent. A later folder's result replaces an earlier's."""
    columns: dict[str, dict[str, Result]] = defaultdict(dict)
    for folder in folders:
        if not (paths := sorted(folder.rglob(FILE))):
            raise SystemExit(f"{folder} holds no results.")
        for path in paths:
            result = Result(**json.loads(path.read_text()))
            columns[f"{result.model}, {result.group}: {result.agent}"][result.task] = result
    totals = {name: _totals(list(columns[name].values())) for name in sorted(columns)}
    always = list(_totals([]))
    labels = always + sorted({label for column in totals.values() for label in column} - {*always})
    rows = [[label, *(column.get(label, "0") for column in totals.values())] for label in labels]
    return markdown([["", *totals], *rows])
