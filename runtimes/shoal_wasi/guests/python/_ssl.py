"""The low-level half of `ssl`. TLS ends on the host, which checks each certificate against its own authorities.

So a handshake here only asks the kernel's gateway for HTTPS, and what follows is plain text. A context keeps its
settings, and none of them can loosen what the host checks.
"""

import _socket
import os
import weakref

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

# Libraries refuse to load, or warn, unless this begins as OpenSSL's does.
OPENSSL_VERSION = "OpenSSL 3.0.0 (interface only: TLS ends on the sandbox's host)"
OPENSSL_VERSION_NUMBER = 0x30000000
OPENSSL_VERSION_INFO = _OPENSSL_API_VERSION = (3, 0, 0, 0, 0)
_DEFAULT_CIPHERS = "DEFAULT"
HAS_SNI = HAS_ECDH = HAS_ALPN = HAS_TLSv1 = HAS_TLSv1_1 = HAS_TLSv1_2 = HAS_TLSv1_3 = True
HAS_NPN = HAS_SSLv2 = HAS_SSLv3 = HAS_PSK = HAS_PHA = HAS_TLS_UNIQUE = False
PROTOCOL_SSLv23 = PROTOCOL_TLS = 2
PROTOCOL_TLSv1, PROTOCOL_TLSv1_1, PROTOCOL_TLSv1_2, PROTOCOL_TLS_CLIENT, PROTOCOL_TLS_SERVER = 3, 4, 5, 16, 17
PROTO_MINIMUM_SUPPORTED, PROTO_MAXIMUM_SUPPORTED = -2, -1
PROTO_SSLv3, PROTO_TLSv1, PROTO_TLSv1_1, PROTO_TLSv1_2, PROTO_TLSv1_3 = range(0x300, 0x305)
CERT_NONE, CERT_OPTIONAL, CERT_REQUIRED = range(3)
VERIFY_DEFAULT, VERIFY_CRL_CHECK_LEAF, VERIFY_CRL_CHECK_CHAIN, VERIFY_X509_STRICT = 0, 0x4, 0xC, 0x20
VERIFY_ALLOW_PROXY_CERTS, VERIFY_X509_TRUSTED_FIRST, VERIFY_X509_PARTIAL_CHAIN = 0x40, 0x8000, 0x80000
OP_NO_SSLv2 = OP_SINGLE_DH_USE = OP_SINGLE_ECDH_USE = 0
OP_LEGACY_SERVER_CONNECT, OP_ENABLE_KTLS, OP_IGNORE_UNEXPECTED_EOF, OP_NO_TICKET = 0x4, 0x8, 0x80, 0x4000
OP_NO_COMPRESSION, OP_ENABLE_MIDDLEBOX_COMPAT, OP_CIPHER_SERVER_PREFERENCE = 0x20000, 0x100000, 0x400000
OP_NO_SSLv3, OP_NO_TLSv1, OP_NO_TLSv1_2, OP_NO_TLSv1_1, OP_NO_TLSv1_3, OP_NO_RENEGOTIATION = (
    1 << n for n in range(25, 31)
)
OP_ALL = 0x80000050
SSL_ERROR_SSL, SSL_ERROR_WANT_READ, SSL_ERROR_WANT_WRITE, SSL_ERROR_WANT_X509_LOOKUP, SSL_ERROR_SYSCALL = range(1, 6)
SSL_ERROR_ZERO_RETURN, SSL_ERROR_WANT_CONNECT, SSL_ERROR_EOF, SSL_ERROR_INVALID_ERROR_CODE = 6, 7, 8, 10
ALERT_DESCRIPTION_CLOSE_NOTIFY, ALERT_DESCRIPTION_HANDSHAKE_FAILURE, ALERT_DESCRIPTION_ACCESS_DENIED = 0, 40, 49
ALERT_DESCRIPTION_INTERNAL_ERROR, ALERT_DESCRIPTION_UNRECOGNIZED_NAME = 80, 112
HOSTFLAG_NEVER_CHECK_SUBJECT = 0x20
ENCODING_PEM, ENCODING_DER = 1, 2

