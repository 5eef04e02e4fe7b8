"""Stands between an agent and a Chat Completions endpoint: records, and enforces the limits."""

import json
import socket
import threading
from dataclasses import dataclass, field
from http.client import HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.error import HTTPError
from urllib.parse import urljoin, urlsplit
from urllib.request import ProxyHandler, Request, build_opener

from race.wire import CHAT, Call, Json

# How agents learn about a model. Nothing else is passed on, since the model's commands can call too.
DISCOVERY = ("/api/ps", "/api/show", "/api/v1/models", "/props", "/v1/models")
Response = tuple[int, str, bytes]  # status, content type, body


@dataclass(frozen=True)
class Limits:
    steps: int
    output_tokens: int
    seconds: int


@dataclass(frozen=True)
class Endpoint:
    url: str  # what comes before /chat/completions
    model: str
    window: int
    key: str = field(repr=False)
    temperature: float | None

    def send(self, path: str, body: bytes | None, timeout: int) -> Response:
        url = self.url + path[3:] if path.startswith("/v1/") else urljoin(self.url, path)
        request = Request(url, body, {"Content-Type": "application/json"})
        if self.key:
            request.add_unredirected_header("Authorization", f"Bearer {self.key}")
        is_local = urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1")
        try:
            with build_opener(ProxyHandler({} if is_local else None)).open(
                request, timeout=timeout
            ) as reply:
                return reply.status, reply.headers.get_content_type(), reply.read()
        except HTTPError as error:
            return error.code, error.headers.get_content_type(), error.read()
        except (OSError, HTTPException) as error:
            return 502, "text/plain", str(error).encode()

    def bounded(self, request: Json, output_tokens: int) -> Json:
        """The request, with the same sampling whichever agent wrote it."""
        ours = ("max_tokens", "max_completion_tokens", "temperature")
        request = {key: value for key, value in request.items() if key not in ours}
        # OpenAI has retired the old name, and Ollama ignores the new one.
        request[ours[urlsplit(self.url).hostname == "api.openai.com"]] = output_tokens
        if self.temperature is not None:
            request["temperature"] = self.temperature
        return request


@dataclass(frozen=True)
class Step:
    request: Json
    text: str
    calls: list[Call]
    tokens_in: int
    tokens_cached: int
    tokens_out: int


def _parse(request: Json, content_type: str, body: bytes) -> Step:
    chunks = [body]
    if content_type == "text/event-stream":
        chunks = [line[5:] for line in body.splitlines() if line.startswith(b"data:")]
    text = ""
    usage: Json = {}
    calls: dict[int, Call] = {}
    for chunk in (json.loads(chunk) for chunk in chunks if chunk.strip() != b"[DONE]"):
        usage = chunk.get("usage") or usage
        for choice in chunk.get("choices") or []:
            delta = choice.get("delta") or choice.get("message") or {}
            text += delta.get("content") or ""
            for n, call in enumerate(delta.get("tool_calls") or []):
                index, piece = call.get("index", n), call.get("function") or {}
                before = calls.get(index, Call("", ""))
                arguments = f"{before.arguments}{piece.get('arguments') or ''}"
                calls[index] = Call(before.name + (piece.get("name") or ""), arguments)
    cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
    tokens_in, tokens_out = usage.get("prompt_tokens", 0), usage.get("completion_tokens", 0)
    return Step(request, text, list(calls.values()), tokens_in, cached, tokens_out)


class Relay(ThreadingHTTPServer):
    def __init__(self, listener: socket.socket, endpoint: Endpoint, limits: Limits) -> None:
        super().__init__(listener.getsockname(), _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket = listener
        self.steps: list[Step] = []
        self.unanswered: Json | None = None  # the last request, if it got no reply
        self.error = ""  # why the endpoint did not answer it
        self.limit_reached = ""
        self._endpoint, self._limits = endpoint, limits
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def answer(self, path: str, body: bytes) -> Response:
        if path in DISCOVERY:
            return self._endpoint.send(path, body or None, self._limits.seconds)
        if path != CHAT.path:
            return 404, "text/plain", b""
        self.unanswered = request = json.loads(body)
        left = self._limits.output_tokens - sum(step.tokens_out for step in self.steps)
        if left <= 0 or len(self.steps) >= self._limits.steps:
            self.limit_reached = "output limit" if left <= 0 else "step limit"
            return 403, "text/plain", self.limit_reached.encode()
        request = self._endpoint.bounded(request, min(left, 16_000))
        sent = json.dumps(request).encode()
        status, content_type, reply = self._endpoint.send(path, sent, self._limits.seconds)
        if status == 200:
            self.steps.append(_parse(request, content_type, reply))
            self.unanswered, self.error = None, ""
        else:
            self.error = f"{status} {reply.decode(errors='replace'):.500}"
        return status, content_type, reply


class _Handler(BaseHTTPRequestHandler):
    server: Relay

    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, content_type, body = self.server.answer(self.path, request)
        try:
            self.send_response_only(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)
        except ConnectionError:
            pass  # the agent was stopped at a limit

    do_GET = do_POST
