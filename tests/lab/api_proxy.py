"""A proxy on loopback in front of the real API server, with which a test disturbs chosen requests."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DROP = object()  # As an answer: close the connection without one.


def refusal(status, **headers):
    return status, headers, json.dumps({"kind": "Status", "code": status, "message": "disturbed"}).encode()


class ApiProxy(ThreadingHTTPServer):
    """`disturb(method, path)` runs before each request. It returns the answer, or None to have the server give it."""

    def __init__(self, kube, disturb):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.kube, self.disturb = kube, disturb
        self.one_at_a_time = threading.Lock()
        self.answers = []  # The method, path and status of each.

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_exception):
        self.shutdown()
        self.server_close()

    def kubeconfig(self, user):
        direct = self.kube.kubeconfig(user)
        path = direct.with_suffix(".proxied")
        path.write_text(direct.read_text().replace(self.kube.url, f"http://127.0.0.1:{self.server_port}"))
        return str(path)


class _Handler(BaseHTTPRequestHandler):
    def _relay(self):
        with self.server.one_at_a_time:
            self._answer()

    def _answer(self):
        body, kube = self.rfile.read(int(self.headers.get("Content-Length", 0))), self.server.kube
        answer = self.server.disturb(self.command, self.path)
        if answer is DROP:
            return
        if answer is None:
            real = kube.http.request(self.command, kube.url + self.path, body=body or None, headers=dict(self.headers))
            answer = real.status, {"Content-Type": real.headers["Content-Type"]}, real.data
        status, headers, data = answer
        self.server.answers.append((self.command, self.path, status))
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers, "Content-Length": len(data)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _relay  # noqa: N815

    def log_message(self, *_arguments):
        pass
