"""curl: transfer a URL."""

import posixpath
import re
from collections.abc import Iterator
from itertools import count
from math import inf
from time import monotonic, time, time_ns
from urllib.parse import quote

from shoal.commands.kit import Failure, Operands, UsageError, command, decode, encode, read_names, reason, tell
from shoal.commands.kit.clock import SECOND, zone_named
from shoal.commands.network import curl_bodies, curl_globs
from shoal.commands.network.cookies import Jar
from shoal.commands.network.curl_options import CurlOptions
from shoal.commands.network.curl_report import Outcome, write_out
from shoal.commands.network.headers import date_of, explained, merged, offered_name, range_start, time_of, with_cookies
from shoal.kernel import Process
from shoal.kernel.http import (
    Manner,
    Message,
    Problem,
    Response,
    basic_authorization,
    path_of,
    redirected,
    send,
    with_scheme,
)

_STATUS = {
    "protocol": 1,
    "url": 3,
    "resolve": 6,
    "connect": 7,
    "short": 18,
    "timeout": 28,
    "tls": 35,
    "redirects": 47,
    "empty": 52,
    "certificate": 60,
    "encoding": 61,
    "size": 63,
    "denied": 126,
}
_TRANSIENT = (408, 429, 500, 502, 503, 504)
_URL = re.compile(r"([^/]*+//[^/?#]*+)([^?#]*+)(?:\?([^#]*+))?")


def _given_headers(process: Process, lines: list[str]) -> Iterator[tuple[str, str | None]]:
    """`Name:` removes a header, and `Name;` sends it empty."""
    for given in lines:
        if given[:1] == "@" and given != "@-" and not process.fs.exists(given[1:]):
            raise Failure(f"(26) Failed to open {given[1:]}", 26)
        for line in read_names(process, given[1:], b"\n") if given[:1] == "@" else [given]:
            process.tick()
            name, colon, value = line.partition(":")
            if colon and name:
                yield name.strip(), value.strip() or None
            elif (name := line.strip()).endswith(";"):
                yield name[:-1], ""


