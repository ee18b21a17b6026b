"""A site with the replies that tell HTTP clients apart."""

import gzip
import re
import socketserver
import threading
import time
import zlib
from contextlib import contextmanager
from urllib.parse import unquote

TEXT = b"0123456789\n"
MODIFIED = "Wed, 01 Jan 2020 00:00:00 GMT"
_UNTOLD = ("host", "user-agent", "connection")


def reply(status=200, body=b"", *headers, length=None):
    lines = [f"HTTP/1.1 {status} Reason", "Connection: close", f"Content-Length: {length or len(body)}", *headers]
    return "\r\n".join([*lines, "", ""]).encode(), body


def _echo(method, target, headers, body):
    lines = sorted(f"{name}: {value}\n" for name, value in headers.items() if name not in _UNTOLD)
    return reply(
        200, re.sub(rb"-{24}[0-9a-f]{16}", b"BOUNDARY", f"{method} {target}\n{''.join(lines)}".encode() + body)
    )


def _file(headers):
    start = int(found[1]) if (found := re.match(r"bytes=(\d+)-$", headers.get("range", ""))) else 0
    if headers.get("if-modified-since") == MODIFIED:
        return reply(304)
    if start >= len(TEXT):
        return reply(416, b"no", f"Content-Range: bytes */{len(TEXT)}")
    ranged = [f"Content-Range: bytes {start}-{len(TEXT) - 1}/{len(TEXT)}"] if start else []
    return reply(206 if start else 200, TEXT[start:], f"Last-Modified: {MODIFIED}", "Content-Type: text/plain", *ranged)


def _drip(pause):
    yield reply(length=4)[0]
    for byte in b"abc\n":
        yield bytes([byte])
        time.sleep(pause)


def _answer(method, target, headers, body, seen):
    route, _, query = unquote(target[1:]).partition("?")
    match route.split("/"):
        case ["file"]:
            return _file(headers)
        case ["whole"]:
            return reply(200, TEXT)
        case ["status", code]:
            return reply(code, b"said\n")
        case ["go", code]:
            return reply(code, b"moved\n", f"Location: {query}")
        case ["loop"]:
            return reply(302, b"", "Location: loop")
        case ["set"]:
            return reply(302, b"", "Location: /echo", *(f"Set-Cookie: {each}" for each in query.split("&")))
        case ["a.gz"]:
            return reply(200, gzip.compress(TEXT, mtime=0), "Content-Encoding: gzip")
        case ["deflate"]:
            return reply(200, zlib.compress(TEXT, wbits=int(query)), "Content-Encoding: deflate")
        case ["secret"]:
            return reply(200, gzip.compress(headers["authorization"].encode()), "Content-Encoding: gzip")
        case ["half"]:
            return reply(200, headers["authorization"].encode()[:-1], length=99)
        case ["named"]:
            return reply(200, TEXT, f"Content-Disposition: attachment; {query}")
        case ["private"]:
            return (
                reply(200, TEXT) if "authorization" in headers else reply(401, b"", 'WWW-Authenticate: Basic realm="a"')
            )
        case ["short"]:
            return _file(headers) if "range" in headers else reply(200, TEXT[:4], length=len(TEXT))
        case ["empty"]:
            return ()
        case ["drip"]:
            return _drip(float(query))
        case ["busy"]:
            return reply(200, TEXT) if seen.count(target) % 2 == 0 else reply(429, b"busy\n", f"Retry-After: {query}")
    return _echo(method, target, headers, body)


@contextmanager
def site():
    """Yields its URL."""
    seen = []

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            method, target, _ = self.rfile.readline().decode().split(" ")
            headers = {}
            while line := self.rfile.readline().decode().strip():
                name, _, value = line.partition(":")
                headers[name.lower()] = value.strip()
            if headers.pop("expect", None):
                self.wfile.write(b"HTTP/1.1 100 Continue\r\n\r\n")
            seen.append(target)
            body = self.rfile.read(int(headers.get("content-length", 0)))
            for piece in _answer(method, target, headers, body, seen):
                self.wfile.write(piece)
                if method == "HEAD":
                    break

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads, server.handle_error = True, lambda *arguments: None
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()
            thread.join()
