"""An OpenAI-compatible server on loopback, which answers as a test tells it to."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

KEY = "sk-made-up-0123456789"
TOKENS = 100  # what it charges for any answer


class Reply(NamedTuple):
    body: str
    status: int = 200


def says(content, **message):
    content = json.dumps(content) if isinstance(content, dict) else content
    choice = {"message": {"role": "assistant", "content": content, **message}}
    return Reply(json.dumps({"choices": [choice], "usage": {"total_tokens": TOKENS}}))


def fails(status, message="It failed.", code=None):
    return Reply(json.dumps({"error": {"message": message, "code": code}}), status)


def material(request):
    return json.loads(request["messages"][-1]["content"])


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.keys.add(self.headers["Authorization"])
        if (reply := self.server.script(request)) is None:
            return  # the connection closes with no answer
        with suppress(ConnectionError):
            self.send_response(reply.status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(reply.body.encode())))
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(reply.body.encode())

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script, self.requests, self.keys = script, [], set()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def stop(self):
        self.shutdown()
        self.server_close()


@contextmanager
def serving(script):
    """`script` turns a request into a Reply. Set `server.script` to change it."""
    server = Server(script)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    try:
        yield server
    finally:
        server.stop()