class _Curl:
    def __init__(self, process: Process, options: CurlOptions) -> None:
        self.process, self.files, self.options = process, process.fs, options
        self.given = list(_given_headers(process, list(options.headers)))
        self.is_json = any(kind == "json" for kind, _ in options.data)
        if self.is_json and all(name.lower() != "content-type" for name, _ in self.given):
            self.given.append(("Content-Type", "application/json"))
        self.body, self.content_type = self._body()
        self.queries = [
            text[1:] if text[:1] == "+" else decode(curl_bodies.url_encoded(process, text)) for text in options.queries
        ]
        if options.get and options.data:
            self.queries, self.body, self.content_type = [decode((self.body or b"")[: 1 << 17])], None, ""
        if self.body is not None and (options.head or options.uploads):
            raise UsageError("You can only select one HTTP request method: data, a form, -I or -T")
        self.since = self._time_given(options.time_condition.lstrip("+-="))
        self.jar = self._jar()
        self.dump = None
        if (name := options.dump_header) is not None:
            try:
                self.dump = process.stdout if name == "-" else self.files.open(name, "w")
            except OSError as error:
                raise Failure(f"(23) Failed to open {name}: {reason(error)}", 23) from None

    def _body(self) -> tuple[bytes | None, str]:
        options = self.options
        if options.form and options.data:
            raise UsageError("You can only select one HTTP request method: data or a form")
        if options.data:
            return curl_bodies.joined(self.process, options.data), "application/x-www-form-urlencoded"
        if not options.form:
            return None, ""
        body, boundary = curl_bodies.multipart(self.process, options.form)
        named = [pair for pair in self.given if pair[0].lower() == "content-type"]
        self.given = [pair for pair in self.given if pair[0].lower() != "content-type"]
        return body, f"{(named and named[0][1]) or 'multipart/form-data'}; boundary={boundary}"

    def _time_given(self, text: str) -> int | None:
        if not text:
            return None
        if inode := self.files.probe(text):
            return inode.mtime_ns // SECOND
        from shoal.commands.kit.dates import parse_date  # slow to import

        moment = parse_date(text, time_ns(), zone_named("UTC")) if re.search("[0-9]{4}", text) else None
        if moment is None and not self.options.silent:
            tell(self.process, "Warning: -z names neither a date nor a file, so there is no time condition.\n")
        return None if moment is None else moment // SECOND

    def _jar(self) -> Jar | None:
        paths = [each for each in self.options.cookies if "=" not in each]
        if not (paths or self.options.cookie_jar):
            return None
        jar = Jar(self.process)
        for path in paths:
            if path == "-" or self.files.exists(path):
                jar.load(path, not self.options.new_session)
        return jar

    def _message(self, url: str, upload: str | None, offset: int) -> Message:
        options, parts = self.options, _URL.match(with_scheme(url))
        assert parts is not None
        origin, path, body = parts[1], parts[2] or "/", self.body
        if upload is not None:
            body = curl_bodies.read(self.process, "-" if upload == "." else upload)
            if path.endswith("/") and upload not in ("-", "."):
                path += quote(encode(posixpath.basename(upload)), safe="")
        query = "&".join(filter(None, [parts[3], *self.queries]))
        condition = "If-Unmodified-Since" if options.time_condition[:1] == "-" else "If-Modified-Since"
        defaults = {
            "Authorization": options.bearer and f"Bearer {options.bearer}",
            "Range": f"bytes={offset}-" if offset else options.byte_range and f"bytes={options.byte_range}",
            "User-Agent": options.user_agent,
            "Accept": "application/json" if self.is_json else "*/*",
            "Accept-Encoding": "deflate, gzip" if options.compressed else "",
            "Referer": options.referer.removesuffix(";auto"),
            "Cookie": ";".join(each for each in options.cookies if "=" in each),
            condition: "" if self.since is None else date_of(self.since),
            "Content-Type": self.content_type,
        }
        if options.user is not None and not options.bearer:
            defaults.update([basic_authorization(*options.user.partition(":")[::2])])
        method = "HEAD" if options.head else "GET" if body is None else "POST" if upload is None else "PUT"
        return Message(method, origin + path + (f"?{query}" if query else ""), merged(defaults, self.given), body)

    def _send(self, outcome: Outcome, message: Message, manner: Manner) -> Response:
        options, scheme = self.options, message.url.partition(":")[0].lower()
        allowed = options.protocols & options.redirect_protocols if outcome.redirects else options.protocols
        if scheme in ("http", "https") and scheme not in allowed:
            raise Problem("protocol", f'Protocol "{scheme}" not supported or disabled')
        if re.search("[\0- \x7f]", message.url):
            raise Problem("url", "URL using bad/illegal format: it has a space or a control character")
        message = with_cookies(message, self.jar.header_for(message.url) if self.jar else "")
        outcome.message = message = message._replace(method=options.method or message.method)
        if options.verbose:
            host, _, target = message.url.partition("://")[2].partition("/")
            start = f"{message.method} /{target} HTTP/1.1", f"Host: {host.rpartition('@')[2]}"
            lines = [*start, *map(": ".join, message.headers), ""]
            tell(self.process, "".join(f"> {line}\r\n" for line in lines))
        try:
            response = send(self.process, message, manner)
        except Problem as problem:
            if problem.partial:
                self._received(outcome, problem.partial)
            raise
        self._received(outcome, response)
        return response

    def _received(self, outcome: Outcome, response: Response) -> None:
        outcome.responses.append(response)
        if self.jar:
            self.jar.take(response)
        if self.options.verbose:
            tell(self.process, "".join(f"< {line}\r\n" for line in decode(response.head()).split("\r\n")[:-1]))
        if self.dump:
            self.dump.write(response.head())

    def _follow(self, outcome: Outcome) -> None:
        options, message = self.options, outcome.message
        manner = Manner(
            deadline=monotonic() + (options.max_time or inf),
            connect_timeout=options.connect_timeout or inf,
            unix_socket=options.unix_socket,
            ip_version=options.ip_version,
            unpack=options.compressed,
        )
        while True:
            response = self._send(outcome, message, manner)
            following = (
                redirected(message, response, response.status in options.keep_post) if options.location else None
            )
            if following is None:
                return
            outcome.responses[-1] = response._replace(body=b"")
            self.process.reserve(2 * len(response.head()) + 500)
            if outcome.redirects == options.max_redirects:
                raise Problem("redirects", f"Maximum ({options.max_redirects}) redirects followed")
            # The script's own Content-Type outlasts the body.
            own = [(name, value) for name, value in self.given if name.lower() == "content-type" and value]
            referer = [("Referer", message.url)] if options.referer.endswith(";auto") else []
            message = (
                following._replace(headers=merged(dict(following.headers), own + referer))
                if own or referer
                else following
            )
            outcome.redirects += 1

    def _attempt(self, url: str, message: Message, offset: int) -> Outcome:
        options, outcome = self.options, Outcome(url, message)
        try:
            self._follow(outcome)
        except Problem as problem:
            outcome.status, outcome.problem = _STATUS.get(problem.kind, 56), problem
            outcome.error = explained(problem, "-k" if options.insecure else "")
        last, wanted = outcome.last, True
        modified = time_of(last.header("last-modified")) if self.since else None
        length = int(found[0]) if (found := re.fullmatch("[0-9]{1,18}", last.header("content-length") or "")) else -1
        if offset and (last.status == 416 or (last.status == 200 and length == offset)):
            wanted = False
        elif last.status >= 400 and (options.fail or options.fail_with_body):
            outcome.status, outcome.error = 22, f"The requested URL returned error: {last.status}"
            wanted = options.fail_with_body
        elif offset and last.status not in (0, 204, 304) and range_start(last) != offset and not options.head:
            outcome.status, outcome.error = 33, "HTTP server doesn't seem to support byte ranges. Cannot resume."
            wanted = False
        elif options.largest and max(len(last.body), length) > options.largest:
            outcome.status, outcome.error, wanted = 63, "Maximum file size exceeded", False
        elif self.since and modified and (modified <= self.since) != (options.time_condition[0] == "-"):
            outcome.responses[-1] = last._replace(status=304, body=b"")
        if not wanted:
            outcome.responses[-1] = last._replace(body=b"")
        outcome.size = len(outcome.last.body)
        return outcome

    def _pause(self, outcome: Outcome, attempt: int, began: float) -> float | None:
        """How long to wait before another try, if there is to be one."""
        options, kind = self.options, outcome.problem.kind if outcome.problem else ""
        again = kind in ("timeout", "resolve") or (kind == "connect" and options.retry_refused)
        again |= outcome.last.status in _TRANSIENT or (options.retry_all and outcome.status not in (0, 126))
        asked = outcome.last.header("retry-after") or ""
        wait = int(asked[:9]) if asked.isascii() and asked.isdigit() else max((time_of(asked) or 0) - time(), 0)
        if not again or attempt >= options.retries or monotonic() - began + wait >= (options.retry_time or inf):
            return None
        return max(wait, options.retry_delay or min(2 ** min(attempt, 10), 600))

    def _free_name(self, name: str) -> str:
        names = (f"{name}.{number}" if number else name for number in count())
        return next(each for each in names if not self.files.probe(each, False))

    def _deliver(self, outcome: Outcome, name: str, remote: bool, offset: int) -> None:
        options, last = self.options, outcome.last
        heads = b"".join(each.head() for each in outcome.responses) if options.include or options.head else b""
        if name == "-":
            self.process.stdout.write(heads)
            self.process.stdout.write(last.body)
            return
        offered = offered_name(last, False) if remote and options.offered_name else ""
        name = posixpath.join(options.output_folder, offered) if offered else name
        outcome.file = name = self._free_name(name) if options.no_clobber else name
        if not (heads or last.body) and (outcome.status or last.status == 304):
            return
        try:
            if options.create_dirs and (folder := posixpath.dirname(name)):
                self.files.makedirs(folder)
            with self.files.open(name, "a" if offset else "x" if offered else "w") as stream:
                stream.write(heads + last.body)
            if options.remote_time and (moment := time_of(last.header("last-modified"))) is not None:
                self.files.utime(name, moment * SECOND, moment * SECOND)
            if outcome.status and options.remove_on_error and self.files.lstat(name).is_file:
                self.files.unlink(name)
        except OSError as error:
            outcome.status, outcome.error = 23, f"Failure writing output to {name}: {reason(error)}"

    def _complain(self, outcome: Outcome) -> None:
        # A refusal is always shown: an empty answer would look like the server's.
        if outcome.status and (self.options.show_error or not self.options.silent or outcome.status == 126):
            tell(self.process, f"curl: ({outcome.status}) {outcome.error}\n")

    def transfer(self, url: str, output: str, upload: str | None) -> Outcome:
        """An empty `output` stands for the remote name."""
        options, name = self.options, output or posixpath.basename(path_of(url))
        if not name:
            raise Failure("(23) Remote file name has no length", 23)
        name = f"{options.output_folder}/{name}" if options.output_folder and name != "-" else name
        if (offset := options.resume_at or 0) and upload is not None:
            raise UsageError("-C is not supported with -T")
        if offset < 0:
            offset = inode.size if name != "-" and (inode := self.files.probe(name)) else 0
        message, began, attempt = self._message(url, upload, offset), monotonic(), 0
        while (wait := self._pause(outcome := self._attempt(url, message, offset), attempt, began)) is not None:
            if name == "-":
                self._deliver(outcome, name, False, 0)
            self._complain(outcome)
            if not options.silent:
                tell(
                    self.process,
                    f"Warning: Will retry in {wait:g} seconds. {options.retries - attempt} retries left.\n",
                )
            self.process.sleep(wait)
            attempt += 1
        self._deliver(outcome, name, not output, offset)
        self._complain(outcome)
        return outcome

    def save_cookies(self) -> None:
        if self.jar and (path := self.options.cookie_jar) == "-":
            self.process.stdout.write(self.jar.saved())
        elif self.jar and path:
            self.files.write_bytes(path, self.jar.saved())


