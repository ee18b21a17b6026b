"""wget's command line."""

from collections.abc import Sequence
from typing import Annotated

from shoal.commands.kit import Option, Options, UsageError, duration, natural


def _negated(letters: str) -> str:
    if unknown := letters.strip("vcdH"):
        raise UsageError(f"option -n{unknown[0]} is not supported")
    return letters


def _settings(text: str) -> str:
    if text.replace(" ", "").lower() not in ("robots=off", "use_proxy=no", "use_proxy=off"):
        raise UsageError(f"-e {text} is not supported; give it as an option")
    return text


class WgetOptions(Options):
    output: Annotated[str | None, Option("-O", "--output-document")] = None
    folder: Annotated[str, Option("-P", "--directory-prefix")] = ""
    lists: Annotated[Sequence[str], Option("-i", "--input-file", help="take URLs from a file")] = ()
    quiet: Annotated[bool, Option("-q", "--quiet")] = False
    negated: Annotated[
        Sequence[str],
        Option("-n", parse=_negated, help="-nv, -nc, -nd or -nH"),
        Option("--no-verbose", const="v", help="one line for each file"),
        Option("--no-clobber", const="c", help="skip a file that is there"),
        Option("--no-directories", const="d", help="undo -x"),
        Option("--no-host-directories", const="H", help="with -x, make no folder for the host"),
    ] = ()
    log: Annotated[
        tuple[str, str] | None,
        Option("-o", "--output-file", parse=lambda path: (path, "w"), help="write messages here"),
        Option("-a", "--append-output", parse=lambda path: (path, "a"), help="add messages here"),
    ] = None
    folders: Annotated[bool, Option("-x", "--force-directories")] = False
    cut_folders: Annotated[int, Option("--cut-dirs")] = 0
    default_page: Annotated[str, Option("--default-page")] = "index.html"
    offered_name: Annotated[bool, Option("--content-disposition")] = False
    final_name: Annotated[bool, Option("--trust-server-names")] = False
    resume: Annotated[bool, Option("-c", "--continue")] = False
    only_newer: Annotated[bool, Option("-N", "--timestamping")] = False
    own_times: Annotated[bool, Option("--no-use-server-timestamps")] = False
    content_on_error: Annotated[bool, Option("--content-on-error")] = False
    save_headers: Annotated[bool, Option("--save-headers")] = False
    server_response: Annotated[bool, Option("-S", "--server-response")] = False
    spider: Annotated[bool, Option("--spider", help="only check that it is there")] = False
    headers: Annotated[Sequence[str], Option("--header")] = ()
    user_agent: Annotated[str, Option("-U", "--user-agent")] = "Wget/1.21 (shoal)"
    referer: Annotated[str, Option("--referer")] = ""
    no_cache: Annotated[bool, Option("--no-cache")] = False
    compression: Annotated[str, Option("--compression", choices=("auto", "gzip", "none"))] = "none"
    user: Annotated[str | None, Option("--user", "--http-user")] = None
    password: Annotated[str, Option("--password", "--http-password")] = ""
    unasked: Annotated[bool, Option("--auth-no-challenge", help="send the password at once")] = False
    load_cookies: Annotated[str, Option("--load-cookies")] = ""
    save_cookies: Annotated[str, Option("--save-cookies")] = ""
    session_cookies: Annotated[bool, Option("--keep-session-cookies")] = False
    no_cookies: Annotated[bool, Option("--no-cookies")] = False
    method: Annotated[str | None, Option("--method")] = None
    data: Annotated[str | None, Option("--post-data", "--body-data")] = None
    data_file: Annotated[str | None, Option("--post-file", "--body-file")] = None
    insecure: Annotated[bool, Option("--no-check-certificate", help="a bad certificate is refused even so")] = False
    protocol: Annotated[
        str, Option("--secure-protocol", choices=("auto", "TLSv1", "TLSv1_1", "TLSv1_2"), help="TLS is 1.2 or later")
    ] = "auto"
    settings: Annotated[Sequence[str], Option("-e", "--execute", parse=_settings, help="robots=off, as it is")] = ()
    ip_version: Annotated[int, Option("-4", "--inet4-only", const=4), Option("-6", "--inet6-only", const=6)] = 0
    idle: Annotated[
        float,
        Option("-T", "--timeout", parse=duration, help="the longest silence"),
        Option("--read-timeout", parse=duration, help="the longest silence"),
    ] = 900
    connect_timeout: Annotated[
        float, Option("-T", "--timeout", parse=duration), Option("--connect-timeout", parse=duration)
    ] = 0
    tries: Annotated[int, Option("-t", "--tries", parse=lambda text: 0 if text == "inf" else natural(text))] = 20
    retry_refused: Annotated[bool, Option("--retry-connrefused")] = False
    retry_statuses: Annotated[
        tuple[int, ...], Option("--retry-on-http-error", parse=lambda text: tuple(map(natural, text.split(","))))
    ] = ()
    wait: Annotated[float, Option("-w", "--wait", parse=duration, help="seconds between files")] = 0
    longest_wait: Annotated[float, Option("--waitretry", parse=duration, help="the most seconds between tries")] = 10
    max_redirects: Annotated[int, Option("--max-redirect")] = 20
