"""The port of the kubelets' stand-in, where the real API server fetches logs and runs commands in containers."""

import base64
import hashlib
import json
import shlex
import ssl
import struct
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from lab import kubelets

WEBSOCKET_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
BINARY, CLOSE = 0x82, 0x88


class KubeletServer(ThreadingHTTPServer):
    def __init__(self, kube):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.kube = kube
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(kube.certificate, kube.key)
        self.socket = context.wrap_socket(self.socket, server_side=True)
        self.address = {
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": self.server_port}},
        }
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        url, kube = urlsplit(self.path), self.server.kube
        _root, what, namespace, name, _container = url.path.split("/")
        machine = kube.machines[kube.request("GET", f"/api/v1/namespaces/{namespace}/pods/{name}")["spec"]["nodeName"]]
        self.close_connection = True
        if what == "exec":
            self._execute(machine, parse_qs(url.query)["command"])
        else:
            self.send_response(200)
            self.end_headers()
            self.wfile.write(kubelets.STORAGE_MODULES_LOG.encode() if machine.storage_modules else b"")

    def log_message(self, *_arguments):
        pass

    def _execute(self, machine, command):
        """Each message starts with its channel: 1 is the output and 3 the exit status."""
        digest = hashlib.sha1((self.headers["Sec-WebSocket-Key"] + WEBSOCKET_GUID).encode()).digest()
        self.send_response(101)
        self.send_header("Upgrade", "websocket")
        self.send_header("Connection", "Upgrade")
        self.send_header("Sec-WebSocket-Accept", base64.b64encode(digest).decode())
        self.send_header("Sec-WebSocket-Protocol", "v4.channel.k8s.io")
        self.end_headers()
        output, code = machine.host.run(f"{shlex.join(command)}; printf '\\n%s' $?").rsplit("\n", 1)
        failure = {"status": "Failure", "details": {"causes": [{"reason": "ExitCode", "message": code}]}}
        for channel, text in ((1, output), (3, json.dumps(failure if int(code) else {"status": "Success"}))):
            data = text.encode()
            for start in range(0, len(data), 120):
                chunk = data[start : start + 120]
                self.wfile.write(struct.pack("BBB", BINARY, len(chunk) + 1, channel) + chunk)
        self.wfile.write(struct.pack("BB", CLOSE, 0))
