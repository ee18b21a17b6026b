"""HTTP under the policy: the only code that opens a socket on a script's behalf."""

from __future__ import annotations

import ipaddress
import socket
import time
import zlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache
from math import inf
from typing import TYPE_CHECKING, Any

from shoal.kernel.http.messages import (
    UNPACKED_ENCODINGS,
    Body,
    Headers,
    Manner,
    Problem,
    Response,
    basic_authorization,
    broken_off,
)
from shoal.kernel.pipes import wake_all
from shoal.kernel.process import Process
from shoal.kernel.redaction import SECRET_NAME
from shoal.kernel.settings import Network
from shoal.kernel.sockets.names import NETWORK_IS_OFF
from shoal.kernel.urls import Prefix, credentials
from shoal.text.codec import encode

if TYPE_CHECKING:
    from ssl import SSLContext

    import httpx

_CONNECT_SECONDS = 20
_TURN_SECONDS = 3  # for an address to answer, if there is another to try
_USUAL = Manner()
_PIECE = 1 << 16
# These would send the request to another site, or as another method, than the ones that were checked.
_FORBIDDEN_HEADERS = frozenset(
    """host x-forwarded-host x-original-url x-rewrite-url x-http-method x-http-method-override x-method-override
    content-length transfer-encoding upgrade""".split()
)
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


def resolve(host: str, port: int) -> list[str]:
    return list(dict.fromkeys(str(entry[4][0]) for entry in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)))


@lru_cache(maxsize=64)
def _resolve_once(host: str, port: int, minute: int) -> list[str]:
    """An installer asks one host hundreds of times, and a name server that drops one query costs five seconds."""
    return resolve(host, port)


def transport(secure: bool) -> httpx.BaseTransport:
    """It takes no proxy or credentials from the host's environment."""
    import httpx

    return httpx.HTTPTransport(verify=_certificates() if secure else False, trust_env=False)


@cache
def _certificates() -> SSLContext:
    import httpx

    return httpx.create_ssl_context()


def _denied(process: Process, subject: str, message: str) -> Problem:
    process.call.deny("network", subject)
    return Problem("denied", message)


def prepare(
    process: Process,
    method: str,
    address: str,
    headers: Headers,
    body: bytes | None,
    manner: Manner = _USUAL,
    network: Network | None = None,
    private: Sequence[Prefix] | None = None,
) -> Exchange:
    """Check a request against the policy, add the host's credentials and trace it. Nothing is sent yet."""
    network = network or process.call.policy.network
    if network is None:
        raise _denied(process, address, NETWORK_IS_OFF)
    try:
        import httpx
    except ModuleNotFoundError:
        raise Problem("denied", "the host must first run: pip install 'shoal[network]'") from None
    try:
        url = httpx.URL(address)
    except (httpx.InvalidURL, UnicodeError) as problem:
        raise Problem("url", f"URL rejected: {problem}") from None
    call, allowed = process.call, [Prefix.parse(prefix) for prefix in network.allow]
    where = (url.scheme, url.raw_host.decode(), url.port, url.raw_path.decode().partition("?")[0])
    if not any(prefix.covers(*where) for prefix in allowed):
        raise _denied(process, str(url), f"{url} is not under an allowed URL (see Network.allow)")
    if method not in network.methods:
        raise _denied(process, str(url), f"the method {method} is not allowed (see Network.methods)")
    if method not in ("GET", "HEAD") and not call.permits_effect(f"a {method} request"):
        raise Problem("denied", f"a trial sends only GET and HEAD, since a fork cannot undo a {method}")
    if forbidden := next((name for name, _ in headers if name.lower().replace("_", "-") in _FORBIDDEN_HEADERS), None):
        raise _denied(process, str(url), f"the header {forbidden} may not be set")
    secrets = [(name, value) for prefix, name, value in credentials(allowed, network.headers) if prefix.covers(*where)]
    if _tokens(secrets) and any(name.lower() == "accept-encoding" for name, _ in headers):
        headers = with_readable_encoding(headers)
    replaced = {name.lower() for name, _ in secrets}
    if url.userinfo and not any(name.lower() == "authorization" for name, _ in headers):
        headers = [*headers, basic_authorization(url.username, url.password)]
    sent = [("Host", url.netloc.decode()), *(pair for pair in headers if pair[0].lower() not in replaced), *secrets]
    if call.trace is not None:
        call.trace.emit("network.request", action=method, subject=str(url))
    return Exchange(process, allowed, method, url, sent, secrets, body, manner, private)


