"""The tasks: one TOML file each, in tasks/small and tasks/hard."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from . import sandbox

FOLDER = Path(__file__).with_name("tasks")
SIZES, HALVES = ("small", "hard"), ("tune", "report")
# Small tasks add their files to these folders. A system message may list the top level, and
# a slow model would read the whole prompt again for each task if that list changed.
SMALL_PROJECT = {
    "README.md": "# Toolbox\n\nSmall programs and their data.\n",
    "data/units.csv": "unit,metres\nfoot,0.3048\n",
    "docs/contact.md": "# Contact\n\nWrite to the maintainers.\n",
    "src/version.py": 'VERSION = "0.3.0"\n',
}
COMMIT = """git init -qb main && git add -A
git -c user.name=Eval -c user.email=eval@example.invalid commit -qm Start"""


@dataclass(frozen=True)
class Task:
    name: str
    size: str
    half: str
    kind: str
    prompt: str
    check: str  # a Bash script, which succeeds if the task is solved
    solution: str  # a Bash script that solves it; what it prints is its answer
    files: dict[str, str] = field(default_factory=dict)
    setup: str = ""  # a Bash script, for files too long to spell out

    def lay_out(self, scratch: Path) -> None:
        """Makes the workspace, as a Git repository, and an empty home folder."""
        (scratch / "home").mkdir(parents=True)
        for name, text in ((SMALL_PROJECT if self.size == "small" else {}) | self.files).items():
            path = scratch / "workspace" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        worked, output = sandbox.shell(scratch, f"{self.setup}\n{COMMIT}")
        if not worked:
            raise SystemExit(f"{self.name} could not be set up: {output}")

    def faults(self, scratch: Path) -> list[str]:
        """What is wrong with the task itself."""
        start, solved = scratch / "start", scratch / "solved"
        self.lay_out(start)
        self.lay_out(solved)
        faults = []
        top = {name.partition("/")[0] for name in SMALL_PROJECT} | {".git"}
        if self.size == "small" and {path.name for path in start.glob("workspace/*")} - top:
            faults.append("it adds to the top level")
        # Repeating the question must not count as answering it.
        if sandbox.shell(start, self.check, self.prompt)[0]:
            faults.append("its check passes on the start state")
        worked, output = sandbox.shell(solved, self.solution)
        if not worked:
            return [*faults, f"its solution fails: {output}"]
        passed, output = sandbox.shell(solved, self.check, output)
        return faults if passed else [*faults, f"its check fails on the solution: {output}"]


def load() -> list[Task]:
    """In order of kind and then name, the tasks of a size go to the two halves in turn."""
    tasks = []
    for size in SIZES:
        found = {path.stem: tomllib.loads(path.read_text()) for path in FOLDER.glob(f"{size}/*")}
        for n, (_, name) in enumerate(sorted((task["kind"], name) for name, task in found.items())):
            tasks.append(Task(name, size, HALVES[n % 2], **found[name]))
    return tasks
