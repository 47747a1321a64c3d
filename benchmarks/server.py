"""A loopback provider that plays every role with the words of published rounds."""

import json
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from zlib import crc32

from harness import Ask, Guess, Workspace
from harness.game.records import Action, Ruling
from harness.game.replies import render

PAGES = 16


class Cast:
    """The Guesser repeats the longest round with its category and token, as one run played it."""

    def __init__(self, published: Workspace) -> None:
        self.url = ""
        self.calls = 0
        self.pages: dict[str, set[str]] = defaultdict(set)
        """The quotes that were cited from each of this server's own pages."""
        store = published.store()
        rounds = list(store.rounds())
        self.rulings = {str(action): ruling for p in rounds for _, action, ruling in p.ruled()}
        self.with_evidence = next(one for one in self.rulings.values() if one.evidence)
        first = [played for played in rounds if played.header.run == rounds[0].header.run]
        self.scripts: dict[str | None, list[Action]] = {
            played.header.guesser.begin: [action for _, action, _ in played.ruled()]
            for played in sorted(first, key=lambda played: len(played.turns))
        }

    def reply(self, body: dict[str, Any]) -> str:
        messages = [message["content"] for message in body["messages"]]
        role = body.get("response_format", {}).get("json_schema", {}).get("name")
        if role == "guesser_reply":
            scripts = list(self.scripts.values())
            other = scripts[crc32(messages[1].encode()) % len(scripts)]
            script = self.scripts.get(messages[1], other)[:-1]
            return render([*script, Guess("Enough", "The end")][len(messages) // 2 - 1])
        if role == "stand_in_verdict":
            answer = "YES" if "Guess: Enough" in messages[-1].rpartition("\n")[2] else "NO"
            return json.dumps({"answer": answer, "sure": True})
        brief = json.loads(messages[-1])
        if role == "validator_verdict":
            answer = "YES" if brief["guess"]["name"] == "Enough" else "NO"
            return json.dumps({"rationale": "By its name.", "answer": answer})
        # A trial of the roles asks a question of its own.
        ruling = self.rulings.get(str(Ask(brief["question"])), self.with_evidence)
        return json.dumps(self._verdict(role, ruling)) if role else ruling.model_dump_json()

    def _verdict(self, role: str, ruling: Ruling) -> dict[str, object]:
        verdict = {"rationale": "The evidence says so.", "answer": ruling.answer}
        if role == "oracle_verdict":
            return verdict | {"evidence": [self._cite(one.excerpt) for one in ruling.evidence]}
        return verdict | {"basis": "evidence", "evidence": [1]}

    def _cite(self, excerpt: str) -> dict[str, str]:
        path = f"/v1/page/{crc32(excerpt.encode()) % PAGES}"
        self.pages[path].add(excerpt)
        return {"url": self.url.removesuffix("/v1") + path, "excerpt": excerpt}


@contextmanager
def serving(published: Workspace, delay: float = 0) -> Iterator[Cast]:
    cast, counting = Cast(published), threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            due = time.monotonic() + delay
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            text = cast.reply(body)
            searched = [{"type": "url_citation", "url_citation": {"url": cast.url}}]
            message = {"content": text, "annotations": searched if "tools" in body else []}
            choice = {"finish_reason": "stop", "message": message}
            data = json.dumps({"choices": [choice], "usage": {"cost": 0.001}}).encode()
            with counting:
                cast.calls += 1
            time.sleep(max(0, due - time.monotonic()))
            self._send(200, "application/json", data)

        def do_GET(self) -> None:
            quotes = sorted(cast.pages.get(self.path, ()))
            page = "".join(f"<p>{escape(quote)}</p>" for quote in quotes)
            self._send(200 if quotes else 404, "text/html; charset=utf-8", page.encode())

        def _send(self, status: int, kind: str, data: bytes) -> None:
            self.send_response(status)
            self.send_header("content-type", kind)
            self.send_header("content-length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *_: object) -> None:
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        cast.url = f"http://127.0.0.1:{server.server_port}/v1"
        yield cast
        server.shutdown()


def settings(url: str) -> str:
    """A `harness.toml` with a panel and the Guesser `model`, both on this server."""
    server = f'base_url = "{url}"\nmodel = "m"\nattempts = 2\n'
    return f'edition = "1.0"\n[oracle]\n{server}research = "openrouter"\n[guessers.model]\n{server}'
