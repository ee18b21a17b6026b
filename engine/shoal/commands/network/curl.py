"""curl: transfer a URL."""

import os
import posixpath
import re
from collections.abc import Sequence
from functools import partial
from time import monotonic
from typing import Annotated
from urllib.parse import quote, urljoin

from shoal.commands.kit import Failure, Operands, Option, Options, UsageError, command, decode, encode, tell
from shoal.kernel import Process
from shoal.kernel.http import Headers, Problem, Response, basic_authorization, fetch, path_of

_STATUS = {
    "denied": 126,
    "url": 3,
    "resolve": 6,
    "connect": 7,
    "timeout": 28,
    "redirects": 47,
    "size": 63,
    "tls": 35,
    "empty": 52,
}
_TRANSIENT = (408, 429, 500, 502, 503, 504)
Datum = tuple[str, str]


def _datum(kind: str, *names: str, help: str) -> Option:
    return Option(*names, parse=lambda text: (kind, text), help=help)


class CurlOptions(Options):
    method: Annotated[str | None, Option("-X", "--request")] = None
    headers: Annotated[Sequence[str], Option("-H", "--header")] = ()
    data: Annotated[
        Sequence[Datum],
        _datum("text", "-d", "--data", "--data-ascii", help="data to post; @FILE reads it, less its line ends"),
        _datum("raw", "--data-raw", help="data to post, as it is"),
        _datum("binary", "--data-binary", help="data to post; @FILE reads it whole"),
        _datum("encoded", "--data-urlencode", help="data to post, percent-encoded"),
        _datum("json", "--json", help="JSON to post"),
    ] = ()
    form: Annotated[Sequence[str], Option("-F", "--form", help="NAME=VALUE or NAME=@FILE, as multipart data")] = ()
    upload: Annotated[str | None, Option("-T", "--upload-file")] = None
    get: Annotated[bool, Option("-G", "--get", help="put the data in the query")] = False
    head: Annotated[bool, Option("-I", "--head")] = False
    include: Annotated[bool, Option("-i", "--include", help="show the response's headers")] = False
    dump_header: Annotated[str | None, Option("-D", "--dump-header")] = None
    outputs: Annotated[Sequence[str], Option("-o", "--output"), Option("-O", "--remote-name", const="")] = ()
    create_dirs: Annotated[bool, Option("--create-dirs")] = False
    urls: Annotated[Sequence[str], Option("--url")] = ()
    location: Annotated[bool, Option("-L", "--location", help="follow redirects")] = False
    max_redirects: Annotated[int, Option("--max-redirs")] = 50
    fail: Annotated[bool, Option("-f", "--fail")] = False
    fail_with_body: Annotated[bool, Option("--fail-with-body")] = False
    silent: Annotated[bool, Option("-s", "--silent")] = False
    show_error: Annotated[bool, Option("-S", "--show-error")] = False
    verbose: Annotated[bool, Option("-v", "--verbose")] = False
    user: Annotated[str | None, Option("-u", "--user")] = None
    user_agent: Annotated[str, Option("-A", "--user-agent")] = "curl/8.0 (shoal)"
    referer: Annotated[str, Option("-e", "--referer")] = ""
    cookie: Annotated[str, Option("-b", "--cookie", help="NAME=VALUE")] = ""
    byte_range: Annotated[str, Option("-r", "--range")] = ""
    compressed: Annotated[bool, Option("--compressed")] = False
    max_time: Annotated[float | None, Option("-m", "--max-time")] = None
    connect_timeout: Annotated[float | None, Option("--connect-timeout")] = None
    retries: Annotated[int, Option("--retry")] = 0
    retry_delay: Annotated[float, Option("--retry-delay")] = 0
    retry_refused: Annotated[bool, Option("--retry-connrefused")] = False
    retry_all: Annotated[bool, Option("--retry-all-errors")] = False
    unix_socket: Annotated[str | None, Option("--unix-socket", help="connect through this socket")] = None
    write_out: Annotated[str, Option("-w", "--write-out")] = ""


