"""What curl's --write-out prints about a transfer."""

import re
from dataclasses import dataclass, field
from time import monotonic

from shoal.commands.kit import encode, tell
from shoal.commands.network.headers import text_of
from shoal.kernel import Process
from shoal.kernel.http import Message, Problem, Response, location_of

_ESCAPES = {"\\n": "\n", "\\r": "\r", "\\t": "\t", "%%": "%"}


@dataclass(slots=True)
class Outcome:
    """One try at one URL, as far as it has come. `message` is the latest request."""

    url: str
    message: Message
    began: float = field(default_factory=monotonic)
    responses: list[Response] = field(default_factory=list)
    redirects: int = 0
    status: int = 0
    error: str = ""
    problem: Problem | None = None
    file: str = ""
    size: int = 0

    @property
    def last(self) -> Response:
        return self.responses[-1] if self.responses else Response(self.url, 0, "", [], b"", "0")


def _values(outcome: Outcome) -> dict[str, str | int | float | None]:
    last, message, seconds = outcome.last, outcome.message, monotonic() - outcome.began
    uploaded = len(message.body or b"") if outcome.responses else 0
    try:
        location = location_of(last)
    except Problem:
        location = ""
    return {
        "content_type": text_of(last.header("content-type") or "") or None,
        "errormsg": outcome.error or None,
        "exitcode": outcome.status,
        "filename_effective": outcome.file or None,
        "http_code": last.status,
        "http_version": last.version.removesuffix(".0"),
        "method": message.method,
        "num_headers": len(last.headers),
        "num_redirects": outcome.redirects,
        "redirect_url": location or None,
        "response_code": last.status,
        "scheme": message.url.partition(":")[0].upper() if outcome.responses else None,
        "size_download": outcome.size,
        "size_header": sum(len(response.head()) for response in outcome.responses),
        "size_upload": uploaded,
        "speed_download": int(outcome.size / (seconds or 1)),
        "speed_upload": int(uploaded / (seconds or 1)),
        "time_connect": max(last.connected - outcome.began, 0.0),
        "time_starttransfer": max(last.answered - outcome.began, 0.0),
        "time_total": seconds,
        "url": outcome.url,
        "url_effective": message.url,
    }


def _json(name: str, outcome: Outcome) -> str:
    import json  # slow to import

    if name == "json":
        return json.dumps(_values(outcome), separators=(",", ":"))
    headers: dict[str, list[str]] = {}
    for key, value in outcome.last.headers:
        headers.setdefault(key.lower(), []).append(text_of(value))
    return json.dumps(headers, separators=(",", ":"))


def write_out(process: Process, template: str, outcome: Outcome) -> None:
    values, stream = _values(outcome), process.stdout
    for piece in filter(None, re.split(r"(%(?:header)?\{[^{}%]*+\}|\\[nrt]|%%)", template)):
        name, text = piece[2:-1] if piece[:2] == "%{" and piece[-1] == "}" else None, ""
        if piece.startswith("%header{") and piece[-1] == "}":
            text = text_of(outcome.last.header(piece[8:-1].lower()) or "")
        elif name is None:
            text = _ESCAPES.get(piece, piece)
        elif name in ("stdout", "stderr"):
            stream = process.stdout if name == "stdout" else process.stderr
        elif name == "onerror":
            if not outcome.status:
                return
        elif name in ("json", "header_json"):
            text = _json(name, outcome)
        elif name not in values:
            tell(process, f"curl: --write-out variable '{name}' is not supported\n")
        elif (value := values[name]) is not None:
            text = format(value, "03" if name.endswith("_code") else ".6f" if isinstance(value, float) else "")
        process.tick()
        stream.write(encode(text))
