"""wget: download a URL to a file."""

import posixpath
from collections.abc import Sequence
from itertools import count
from typing import Annotated
from urllib.parse import unquote

from shoal.commands.kit import Operands, Option, Options, UsageError, command, curly, decode, encode, tell
from shoal.commands.network.curl import merged_headers
from shoal.kernel import Process, Stream
from shoal.kernel.http import Problem, Response, basic_authorization, fetch, path_of


class WgetOptions(Options):
    output: Annotated[str | None, Option("-O", "--output-document")] = None
    folder: Annotated[str, Option("-P", "--directory-prefix")] = ""
    quiet: Annotated[bool, Option("-q", "--quiet")] = False
    no_clobber: Annotated[bool, Option("--no-clobber", help="also -nc")] = False
    server_response: Annotated[bool, Option("-S", "--server-response")] = False
    spider: Annotated[bool, Option("--spider", help="only check that it is there")] = False
    headers: Annotated[Sequence[str], Option("--header")] = ()
    user_agent: Annotated[str, Option("-U", "--user-agent")] = "Wget/1.21 (shoal)"
    user: Annotated[str | None, Option("--user")] = None
    password: Annotated[str, Option("--password")] = ""
    method: Annotated[str | None, Option("--method")] = None
    data: Annotated[str | None, Option("--post-data", "--body-data")] = None
    data_file: Annotated[str | None, Option("--post-file", "--body-file")] = None
    timeout: Annotated[float | None, Option("-T", "--timeout")] = None
    tries: Annotated[int | None, Option("-t", "--tries")] = None
    retry_refused: Annotated[bool, Option("--retry-connrefused")] = False
    longest_wait: Annotated[float, Option("--waitretry", help="the most seconds between tries")] = 10
    max_redirects: Annotated[int, Option("--max-redirect")] = 20


def _two_letter_options(words: list[str]) -> list[str]:
    return [{"-nc": "--no-clobber", "-nv": "--no-verbose"}.get(word, word) for word in words]


@command(
    "wget",
    "Download a URL over HTTP: from a server in the sandbox, or from outside if the policy allows it.",
    "[OPTION]... URL...",
    trouble=3,
    inert="--no-verbose",
    rewrite=_two_letter_options,
    effect="network",
)
def wget(process: Process, operands: Operands, options: WgetOptions) -> int:
    if not operands:
        raise UsageError("missing URL", 1)
    output = (
        None
        if options.output is None
        else process.stdout
        if options.output == "-"
        else process.fs.open(options.output, "w")
    )
    return max([_download(process, options, url, output) for url in operands])


def _download(process: Process, options: WgetOptions, url: str, output: Stream | None) -> int:
    name = posixpath.basename(unquote(path_of(url), errors="surrogateescape"))
    path = posixpath.join(options.folder, name if name not in ("", ".", "..") else "index.html")
    if output is None and options.no_clobber and process.fs.exists(path):
        _say(process, options, f"File {curly(path)} already there; not retrieving.")
        return 0
    try:
        response = _get(process, options, url)
    except Problem as problem:
        if problem.kind == "denied" or not options.quiet:
            tell(process, f"wget: {problem}\n")
        return {"denied": 126, "url": 1, "redirects": 8}.get(problem.kind, 4)
    if response.status >= 400:
        _say(process, options, f"{response.url}:\nERROR {response.status}: {response.reason}.")
        return 6 if response.status == 401 else 8
    if options.spider:
        _say(process, options, "Remote file exists.")
        return 0
    if output is None:
        process.fs.makedirs(options.folder or ".")
        names = (f"{path}.{number}" if number else path for number in count())
        path = next(name for name in names if not process.fs.exists(name))
        process.fs.write_bytes(path, response.body)
    else:
        output.write(response.body)
    _say(process, options, f"{curly(options.output or path)} saved [{len(response.body)}]")
    return 0


def _get(process: Process, options: WgetOptions, url: str) -> Response:
    body = None if options.data is None else encode(options.data)
    if options.data_file is not None:
        body = process.fs.read_bytes(options.data_file)
    defaults = {"User-Agent": options.user_agent, "Accept": "*/*"}
    if body is not None:
        defaults["Content-Type"] = "application/x-www-form-urlencoded"
    if options.user is not None:
        defaults.update([basic_authorization(options.user, options.password)])
    method = (options.method or ("HEAD" if options.spider else "GET" if body is None else "POST")).upper()
    headers, attempt = merged_headers(defaults, options.headers), 1
    tries = options.tries if options.tries is not None else 20 if options.retry_refused else 1
    while True:
        try:
            responses = fetch(
                process, method, url, headers, body, redirects=options.max_redirects, timeout=options.timeout or None
            )
            break
        except Problem as problem:
            again = problem.kind in ("timeout", "transfer", "empty") or (
                options.retry_refused and problem.kind == "connect"
            )
            if not again or attempt == tries:
                raise
        process.sleep(min(attempt, options.longest_wait))
        attempt += 1
    for response in responses if options.server_response else ():
        tell(process, "".join(f"  {line}\n" for line in decode(response.head()).splitlines() if line))
    return responses[-1]


def _say(process: Process, options: WgetOptions, message: str) -> None:
    if not options.quiet:
        tell(process, message + "\n")