@command(
    "curl",
    "Transfer a URL over HTTP: from a server in the sandbox, or from outside if the policy allows it.",
    "[OPTION]... URL...",
    trouble=2,
    inert="-g,--globoff -N,--no-buffer --no-progress-meter --http1.1",
    effect="network",
)
def curl(process: Process, operands: Operands, options: CurlOptions) -> int:
    urls = [*operands, *options.urls]
    if not urls:
        raise UsageError("no URL specified")
    if options.cookie and "=" not in options.cookie:
        raise Failure("a cookie file is not supported; give -b NAME=VALUE")
    body, content_type = _body(process, options)
    status = 0
    for index, url in enumerate(urls):
        output = options.outputs[index] if index < len(options.outputs) else "-"
        try:
            status = _transfer(process, options, url, output, body, content_type)
        except Problem as problem:
            status = _STATUS.get(problem.kind, 56)
            # A refusal is always shown: an empty answer would look like the server's.
            if options.show_error or not options.silent or problem.kind == "denied":
                tell(process, f"curl: ({status}) {problem}\n")
            _write_out(process, options, [Response(url, 0, "", [], b"")], 0)
    return status


def _read(process: Process, name: str) -> bytes:
    data = process.stdin.read_all() if name == "-" else process.fs.read_bytes(name)
    process.reserve(len(data))
    return data


def _body(process: Process, options: CurlOptions) -> tuple[bytes | None, str]:
    if options.upload is not None:
        return _read(process, options.upload), ""
    if options.form:
        return _multipart(process, options.form)
    pieces = []
    for kind, text in options.data:
        if kind == "encoded":
            name, mark, value = [*re.split(r"([=@])", text, maxsplit=1), "", ""][:3]
            raw = _read(process, value) if mark == "@" else encode(value if mark else name)
            pieces.append(
                encode(f"{name}=" if mark and name else "") + quote(raw, safe="").replace("%20", "+").encode()
            )
        elif text.startswith("@") and kind != "raw":
            data = _read(process, text[1:])
            pieces.append(data.translate(None, b"\r\n") if kind == "text" else data)
        else:
            pieces.append(encode(text))
    if any(kind == "json" for kind, _ in options.data):
        return b"".join(pieces), "application/json"
    return (b"&".join(pieces), "application/x-www-form-urlencoded") if pieces else (None, "")


def _multipart(process: Process, fields: Sequence[str]) -> tuple[bytes, str]:
    boundary, parts = "-" * 24 + os.urandom(8).hex(), []
    for field in fields:
        name, _, value = field.partition("=")
        head, data = f'Content-Disposition: form-data; name="{quote(encode(name), safe="[] ")}"', encode(value)
        if value[:1] in ("@", "<"):
            path, _, kind = value[1:].partition(";type=")
            data = _read(process, path)
            if value[0] == "@":
                head += f'; filename="{quote(encode(posixpath.basename(path)), safe=" ")}"'
                head += f"\r\nContent-Type: {kind or 'application/octet-stream'}"
        parts.append(encode(f"--{boundary}\r\n{head}\r\n\r\n") + data + b"\r\n")
    return b"".join(parts) + f"--{boundary}--\r\n".encode(), f"multipart/form-data; boundary={boundary}"


def merged_headers(defaults: dict[str, str], given: Sequence[str]) -> Headers:
    """A given header replaces the default of that name, and `Name:` alone removes it."""
    pairs = [(name.strip(), value.strip()) for name, _, value in (line.partition(":") for line in given)]
    named = {name.lower() for name, _ in pairs}
    kept = [(name, value) for name, value in defaults.items() if name.lower() not in named]
    return [(name, value) for name, value in kept + pairs if value]


def _headers(options: CurlOptions, content_type: str) -> Headers:
    defaults = {
        "User-Agent": options.user_agent,
        "Accept": "application/json" if content_type == "application/json" else "*/*",
        "Accept-Encoding": "gzip, deflate" if options.compressed else "",
        "Content-Type": content_type,
        "Referer": options.referer,
        "Cookie": options.cookie,
        "Range": options.byte_range and f"bytes={options.byte_range}",
    }
    if options.user is not None:
        defaults.update([basic_authorization(*options.user.partition(":")[::2])])
    return merged_headers(defaults, options.headers)