_HELLO, _ACCEPTED = b"\x16TLS\n", b"\x16OK!\n"
_ON_THE_HOST = "TLS ends on the sandbox's host"
_OBJECTS = (
    (129, "serverAuth", "TLS Web Server Authentication", "1.3.6.1.5.5.7.3.1"),
    (130, "clientAuth", "TLS Web Client Authentication", "1.3.6.1.5.5.7.3.2"),
)


class SSLError(OSError):
    __module__ = "ssl"
    library: str | None = None
    reason: str | None = None

    def __str__(self) -> str:
        return self.strerror or str(self.args)


def _subclass(name: str, *others: type) -> "Any":
    return type(name, (SSLError, *others), {"__module__": "ssl"})


SSLCertVerificationError = _subclass("SSLCertVerificationError", ValueError)
SSLZeroReturnError, SSLSyscallError = _subclass("SSLZeroReturnError"), _subclass("SSLSyscallError")
SSLWantReadError, SSLWantWriteError = _subclass("SSLWantReadError"), _subclass("SSLWantWriteError")
SSLEOFError = _subclass("SSLEOFError")


def _refuse(what: str) -> "NoReturn":
    raise SSLError(SSL_ERROR_SSL, f"{what}: {_ON_THE_HOST}")


def txt2obj(txt: str, name: bool = False) -> tuple[int, str, str, str]:
    for entry in _OBJECTS:
        if txt in entry[1 if name else 3 :]:
            return entry
    raise ValueError(f"unknown object {txt!r}")


def nid2obj(nid: int) -> tuple[int, str, str, str]:
    for entry in _OBJECTS:
        if entry[0] == nid:
            return entry
    raise ValueError(f"unknown NID {nid}")


def RAND_status() -> bool:
    return True


def RAND_add(data: object, entropy: float) -> None:
    """The bytes come from the host, which needs no seed."""


def RAND_bytes(count: int) -> bytes:
    return os.urandom(count)


def get_default_verify_paths() -> tuple[str, str, str, str]:
    return "SSL_CERT_FILE", "/usr/lib/ssl/cert.pem", "SSL_CERT_DIR", "/usr/lib/ssl/certs"


class SSLSession:
    """There are none to resume."""


class MemoryBIO:
    def __init__(self) -> None:
        self._data, self._ended = bytearray(), False

    pending = property(lambda self: len(self._data))
    eof = property(lambda self: self._ended and not self._data)

    def read(self, size: int = -1, /) -> bytes:
        data = bytes(self._data if size < 0 else self._data[:size])
        del self._data[: len(data)]
        return data

    def write(self, data: "Any", /) -> int:
        if self._ended:
            raise SSLError("cannot write() after write_eof()")
        self._data += (view := memoryview(data).cast("B"))
        return len(view)

    def write_eof(self) -> None:
        self._ended = True


def _setting(name: str) -> property:
    return property(lambda self: self._settings[name], lambda self, value: self._settings.update({name: value}))


