"""A web site on loopback."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

QUOTE = "The cat sat on the mat"
HTML = {"Content-Type": "text/html"}
PAGE = (200, HTML, f"<p>{QUOTE}.".encode())
TRICKLE = (200, HTML, None)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append((self.path, self.headers))
        status, headers, body = self.server.pages.get(self.path, (404, {}, b""))
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        with suppress(OSError):
            while body is None and not self.server.stopped.wait(0.01):
                self.wfile.write(b"x")
            self.wfile.write(body or b"")

    def log_message(self, *_):
        pass


@contextmanager
def serving(tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.pages, server.seen, server.stopped = {"/": PAGE}, [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.005,)).start()
        try:
            yield server
        finally:
            server.stopped.set()
            server.shutdown()


def paths(site):
    return [path for path, _ in site.seen]
