"""wget: download a URL to a file."""

import posixpath
import re
from collections.abc import Iterator
from itertools import count
from math import inf
from urllib.parse import unquote

from shoal.commands.kit import Failure, Operands, UsageError, command, curly, decode, encode, read_names, reason, tell
from shoal.commands.kit.clock import SECOND
from shoal.commands.network.cookies import Jar
from shoal.commands.network.headers import date_of, explained, merged, offered_name, range_start, time_of, with_cookies
from shoal.commands.network.wget_options import WgetOptions
from shoal.kernel import Process, Stream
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

_STATUS = {"url": 1, "certificate": 5, "redirects": 8, "denied": 126}
_PASSING = ("timeout", "transfer", "empty", "short")
_URL = re.compile(r"[^/]*+//(?:[^/?#@]*+@)?([^/?#]*+)([^?#]*+)(\?[^#]*+)?")
_LONGEST_NAME = 236


def _file_name(text: str) -> str:
    """One component, in which nothing can lead to another folder."""
    name = re.sub(
        "[/\0-\x1f\x7f]", lambda found: f"%{ord(found[0]):02X}", unquote(text[:1000], errors="surrogateescape")
    )
    return "%2E%2E" if name == ".." else decode(encode(name)[:_LONGEST_NAME])


def _given_headers(lines: list[str]) -> Iterator[tuple[str, str]]:
    """The last of each name."""
    given: dict[str, tuple[str, str]] = {}
    for line in lines:
        name, colon, value = line.partition(":")
        if not line:
            given.clear()
        elif not (colon and name):
            raise Failure(f"--header: Invalid header {curly(line)}.", 2)
        else:
            given[name.lower()] = name, value.strip()
    yield from given.values()