def with_readable_encoding(headers: Headers) -> Headers:
    """Ask only for what the host can unpack, since the host must read a body to take its credentials out."""
    accepted = ",".join(value.lower() for name, value in headers if name.lower() == "accept-encoding")
    kept = [pair for pair in headers if pair[0].lower() != "accept-encoding"]
    return [*kept, ("Accept-Encoding", "gzip" if "gzip" in accepted else "identity")]


def _tokens(secrets: Headers) -> list[str]:
    tokens = [value.split()[-1] for name, value in secrets if SECRET_NAME.search(name) and value.strip()]
    return [token for token in tokens if len(token) >= 4]


def _masked(text: str, secrets: Headers) -> str:
    for token in _tokens(secrets):
        text = text.replace(token, "*" * len(token))
    return text


def _scrubbed(response: Response, secrets: Headers) -> Response:
    """A server may echo a request's headers, and the script must not learn the host's credentials that way."""
    body, headers = response.body, [(name, _masked(value, secrets)) for name, value in response.headers]
    for token in _tokens(secrets):
        body = body.replace(token.encode(), b"*" * len(token))
    return response._replace(headers=headers, body=body, reason=_masked(response.reason, secrets))


def _is_public(address: ipaddress.IPv4Address | ipaddress.IPv6Address) -> bool:
    if isinstance(address, ipaddress.IPv6Address):
        embedded = address.ipv4_mapped or address.sixtofour
        if embedded is None and (address in _NAT64 or int(address) < 1 << 32):
            embedded = ipaddress.IPv4Address(int(address) & 0xFFFFFFFF)
        if embedded is not None or address.is_site_local:
            return embedded is not None and _is_public(embedded)
    return address.is_global and not address.is_multicast


