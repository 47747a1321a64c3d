"""A loopback server with OpenRouter's and OpenAI's documented shapes. It counts requests."""

import json
import threading
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import Ask, Guess
from harness.game.replies import render

PAGE = "https://example.org/page"
QUOTE = "The archive keeps a long file on this subject."


@dataclass
class Seen:
    role: str
    path: str
    headers: dict
    body: dict

    @property
    def messages(self):
        return self.body.get("messages") or self.body["input"]

    @property
    def brief(self):
        return json.loads(self.messages[-1]["content"])


@dataclass
class Raw:
    """A reply that is sent as it is. `body` may also be an iterable of chunks."""

    status: int = 200
    body: object = b""
    headers: tuple = ()


def chat(content, finish="stop", cost=0.01, **message):
    usage = {"prompt_tokens": 1000, "completion_tokens": 100}
    return {
        "choices": [{"finish_reason": finish, "message": {"content": content, **message}}],
        "usage": usage if cost is None else {**usage, "cost": cost},
    }


class Provider(ThreadingHTTPServer):
    """The Guesser asks two questions that depend on its token, then guesses Albert Einstein."""

    key = "sk-test-0123456789abcdef"
    daemon_threads = True
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.seen = []
        self.connections = 0
        self.script = defaultdict(list)
        """By role, replies to give before the usual ones. None stands for a usual one."""
        self.answer = lambda seen: "YES"
        self.before = lambda seen: None
        self.cost = 0.01
        self.questions = 2
        self.headers = ()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def process_request(self, request, address):
        self.connections += 1
        super().process_request(request, address)

    def handle_error(self, request, address):
        """Clients that are killed on purpose leave broken connections."""

    def config(self, research="openrouter", oracle="", guesser="", edition="1.0"):
        server = f'base_url = "{self.url}"\napi_key_env = "TEST_KEY"\nattempts = 3\n'
        return (
            f'edition = "{edition}"\n'
            f'[oracle]\n{server}model = "oracle-1"\nresearch = "{research}"\n{oracle}\n'
            f'[guessers.model]\n{server}model = "guesser-1"\n{guesser}\n'
        )

    def calls(self, *roles):
        return [seen for seen in self.seen if seen.role in roles]

    def usual(self, seen):
        if seen.role == "guesser":
            return chat(self._move(seen), cost=self.cost)
        if seen.role == "optimizer":
            return chat("```\nAsk broad questions first.\n```", cost=self.cost)
        text = json.dumps(self._verdict(seen))
        if seen.path.endswith("/responses"):
            return _response(text)
        cited = {"type": "url_citation", "url_citation": {"url": PAGE, "content": f"Hm. {QUOTE}"}}
        return chat(text, cost=self.cost, annotations=[cited] if "tools" in seen.body else [])

    def _move(self, seen):
        token = json.loads(seen.messages[1]["content"])["variation_token"]
        asked = sum(message["role"] == "assistant" for message in seen.messages)
        if asked < self.questions:
            return render(Ask(f"Is clue {asked + 1} of {token} true?"))
        return render(Guess("Albert Einstein", "A physicist"))

    def _verdict(self, seen):
        shape = seen.body.get("response_format", {}).get("json_schema")
        fields = (shape or seen.body["text"]["format"])["schema"]["properties"]
        verdict = {"rationale": f"The {seen.role} thinks so.", "answer": self.answer(seen)}
        if "basis" in fields:
            verdict["basis"] = "evidence"
        if "tools" in seen.body:
            kind = {"kind": "quotation"} if "basis" in fields else {}
            verdict["evidence"] = [{"url": PAGE, "excerpt": QUOTE, **kind}]
        elif "evidence" in fields:
            verdict["evidence"] = [1]
        return verdict


def _response(text):
    def message(words):
        return {"type": "message", "content": [{"type": "output_text", "text": words}]}

    search = {"type": "web_search_call", "action": {"type": "search", "sources": [{"url": PAGE}]}}
    return {
        "status": "completed",
        "error": None,
        "output": [message("Let me look."), search, message(text)],
        "usage": {"input_tokens": 1000, "output_tokens": 100},
    }


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        shape = body.get("response_format", {}).get("json_schema")
        shape = shape or body.get("text", {}).get("format") or {"name": "optimizer"}
        headers = {name.lower(): value for name, value in self.headers.items()}
        seen = Seen(shape["name"].partition("_")[0], self.path, headers, body)
        server, reply = self.server, None
        server.seen.append(seen)
        server.before(seen)
        with suppress(IndexError):
            reply = server.script[seen.role].pop(0)
        reply = reply(seen) if callable(reply) else reply or server.usual(seen)
        self._send(reply if isinstance(reply, Raw) else Raw(body=reply))

    def _send(self, reply):
        body = json.dumps(reply.body).encode() if isinstance(reply.body, dict) else reply.body
        whole = isinstance(body, bytes)
        self.send_response(reply.status)
        length = ("content-length", len(body)) if whole else ("connection", "close")
        for name, value in (length, *reply.headers, *self.server.headers):
            self.send_header(name, value)
        self.end_headers()
        for chunk in [body] if whole else body:
            self.wfile.write(chunk)

    def log_message(self, *_):
        pass