class _SSLContext:
    _settings: "dict[str, Any]"
    post_handshake_auth = False
    num_tickets = security_level = 2
    sni_callback = keylog_filename = None
    _host_flags = 0

    def __new__(cls, protocol: int, /) -> "Any":
        if protocol not in (PROTOCOL_TLS, 3, 4, 5, PROTOCOL_TLS_CLIENT, PROTOCOL_TLS_SERVER):
            raise ValueError(f"invalid or unsupported protocol version {protocol}")
        self, checks = super().__new__(cls), protocol == PROTOCOL_TLS_CLIENT
        options = OP_ALL | OP_NO_SSLv3 | OP_NO_COMPRESSION | OP_CIPHER_SERVER_PREFERENCE | OP_ENABLE_MIDDLEBOX_COMPAT
        self._settings = {
            "protocol": protocol,
            "options": options,
            "verify_flags": VERIFY_X509_TRUSTED_FIRST,
            "minimum_version": PROTO_TLSv1_2,
            "maximum_version": PROTO_MAXIMUM_SUPPORTED,
            "_msg_callback": None,
            "check_hostname": checks,
            "verify_mode": CERT_REQUIRED if checks else CERT_NONE,
            "alpn": b"",
        }
        return self

    protocol = property(lambda self: self._settings["protocol"])
    options, verify_flags, _msg_callback = map(_setting, ("options", "verify_flags", "_msg_callback"))
    minimum_version, maximum_version = map(_setting, ("minimum_version", "maximum_version"))

    @property
    def check_hostname(self) -> bool:
        return bool(self._settings["check_hostname"])

    @check_hostname.setter
    def check_hostname(self, wanted: bool) -> None:
        if wanted and self._settings["verify_mode"] == CERT_NONE:
            self._settings["verify_mode"] = CERT_REQUIRED
        self._settings["check_hostname"] = wanted

    @property
    def verify_mode(self) -> int:
        return int(self._settings["verify_mode"])

    @verify_mode.setter
    def verify_mode(self, mode: int) -> None:
        if range(mode).stop not in (CERT_NONE, CERT_OPTIONAL, CERT_REQUIRED):
            raise ValueError("invalid value for verify_mode")
        if mode == CERT_NONE and self._settings["check_hostname"]:
            raise ValueError("Cannot set verify_mode to CERT_NONE when check_hostname is enabled.")
        self._settings["verify_mode"] = mode

    def load_verify_locations(self, cafile: "Any" = None, capath: "Any" = None, cadata: "Any" = None) -> None:
        if cafile is None and capath is None and cadata is None:
            raise TypeError("cafile, capath and cadata cannot be all omitted")
        if cafile is not None:
            _require_pem(cafile, "[X509: NO_CERTIFICATE_OR_CRL_FOUND] no certificate or crl found")

    def load_cert_chain(self, certfile: "Any", keyfile: "Any" = None, password: "Any" = None) -> None:
        for path in (certfile, keyfile or certfile):
            _require_pem(path, "[SSL] PEM lib")
        self._settings["certificate"] = certfile

    def set_default_verify_paths(self) -> None:
        """The host's are the ones that are used."""

    def set_ciphers(self, ciphers: str) -> None:
        self._settings["ciphers"] = ciphers

    def set_ecdh_curve(self, name: str) -> None:
        self._settings["curve"] = name

    def _set_alpn_protocols(self, protocols: bytes) -> None:
        self._settings["alpn"] = bytes(protocols)

    def get_ciphers(self) -> list[object]:
        return []

    def get_ca_certs(self, binary_form: bool = False) -> list[object]:
        return []

    def cert_store_stats(self) -> dict[str, int]:
        return {"x509": 0, "crl": 0, "x509_ca": 0}

    def _wrap_socket(self, sock: "Any", server_side: bool, server_hostname: "Any" = None, **unused: object) -> "Any":
        return _OverSocket(self, server_side, server_hostname, sock)

    def _wrap_bio(
        self,
        incoming: MemoryBIO,
        outgoing: MemoryBIO,
        server_side: bool,
        server_hostname: "Any" = None,
        **unused: object,
    ) -> "Any":
        return _OverMemory(self, server_side, server_hostname, incoming, outgoing)


def _require_pem(path: "Any", complaint: str) -> None:
    try:
        with open(os.fspath(path), "rb") as file:
            found = any(line.startswith(b"-----BEGIN ") for line in file)
    except OSError as problem:
        raise OSError(problem.errno, problem.strerror) from None
    if not found:
        raise SSLError(SSL_ERROR_SSL, complaint)


