"""Sorts failed and wasted calls into kinds, by one set of rules for every agent."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from .relay import Step

# The first match wins. Commands come first, because their output can say anything.
KINDS = {
    "command failed": r"exit code \d|exited with code \d|timed out",
    "unknown tool": r"unknown tool|is not a tool|no tool (named|called)|tool \S+ not found",
    "wrong arguments": r"wrong arguments|validation failed|not valid json|must not be empty",
    "edit did not match": r"old_?text|could not find|occurrences|no changes made",
    "file not read first": r"not (been )?read|read (it|the file) (first|before)",
    "file exists": r"already exists",
    "wrong path": r"does not exist|ENOENT|EISDIR|ENOTDIR|is a (folder|directory)|outside the",
}
CALL_AS_TEXT = re.compile(
    r'<tool_call>|<function=|"name"\s*:.*"(arguments|parameters)"\s*:', re.DOTALL
)


def _kind(result: str) -> str:
    return next(
        (kind for kind, words in KINDS.items() if re.search(words, result, re.IGNORECASE)), "other"
    )


def count(failed_results: Sequence[str], steps: Sequence[Step]) -> dict[str, int]:
    kinds = Counter(map(_kind, failed_results))
    kinds["written as text"] = sum(bool(CALL_AS_TEXT.search(s.text)) for s in steps if not s.calls)
    # Ollama drops a call to a tool that was not offered, so its tokens arrive as an empty reply.
    kinds["lost in an empty reply"] = sum(not (s.calls or s.text.strip()) for s in steps)
    kinds["repeated at once"] = sum(len(b.calls) for a, b in pairwise(steps) if a.calls == b.calls)
    return dict(+kinds)