def _transfer(process: Process, options: CurlOptions, url: str, output: str, body: bytes | None, kind: str) -> int:
    if options.get and body is not None:
        url, body, kind = f"{url}{'&' if '?' in url else '?'}{decode(body)}", None, ""
    usual = "HEAD" if options.head else "GET" if body is None else "POST" if options.upload is None else "PUT"
    method, headers, began = options.method or usual, _headers(options, kind), monotonic()
    responses = _with_retries(process, options, method, url, headers, body)
    last, heads = responses[-1], b"".join(response.head() for response in responses)
    if options.verbose:
        sent = [f"> {method} {url}", *(f"> {name}: {value}" for name, value in headers)]
        tell(process, "\n".join([*sent, *(f"< {line}" for line in decode(heads).splitlines()), ""]))
    if options.dump_header is not None:
        _save(process, options, options.dump_header, heads)
    failed = last.status >= 400 and (options.fail or options.fail_with_body)
    if not failed or options.fail_with_body:
        name = output or posixpath.basename(path_of(url))
        if not name:
            raise Failure("Remote file name has no length", 23)
        _save(process, options, name, (heads if options.include or options.head else b"") + last.body)
    if failed and (options.show_error or not options.silent):
        tell(process, f"curl: (22) The requested URL returned error: {last.status}\n")
    _write_out(process, options, responses, monotonic() - began)
    return 22 if failed else 0


def _with_retries(
    process: Process, options: CurlOptions, method: str, url: str, headers: Headers, body: bytes | None
) -> list[Response]:
    redirects, attempt = options.max_redirects if options.location else None, 0
    send = partial(
        fetch,
        timeout=options.max_time or None,
        connect_timeout=options.connect_timeout,
        unix_socket=options.unix_socket,
    )
    passing = {"timeout", *(["connect"] if options.retry_refused else [])}
    while True:
        try:
            responses = send(process, method, url, headers, body, redirects=redirects)
            status = responses[-1].status
            again = status in _TRANSIENT or (options.retry_all and options.fail and status >= 400)
            if not again or attempt >= options.retries:
                return responses
        except Problem as problem:
            again = problem.kind in passing or (options.retry_all and problem.kind != "denied")
            if not again or attempt >= options.retries:
                raise
        process.sleep(options.retry_delay or 2 ** min(attempt, 9))
        attempt += 1


def _save(process: Process, options: CurlOptions, name: str, data: bytes) -> None:
    try:
        if name == "-":
            process.stdout.write(data)
            return
        if options.create_dirs and (folder := posixpath.dirname(name)):
            process.fs.makedirs(folder)
        process.fs.write_bytes(name, data)
    except OSError as problem:
        raise Failure(f"(23) Failure writing output to {name}: {problem.strerror}", 23) from None


def _write_out(process: Process, options: CurlOptions, responses: list[Response], seconds: float) -> None:
    last = responses[-1]
    values = {
        **dict.fromkeys(("%{http_code}", "%{response_code}"), f"{last.status:03}"),
        "%{url_effective}": last.url,
        "%{content_type}": last.header("content-type") or "",
        "%{redirect_url}": urljoin(last.url, location) if (location := last.header("location")) else "",
        "%{num_redirects}": str(len(responses) - 1),
        "%{size_download}": str(len(last.body)),
        "%{time_total}": f"{seconds:.6f}",
        "\\n": "\n",
        "\\r": "\r",
        "\\t": "\t",
        "%%": "%",
    }
    for piece in re.split(r"(%\{\w*\}|\\[nrt]|%%)", options.write_out):
        if piece.startswith("%{") and piece not in values:
            tell(process, f"curl: unknown --write-out variable: '{piece[2:-1]}'\n")
        elif piece:
            process.stdout.write(encode(values.get(piece, piece)))