class Exchange:
    """One request, on a thread of its own, so that the process can be stopped while the network is slow."""

    def __init__(
        self,
        process: Process,
        allowed: Sequence[Prefix],
        method: str,
        url: httpx.URL,
        headers: Headers,
        secrets: Headers,
        body: bytes | None,
        manner: Manner,
        private: Sequence[Prefix] | None,
    ) -> None:
        self._process, self._allowed, self._private = process, allowed, private
        self._method, self._url, self._headers, self._body = method, url, headers, body
        self._manner, self._connected = manner, 0.0
        usual = _CONNECT_SECONDS if manner.connect_timeout == inf else manner.connect_timeout
        self._connect_timeout = min(usual, process.remaining() + 0.1, max(manner.deadline - time.monotonic(), 0.001))
        self._arriving: Body | None = None
        self._port = url.port or (443 if url.scheme == "https" else 80)
        self._secrets = secrets
        self._waiters: set[Process] = set()
        self._outcome: Response | BaseException | None = None
        self._socket: socket.socket | None = None
        self._abandoned = False

    def complete(self) -> Response:
        self._process.kernel.services.pool.submit(self.run)
        timeout = None if self._manner.deadline == inf else max(self._manner.deadline - time.monotonic(), 0)
        try:
            if not self._process.wait_until(lambda: self._outcome is not None, self._waiters, timeout=timeout):
                raise Problem("timeout", "Operation timed out", self._partial())
        finally:
            self.abandon()
        return self.result()

    def result(self) -> Response:
        if not isinstance(self._outcome, Response):
            raise self._outcome or AssertionError
        return self._outcome

    def abandon(self) -> None:
        self._abandoned = True
        if self._outcome is None and self._socket is not None:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def run(self) -> None:
        """It raises nothing: ask `result`."""
        import httpx

        try:
            self._outcome = _scrubbed(self._unveiled(self._connect()), self._secrets)
        except httpx.TimeoutException:
            self._outcome = Problem("timeout", "Operation timed out", self._partial())
        except httpx.LocalProtocolError:
            # Its text can quote a header, and that may be one of the host's.
            self._outcome = Problem("transfer", "Transfer failed: an illegal header or method")
        except (httpx.HTTPError, UnicodeError) as error:
            problem = broken_off(error)
            self._outcome = Problem(problem.kind, _masked(str(problem), self._secrets), self._partial())
        except BaseException as error:
            self._outcome = error
        wake_all(self._waiters)

    def _is_veiled(self, response: Response) -> bool:
        """Whether a body that is to stay packed could hold a credential."""
        packed = (response.header("content-encoding") or "").lower() in UNPACKED_ENCODINGS
        return packed and not self._manner.unpack and bool(_tokens(self._secrets))

    def _unveiled(self, response: Response) -> Response:
        """A packed body is given as it came, unless it echoes a credential. Then it is packed anew, masked."""
        if not self._is_veiled(response):
            return response
        body = Body(self._process, response, self._process.call.ceilings.network_bytes, True)
        for at in range(0, len(response.body), _PIECE):
            body.add(response.body[at : at + _PIECE])
        if (masked := _scrubbed(body.response(), self._secrets).body) == body.data:
            return response
        return response._replace(body=zlib.compress(masked, wbits=15 if body.encoding == "deflate" else 31))

    def _partial(self) -> Response | None:
        """What has come, less its end where that could be the start of a credential."""
        if self._arriving is None:
            return None
        response = _scrubbed(self._arriving.response(), self._secrets)
        doubtful = max((len(token.encode()) for token in _tokens(self._secrets)), default=0)
        kept = 0 if self._is_veiled(response) else max(len(response.body) - doubtful, 0)
        return response._replace(body=response.body[:kept])

    def _addresses(self) -> list[str]:
        host, minute = self._url.raw_host.decode(), int(time.monotonic() // 60)
        try:
            addresses = resolve(host, self._port) if self._private is None else _resolve_once(host, self._port, minute)
        except OSError:
            raise Problem("resolve", f"Could not resolve host: {host}") from None
        listed = {prefix.host for prefix in self._allowed if prefix.port == self._port}
        if self._private is not None:
            listed = set()
            for name in {prefix.host for prefix in self._private if prefix.port == self._port}:
                with suppress(OSError):
                    listed.update(addresses if name == host else _resolve_once(name, self._port, minute))
        usable = [each for each in addresses if each in listed or _is_public(ipaddress.ip_address(each))]
        if not usable:
            message = f"{host} resolves to a private address, which Network.allow must name itself"
            raise _denied(self._process, str(self._url), message)
        if version := self._manner.ip_version:
            usable = [each for each in usable if ipaddress.ip_address(each).version == version]
            if not usable:
                raise Problem("connect", f"{host} has no IPv{version} address")
        return usable

    def _connect(self) -> Response:
        import httpx

        addresses, idle = self._addresses(), None if self._manner.idle == inf else min(self._manner.idle, 1e6)
        failure, patience = Problem("timeout", "abandoned"), self._connect_timeout
        turns = [(address, min(patience / len(addresses), _TURN_SECONDS)) for address in addresses[:-1]]
        for address, seconds in [*turns, (addresses[-1], patience)]:
            if self._abandoned:
                break
            # It goes to the address that was checked. The name is still what TLS and the server see.
            request = httpx.Request(
                self._method,
                self._url.copy_with(host=address, userinfo=b"", fragment=None),
                headers=[(name.encode(), encode(value)) for name, value in self._headers],
                content=self._body,
                extensions={
                    "sni_hostname": self._url.raw_host.decode(),
                    "timeout": {"connect": seconds, "read": idle, "write": idle},
                    "trace": self._observe,
                },
            )
            try:
                with transport(self._url.scheme == "https") as sender:
                    return self._receive(sender.handle_request(request))
            except httpx.ConnectTimeout:
                failure = Problem("timeout", "Connection timed out")
            except httpx.ConnectError as problem:
                kind = (
                    "certificate"
                    if "CERTIFICATE_VERIFY" in str(problem)
                    else "tls"
                    if "[SSL" in str(problem)
                    else "connect"
                )
                failure = Problem(kind, f"Failed to connect to {self._url.host} port {self._port}: {problem}")
                if kind != "connect":
                    break
        raise failure

    def _observe(self, step: str, details: dict[str, Any]) -> None:
        if step.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._socket = details["return_value"].get_extra_info("socket")
            self._connected = self._connected or time.monotonic()
        if self._abandoned and step.endswith("send_request_headers.started"):
            raise Problem("timeout", "abandoned")

    def _receive(self, response: httpx.Response) -> Response:
        call = self._process.call
        headers = [(name.decode("latin-1"), value.decode("latin-1")) for name, value in response.headers.raw]
        status, version = response.status_code, response.http_version.removeprefix("HTTP/")
        head = Response(
            str(self._url), status, response.reason_phrase, headers, b"", version, self._connected, time.monotonic()
        )
        self._arriving = body = Body(self._process, head, call.ceilings.network_bytes, self._manner.unpack)
        try:
            for piece in response.stream:  # type: ignore[union-attr]
                if self._abandoned:
                    break
                call.network_bytes += len(piece)
                body.add(piece)
        finally:
            response.close()
        return body.response()
