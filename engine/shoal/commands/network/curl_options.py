"""curl's command line."""

from collections.abc import Sequence
from typing import Annotated

from shoal.commands.kit import Option, Options, natural

_LONGEST_PROTOCOLS = 1000

Datum = tuple[str, str]
"""The kind of an option, and its argument."""


def _datum(kind: str, *names: str, help: str) -> Option:
    return Option(*names, parse=lambda text: (kind, text), help=help)


def _seconds(text: str) -> float:
    if not 0 <= (seconds := float(text)) < 1e15:
        raise ValueError(text)
    return seconds


def _size(text: str) -> int:
    power = "kmg".find(text[-1:].lower() or "?") + 1
    return natural(text[:-1] if power else text) << 10 * power


def _protocols(text: str) -> frozenset[str]:
    if len(text) > _LONGEST_PROTOCOLS:
        raise ValueError(text)
    allowed = known = frozenset(["http", "https"])
    for word in text.lower().split(","):
        named = known if word.lstrip("+-=") == "all" else known & {word.lstrip("+-=")}
        allowed = named if word[:1] == "=" else allowed - named if word[:1] == "-" else allowed | named
    return allowed


class CurlOptions(Options):
    method: Annotated[str | None, Option("-X", "--request")] = None
    headers: Annotated[Sequence[str], Option("-H", "--header", help="a header, or @FILE")] = ()
    data: Annotated[
        Sequence[Datum],
        _datum("text", "-d", "--data", "--data-ascii", help="data to post; @FILE reads it, less its line ends"),
        _datum("raw", "--data-raw", help="data to post, as it is"),
        _datum("binary", "--data-binary", help="data to post; @FILE reads it whole"),
        _datum("encoded", "--data-urlencode", help="data to post, percent-encoded"),
        _datum("json", "--json", help="JSON to post"),
    ] = ()
    form: Annotated[
        Sequence[Datum],
        _datum("field", "-F", "--form", help="NAME=VALUE, NAME=@FILE or NAME=<FILE; then ;type= and ;filename="),
        _datum("raw", "--form-string", help="NAME=VALUE, as it is"),
    ] = ()
    queries: Annotated[Sequence[str], Option("--url-query", help="add to the query, percent-encoded")] = ()
    uploads: Annotated[Sequence[str], Option("-T", "--upload-file")] = ()
    get: Annotated[bool, Option("-G", "--get", help="put the data in the query")] = False
    head: Annotated[bool, Option("-I", "--head")] = False
    include: Annotated[bool, Option("-i", "--include", help="show the response's headers")] = False
    dump_header: Annotated[str | None, Option("-D", "--dump-header")] = None
    outputs: Annotated[Sequence[str], Option("-o", "--output"), Option("-O", "--remote-name", const="")] = ()
    remote_names: Annotated[bool, Option("--remote-name-all")] = False
    offered_name: Annotated[bool, Option("-J", "--remote-header-name")] = False
    remote_time: Annotated[bool, Option("-R", "--remote-time")] = False
    output_folder: Annotated[str, Option("--output-dir")] = ""
    create_dirs: Annotated[bool, Option("--create-dirs")] = False
    no_clobber: Annotated[bool, Option("--no-clobber", help="add a number to a name that is taken")] = False
    remove_on_error: Annotated[bool, Option("--remove-on-error")] = False
    resume_at: Annotated[
        int | None,
        Option("-C", "--continue-at", parse=lambda text: -1 if text == "-" else natural(text), help="an offset, or -"),
    ] = None
    time_condition: Annotated[str, Option("-z", "--time-cond", help="a date or a file")] = ""
    largest: Annotated[int, Option("--max-filesize", parse=_size)] = 0
    urls: Annotated[Sequence[tuple[int, str]], Option("--url", placed=True)] = ()
    glob_off: Annotated[bool, Option("-g", "--globoff", help="{} and [] in a URL are plain")] = False
    location: Annotated[bool, Option("-L", "--location", help="follow redirects")] = False
    max_redirects: Annotated[int, Option("--max-redirs", parse=lambda text: -1 if text == "-1" else natural(text))] = 50
    keep_post: Annotated[
        Sequence[int], Option("--post301", const=301), Option("--post302", const=302), Option("--post303", const=303)
    ] = ()
    protocols: Annotated[frozenset[str], Option("--proto", parse=_protocols)] = _protocols("all")
    redirect_protocols: Annotated[frozenset[str], Option("--proto-redir", parse=_protocols)] = _protocols("all")
    fail: Annotated[bool, Option("-f", "--fail"), Option("--no-fail", const=False)] = False
    fail_with_body: Annotated[bool, Option("--fail-with-body")] = False
    fail_early: Annotated[bool, Option("--fail-early")] = False
    silent: Annotated[bool, Option("-s", "--silent"), Option("--no-silent", const=False)] = False
    show_error: Annotated[bool, Option("-S", "--show-error")] = False
    verbose: Annotated[bool, Option("-v", "--verbose")] = False
    user: Annotated[str | None, Option("-u", "--user")] = None
    bearer: Annotated[str, Option("--oauth2-bearer")] = ""
    user_agent: Annotated[str, Option("-A", "--user-agent")] = "curl/8.0 (shoal)"
    referer: Annotated[str, Option("-e", "--referer")] = ""
    cookies: Annotated[Sequence[str], Option("-b", "--cookie", help="NAME=VALUE, or a file")] = ()
    cookie_jar: Annotated[str, Option("-c", "--cookie-jar", help="save the cookies here")] = ""
    new_session: Annotated[bool, Option("-j", "--junk-session-cookies")] = False
    byte_range: Annotated[str, Option("-r", "--range")] = ""
    compressed: Annotated[bool, Option("--compressed")] = False
    insecure: Annotated[bool, Option("-k", "--insecure", help="a bad certificate is refused even so")] = False
    ip_version: Annotated[int, Option("-4", "--ipv4", const=4), Option("-6", "--ipv6", const=6)] = 0
    max_time: Annotated[float, Option("-m", "--max-time", parse=_seconds)] = 0
    connect_timeout: Annotated[float, Option("--connect-timeout", parse=_seconds)] = 0
    retries: Annotated[int, Option("--retry")] = 0
    retry_delay: Annotated[float, Option("--retry-delay", parse=_seconds)] = 0
    retry_time: Annotated[float, Option("--retry-max-time", parse=_seconds)] = 0
    retry_refused: Annotated[bool, Option("--retry-connrefused")] = False
    retry_all: Annotated[bool, Option("--retry-all-errors")] = False
    unix_socket: Annotated[str | None, Option("--unix-socket", help="connect through this socket")] = None
    write_out: Annotated[str, Option("-w", "--write-out")] = ""
