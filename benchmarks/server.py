"""A loopback provider that plays every role with the words of published rounds."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from harness import Ask, Guess, Workspace
from harness.game.records import Action, Ruling
from harness.game.replies import render


class Cast:
    """The Guesser repeats the longest round with its category and token, as one run played it."""

    def __init__(self, published: Workspace) -> None:
        store = published.store()
        rounds = list(store.rounds())
        self.rulings = {str(action): ruling for p in rounds for _, action, ruling in p.ruled()}
        first = [played for played in rounds if played.header.run == rounds[0].header.run]
        self.scripts: dict[str | None, list[Action]] = {
            played.header.guesser.begin: [action for _, action, _ in played.ruled()]
            for played in sorted(first, key=lambda played: len(played.turns))
        }

    def reply(self, body: dict[str, Any]) -> str:
        messages = [message["content"] for message in body["messages"]]
        role = body.get("response_format", {}).get("json_schema", {}).get("name")
        if role == "guesser_reply":
            script = self.scripts[messages[1]][:-1]
            return render([*script, Guess("Enough", "The end")][len(messages) // 2 - 1])
        brief = json.loads(messages[-1])
        if role == "validator_verdict":
            answer = "YES" if brief["guess"]["name"] == "Enough" else "NO"
            return json.dumps({"rationale": "By its name.", "answer": answer})
        ruling = self.rulings[str(Ask(brief["question"]))]
        return json.dumps(_verdict(role, ruling)) if role else ruling.model_dump_json()


def _verdict(role: str, ruling: Ruling) -> dict[str, object]:
    verdict = {"rationale": "The evidence says so.", "answer": ruling.answer}
    if role == "oracle_verdict":
        return verdict | {
            "evidence": [{"url": e.url, "excerpt": e.excerpt} for e in ruling.evidence]
        }
    return verdict | {"basis": "evidence", "evidence": [1]}


@contextmanager
def serving(published: Workspace, delay: float = 0) -> Iterator[str]:
    cast = Cast(published)

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            due = time.monotonic() + delay
            text = cast.reply(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            choice = {"finish_reason": "stop", "message": {"content": text}}
            data = json.dumps({"choices": [choice], "usage": {"cost": 0.001}}).encode()
            time.sleep(max(0, due - time.monotonic()))
            self.send_response(200)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *_: object) -> None:
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()