class _SSLSocket:
    session = None
    session_reused = False

    def __init__(self, context: _SSLContext, server_side: bool, server_hostname: str | None) -> None:
        if server_side:
            _refuse("a server in this sandbox cannot speak TLS, so serve plain HTTP")
        if "certificate" in context._settings:
            _refuse("a client's certificate cannot be sent")
        self.context, self.server_side, self.server_hostname = context, False, server_hostname
        self._answer: bytes | None = None

    def _send(self, data: "Any") -> int:
        raise NotImplementedError

    def _receive(self, size: int) -> bytes:
        raise NotImplementedError

    def do_handshake(self) -> None:
        if self._answer is None:
            self._send(_HELLO)
            self._answer = b""
        while self._answer != _ACCEPTED:
            self._answer += (piece := self._receive(len(_ACCEPTED) - len(self._answer)))
            if not piece or not _ACCEPTED.startswith(self._answer):
                _refuse("[SSL: WRONG_VERSION_NUMBER] a server in this sandbox speaks no TLS, so use plain HTTP")

    def read(self, size: int, buffer: "Any" = None, /) -> bytes | int:
        self.do_handshake()
        if buffer is None:
            return self._receive(size) if size else b""
        view = memoryview(buffer).cast("B")
        data = self._receive(size if 0 < size < len(view) else len(view))
        view[: len(data)] = data
        return len(data)

    def write(self, data: "Any", /) -> int:
        self.do_handshake()
        return self._send(data)

    def pending(self) -> int:
        return 0

    def getpeercert(self, der: bool = False, /) -> dict[str, object]:
        """All that is known of it: the host sends nothing until it has checked that this name is in it."""
        if der:
            self.get_verified_chain()
        name = self.server_hostname or ""
        kind = "IP Address" if ":" in name or name.replace(".", "").isdigit() else "DNS"
        return {"subjectAltName": ((kind, name),)} if self.context.verify_mode else {}

    def get_verified_chain(self) -> "NoReturn":
        _refuse("the peer's certificate cannot be read")

    get_unverified_chain = get_verified_chain

    def selected_alpn_protocol(self) -> str | None:
        return "http/1.1" if b"\x08http/1.1" in self.context._settings["alpn"] else None

    def version(self) -> None:
        """This and its kin are known only to the host."""

    cipher = shared_ciphers = compression = version

    def get_channel_binding(self, kind: str = "tls-unique") -> "NoReturn":
        _refuse("there is no channel binding")


class _OverSocket(_SSLSocket):
    def __init__(self, context: _SSLContext, server_side: bool, server_hostname: str | None, sock: "Any") -> None:
        super().__init__(context, server_side, server_hostname)
        self._socket: Any = weakref.ref(sock)

    def _send(self, data: "Any") -> int:
        try:
            return _socket.socket.send(self._socket(), data)
        except BlockingIOError:
            raise SSLWantWriteError(SSL_ERROR_WANT_WRITE, "The operation did not complete (write)") from None

    def _receive(self, size: int) -> bytes:
        try:
            return _socket.socket.recv(self._socket(), size)
        except BlockingIOError:
            raise SSLWantReadError(SSL_ERROR_WANT_READ, "The operation did not complete (read)") from None
        except TimeoutError as problem:
            raise problem if problem.errno else TimeoutError("The read operation timed out") from None

    def shutdown(self) -> "Any":
        return self._socket()


class _OverMemory(_SSLSocket):
    def __init__(
        self, context: _SSLContext, server_side: bool, server_hostname: str | None, source: MemoryBIO, sink: MemoryBIO
    ) -> None:
        super().__init__(context, server_side, server_hostname)
        self._source, self._sink = source, sink

    def _send(self, data: "Any") -> int:
        return self._sink.write(data)

    def _receive(self, size: int) -> bytes:
        if not (self._source.pending or self._source.eof):
            raise SSLWantReadError(SSL_ERROR_WANT_READ, "The operation did not complete (read)")
        return self._source.read(size)

    def shutdown(self) -> None:
        """There is no closing alert to send."""
