"""A scripted model and a shop's API on one loopback port."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


@dataclass
class Request:
    method: str
    path: str
    headers: Any
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Response:
    """A part that is a Pause is waited for, not sent."""

    parts: list
    status: int = 200
    headers: dict = field(default_factory=dict)


class Pause:
    """Holds a response at one point until the test lets it go."""

    def __init__(self):
        self._reached, self._released = threading.Event(), threading.Event()

    def hold(self):
        self._reached.set()
        self._released.wait(60)

    def reached(self):
        assert self._reached.wait(30), "The request never came."

    def release(self):
        self._released.set()


def as_json(value, status=200, **headers):
    return Response([json.dumps(value).encode()], status, {"Content-Type": "application/json", **headers})


def after(pause, response):
    def respond(_request):
        pause.hold()
        return response

    return respond


def chunk(finish_reason=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}


def streamed(*parts):
    def encode(part):
        return f"data: {json.dumps(part, ensure_ascii=False)}\n\n".encode() if isinstance(part, dict) else part

    return Response([encode(part) for part in parts], headers={"Content-Type": "text/event-stream"})


def says(*pieces):
    parts = [chunk(content=piece) if isinstance(piece, str) else piece for piece in pieces]
    return streamed(*parts, chunk("stop"), b"data: [DONE]\n\n")


def calls(*wanted, text=None, finish_reason="tool_calls"):
    """Each call is a name with its arguments, as a value or as raw text."""
    made = [
        {
            "index": n,
            "id": f"id{n}",
            "function": {"name": name, "arguments": a if isinstance(a, str) else json.dumps(a)},
        }
        for n, (name, a) in enumerate(wanted)
    ]
    return streamed(chunk(content=text, tool_calls=made), chunk(finish_reason), b"data: [DONE]\n\n")


class Backend(ThreadingHTTPServer):
    """The model plays `script` in order. The shop plays `answers`, then echoes."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.answers = [], []
        self.model_requests, self.shop_requests, self.surprises = [], [], []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @property
    def prompts(self):
        return [request.json for request in self.model_requests]

    @property
    def histories(self):
        """Each prompt's messages after the system's, which always comes first with today's date."""
        assert all(prompt["messages"][0]["role"] == "system" for prompt in self.prompts)
        return [prompt["messages"][1:] for prompt in self.prompts]

    @property
    def last_results(self):
        """The tool results in the model's latest prompt."""
        return [message["content"] for message in self.prompts[-1]["messages"] if message["role"] == "tool"]

    def respond(self, request):
        if request.path not in ("/v1/chat/completions", "/v1/responses", "/v1/messages"):
            self.shop_requests.append(request)
            response = self.answers.pop(0) if self.answers else as_json({"got": json.loads(request.body or "null")})
        elif self.script:
            self.model_requests.append(request)
            response = self.script.pop(0)
        else:
            self.surprises.append(request.json)
            response = as_json({"error": {"message": "The script has ended."}}, 400)
        return response(request) if callable(response) else response


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        response = self.server.respond(Request(self.command, self.path, self.headers, body))
        if response is None:
            return  # hangs up without an answer
        with suppress(ConnectionError):
            self.send_response(response.status)
            for name, value in response.headers.items():
                self.send_header(name, value)
            self.end_headers()
            for part in response.parts:
                part.hold() if isinstance(part, Pause) else self.wfile.write(part)

    do_POST = do_PUT = do_DELETE = do_GET

    def log_message(self, *_):
        pass