def _transfers(urls: list[str], options: CurlOptions) -> Iterator[tuple[str, str, str | None]]:
    """Each URL, where it is saved, and the file that is sent to it."""

    def expanded(text: str) -> Iterator[tuple[str, list[str]]]:
        return iter([(text, [])]) if options.glob_off else curl_globs.expanded(text)

    for index, pattern in enumerate(urls):
        output = options.outputs[index] if index < len(options.outputs) else "" if options.remote_names else "-"
        for upload, _ in expanded(options.uploads[index] if index < len(options.uploads) else ""):
            for url, chosen in expanded(pattern):
                yield url, curl_globs.numbered(output, chosen), upload or None


@command(
    "curl",
    "Transfer a URL over HTTP: from a server in the sandbox, or from outside if the policy allows it.",
    "[OPTION]... URL...",
    trouble=2,
    inert="-N,--no-buffer -#,--progress-bar --no-progress-meter -q,--disable --http1.1 --http2 --basic "
    "-1,--tlsv1 --tlsv1.0 --tlsv1.1 --tlsv1.2 --noproxy= --no-keepalive --keepalive-time= --tcp-nodelay -Z,--parallel",
    effect="network",
    short="hV",
)
def curl(process: Process, operands: Operands, options: CurlOptions) -> int:
    for place, url in reversed(options.urls):
        operands.insert(place, url)
    if not operands:
        raise UsageError("no URL specified")
    template = options.write_out
    if template[:1] == "@":
        template = decode(curl_bodies.read(process, template[1:])[: 1 << 17].translate(None, b"\r\n"))
    job, status = _Curl(process, options), 0
    for transfer in _transfers(operands, options):
        process.tick()
        outcome = job.transfer(*transfer)
        write_out(process, template, outcome)
        if (status := outcome.status) and options.fail_early:
            break
    job.save_cookies()
    return status