class _Wget:
    def __init__(self, process: Process, options: WgetOptions) -> None:
        self.process, self.files, self.options = process, process.fs, options
        self.negated = set("".join(options.negated))
        self.given = list(_given_headers(list(options.headers)))
        self.log = process.stderr
        if options.log:
            self.log = process.stdout if options.log[0] == "-" else self.files.open(*options.log)
        self.body = None if options.data is None else encode(options.data)
        if options.data_file is not None:
            self.body = self.files.read_bytes(options.data_file)
            process.reserve(len(self.body))
        self.jar = Jar(process)
        if options.load_cookies and self.files.exists(options.load_cookies):
            self.jar.load(options.load_cookies)
        self.output: Stream | None = None
        if options.output is not None:
            mode = "a" if options.resume else "w"
            try:
                self.output = process.stdout if options.output == "-" else self.files.open(options.output, mode)
            except OSError as error:
                raise Failure(f"{options.output}: {reason(error)}", 1) from None

    def say(self, message: str, always: bool = True) -> None:
        if not self.options.quiet and (always or "v" not in self.negated):
            self.log.write(encode(message + "\n"))

    def _path(self, url: str, offered: str = "") -> str:
        options, parts = self.options, _URL.match(url)
        host, path, query = (parts[1], parts[2], parts[3] or "") if parts else ("", "", "")
        *folders, last = (posixpath.normpath(path[:4096] + "_")[:-1] if path else "/").split("/")
        if options.folders and "d" not in self.negated:
            folders = [*([] if "H" in self.negated else [host]), *folders[1 + options.cut_folders :]]
        else:
            folders = []
        name = offered or _file_name((options.default_page if last in ("", ".", "..") else last) + query)
        return posixpath.join(options.folder, *map(_file_name, folders), name)

    def _message(self, url: str, offset: int, since: int | None) -> Message:
        options, body = self.options, self.body
        defaults = {
            "Referer": options.referer,
            "Cache-Control": "no-cache" if options.no_cache else "",
            "Pragma": "no-cache" if options.no_cache else "",
            "If-Modified-Since": "" if since is None else date_of(since),
            "Range": f"bytes={offset}-" if offset else "",
            "User-Agent": options.user_agent,
            "Accept": "*/*",
            "Accept-Encoding": "identity" if options.compression == "none" else "gzip",
            "Content-Type": "" if body is None else "application/x-www-form-urlencoded",
        }
        if options.user is not None and options.unasked:
            defaults.update([basic_authorization(options.user, options.password)])
        method = (options.method or ("HEAD" if options.spider else "GET" if body is None else "POST")).upper()
        return Message(
            method,
            url,
            merged(defaults, self.given),
            b"" if body is None and method in ("POST", "PUT", "PATCH") else body,
        )

    def _send(self, message: Message) -> Response:
        options = self.options
        manner = Manner(
            connect_timeout=options.connect_timeout or inf,
            idle=options.idle or inf,
            ip_version=options.ip_version,
            unpack=options.compression != "none" and not path_of(message.url).endswith((".gz", ".tgz")),
        )
        response = send(self.process, with_cookies(message, self.jar.header_for(message.url)), manner)
        if not options.no_cookies:
            self.jar.take(response)
        status = "" if options.server_response else f"{response.status} {response.reason}"
        self.say(f"HTTP request sent, awaiting response... {status}", always=False)
        if options.server_response:
            self.log.write(b"".join(b"  %s\n" % line for line in response.head().splitlines() if line))
        return response

    def _follow(self, message: Message) -> Response:
        options = self.options
        for _ in range(options.max_redirects + 1):
            response = self._send(message)
            if response.status == 401 and options.user is not None and not options.unasked:
                if "basic" in (response.header("www-authenticate") or "").lower():
                    credentials = basic_authorization(options.user, options.password)
                    response = self._send(message := message._replace(headers=[*message.headers, credentials]))
            if response.status in (500, 501) and message.method == "HEAD" and options.method is None:
                response = self._send(message._replace(method="GET"))
            if (following := redirected(message, response)) is None:
                return response
            self.say(f"Location: {following.url} [following]", always=False)
            message = following
        raise Problem("redirects", f"{options.max_redirects} redirections exceeded.")

    def _get(self, url: str, offset: int, since: int | None) -> tuple[Response | None, Problem | None]:
        """The response with all of its body after `offset` that has come, and why that is not the whole."""
        options, held, latest = self.options, b"", None
        for attempt in count(1):
            problem, start = None, offset + len(held)
            try:
                response: Response | None = self._follow(self._message(url, start, since))
            except Problem as failure:
                problem, response = failure, failure.partial
            if response and 200 <= response.status < 300:
                held += response.body[max(start - range_start(response), 0) :]
                self.process.afford(2 * len(held))
                latest = response._replace(body=held)
            elif not problem:
                latest = response
            if problem:
                again = problem.kind in _PASSING or (options.retry_refused and problem.kind == "connect")
            else:
                again = response is not None and response.status in options.retry_statuses
            if not again or attempt == options.tries:
                break
            self.say(f"{problem or 'The server failed'}. Retrying.", always=False)
            self.process.sleep(min(attempt, options.longest_wait))
        return latest, problem

    def _save(self, response: Response, path: str, offset: int) -> None:
        options, data = self.options, (response.head() if self.options.save_headers else b"") + response.body
        if self.output is not None:
            self.output.write(data)
        else:
            self.files.makedirs(posixpath.dirname(path) or ".")
            if not (options.resume or options.only_newer or (options.folders and "d" not in self.negated)):
                names = (f"{path}.{number}" if number else path for number in count())
                path = next(name for name in names if not self.files.probe(name, False))
            with self.files.open(path, "a" if offset else "w") as stream:
                stream.write(data)
        moment = None if options.own_times else time_of(response.header("last-modified"))
        if moment is not None and path != "-" and self.files.lstat(path).is_file:
            self.files.utime(path, None, moment * SECOND)
        size = offset + len(response.body)
        brief = f'URL:{response.url} [{size}/{size}] -> "{path}" [1]'
        self.say(brief if "v" in self.negated else f"{curly(path)} saved [{size}/{size}]")

    def download(self, url: str) -> int:
        options, url = self.options, with_scheme(url)
        path = options.output or self._path(url)
        old = self.files.probe(path) if path != "-" and not options.spider else None
        if old and "c" in self.negated and self.output is None:
            self.say(f"File {curly(path)} already there; not retrieving.", always=False)
            return 0
        offset = old.size if old and old.is_file and options.resume else 0
        since = old.mtime_ns // SECOND if old and options.only_newer and self.output is None else None
        response, problem = self._get(url, offset, since)
        status = _STATUS.get(problem.kind, 4) if problem else 0
        if problem and problem.kind == "denied":
            tell(self.process, f"wget: {problem}\n")  # even when quiet, or it would look like the server's failure
        elif problem:
            self.say(f"wget: {explained(problem, '--no-check-certificate' if options.insecure else '')}")
        if response is None:
            return status
        modified = time_of(response.header("last-modified")) if response.status == 200 else None
        if since is not None and (response.status == 304 or (modified is not None and modified <= since)):
            self.say(f"File {curly(path)} not modified on server. Omitting download.", always=False)
            return 0
        if offset and not problem and (response.status == 416 or (response.status < 300 and not response.body)):
            self.say("The file is already fully retrieved; nothing to do.", always=False)
            return 0
        if response.status >= 300:
            self.say(f"{response.url}:\nERROR {response.status}: {response.reason}.")
            status = 6 if response.status == 401 else 8
            if not options.content_on_error or options.spider or offset or status == 6:
                return status
        elif options.spider:
            self.say("Remote file exists.")
            return status
        if self.output is None and not offset and (options.offered_name or options.final_name):
            path = self._path(response.url, offered_name(response, True) if options.offered_name else "")
            if "c" in self.negated and self.files.exists(path):
                return status
        try:
            self._save(response, path, offset)
        except OSError as error:
            self.say(f"Cannot write to {curly(path)} ({reason(error)}).")
            return 3
        return status


@command(
    "wget",
    "Download a URL over HTTP: from a server in the sandbox, or from outside if the policy allows it.",
    "[OPTION]... URL...",
    trouble=3,
    misused=2,
    inert="-v,--verbose --show-progress --progress= --no-proxy --no-hsts --no-config --no-dns-cache "
    "--no-http-keep-alive --https-only",
    effect="network",
    short="hV",
)
def wget(process: Process, operands: Operands, options: WgetOptions) -> int:
    urls = operands + [
        url for path in options.lists for line in read_names(process, path, b"\n") if (url := line.strip())
    ]
    if not urls and not options.lists:
        raise UsageError("missing URL", 1)
    if (
        "c" in "".join(options.negated)
        and options.output not in (None, "-")
        and process.fs.exists(options.output or "")
    ):
        tell(process, "" if options.quiet else f"File {curly(options.output or '')} already there; not retrieving.\n")
        return 1
    job, statuses = _Wget(process, options), set[int]()
    for url in urls:
        process.tick()
        if statuses and options.wait:
            process.sleep(options.wait)
        statuses.add(job.download(url))
    if options.save_cookies:
        process.fs.write_bytes(options.save_cookies, job.jar.saved(options.session_cookies, mark_http_only=False))
    # A refusal comes first, and then the lowest, but for the general status 1.
    return 126 if 126 in statuses else min(statuses - {0, 1}, default=max(statuses, default=0))
