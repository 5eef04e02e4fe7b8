"""Writes what passed through the relay as Markdown."""

import re
from collections.abc import Iterator, Sequence

from race.wire import Json, compact

from .relay import Step


def block(title: str, text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"**{title}**\n\n{fence}\n{text.rstrip()}\n{fence}"


def _news(before: Json, request: Json) -> Iterator[str]:
    """What a request has that the one before did not, less the model's own replies."""
    if request.get("tools") != before.get("tools"):
        yield block("tools", "\n".join(compact(t["function"]) for t in request.get("tools", [])))
    old = before.get("messages", [])
    for n, message in enumerate(request["messages"]):
        if message["role"] != "assistant" and [message] != old[n : n + 1]:
            content = message["content"]
            if isinstance(content, list):
                content = "\n".join(part.get("text", f"[{part['type']}]") for part in content)
            yield block(message["role"], content)


def render(steps: Sequence[Step], unanswered: Json | None) -> Iterator[str]:
    before: Json = {}
    for n, step in enumerate(steps, 1):
        yield f"## Step {n}: {step.tokens_in} tokens in, {step.tokens_out} out"
        yield from _news(before, step.request)
        if step.text or not step.calls:
            yield block("model", step.text)
        for call in step.calls:
            yield block(f"model calls {call.name}", str(call.arguments))
        before = step.request
    if unanswered:
        yield "## Not answered"
        yield from _news(before, unanswered)
