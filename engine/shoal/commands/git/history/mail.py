"""Commits as e-mail: the headers that `git format-patch` writes and `git am` reads."""

from __future__ import annotations

import re
from collections.abc import Sequence
from email import message_from_bytes
from email.errors import MessageError
from email.header import decode_header, make_header
from email.utils import parseaddr
from textwrap import fill
from typing import NamedTuple

from shoal.commands.git.dates import show_date
from shoal.commands.git.errors import Fatal
from shoal.commands.git.invocation import Git
from shoal.commands.git.store.objects import Person, check_message_size
from shoal.text.codec import decode, encode
from shoal.text.quoting import backslashed

_SEPARATOR = re.compile(rb"\nFrom \S++ ++[A-Za-z]{3} [A-Za-z]{3} [ 0-9]{2} [0-9:]{8} [0-9]{4}\r?\n")
_PATCH_START = re.compile(rb"(?m)\n(?:---[ \t\r]*+$|--- \S|diff -|Index: )")
_LONGEST_HEADERS = 1 << 15


class Mail(NamedTuple):
    name: str
    email: str
    date: str
    subject: str
    body: str
    patch: bytes


def _encoded_words(text: str, column: int, plain: str) -> str:
    """RFC 2047's Q encoding, in lines of at most 76 characters."""
    lines, room = [""], 76 - column
    for char in text:
        code = char if re.fullmatch(plain, char) else "".join(f"={byte:02X}" for byte in encode(char))
        if len(lines[-1]) + len(code) + 12 > room:
            lines, room = [*lines, ""], 75
        lines[-1] += code
    return "\n ".join(f"=?UTF-8?q?{line}?=" for line in lines)


def _from_header(name: str, email: str) -> str:
    if not name.isascii():
        name = _encoded_words(name[:1000], 6, r"[A-Za-z0-9!*+/-]")
    elif re.search(r'[()<>\[\]:;@,."\\]', name):
        name = '"' + backslashed(name, '"') + '"'
    return f"From: {name} <{email}>"


def _subject_header(prefix: str, subject: str) -> str:
    start, subject = f"Subject: {prefix}", subject[:_LONGEST_HEADERS]
    if not subject.isascii() or "=?" in subject:
        return start + _encoded_words(subject, len(start), r"[!-<>@-^`-~]")
    return (
        fill(subject, 78, initial_indent=start, subsequent_indent=" ", break_long_words=False, break_on_hyphens=False)
        or start
    )


def mail_head(
    git: Git, oid: str, sender: Person, prefix: str, subject: str, body: str, more: Sequence[str] = ()
) -> str:
    """All that comes before the patch. `more` are further headers."""
    lines = [
        f"From {oid} Mon Sep 17 00:00:00 2001",
        _from_header(sender.name, sender.email),
        f"Date: {show_date(git, sender.time, sender.zone, 'rfc')}",
        _subject_header(prefix, subject),
    ]
    if not (subject + body).isascii():
        lines += ["MIME-Version: 1.0", "Content-Type: text/plain; charset=UTF-8", "Content-Transfer-Encoding: 8bit"]
    return "\n".join([*lines, *more, "", body])


def split_mailbox(data: bytes) -> list[bytes]:
    return [mail.lstrip(b"\n") + b"\n" for mail in _SEPARATOR.split(b"\n" + data.removesuffix(b"\n")) if mail.strip()]


def parse_mail(git: Git, data: bytes, *, keeps_subject: bool = False) -> Mail:
    gap = re.search(rb"\n\r?\n", data[:_LONGEST_HEADERS])
    head, content = (data[: gap.start()], data[gap.end() :]) if gap else (b"", data)
    fields = {
        name.lower(): " ".join(value.split())
        for name, value in re.findall(r"(?m)^([A-Za-z-]++):((?:.|\n[ \t])*+)", decode(head))
    }
    try:
        if fields.get("content-transfer-encoding", "").lower() in ("base64", "quoted-printable"):
            git.process.afford(20 * len(data))
            payload = message_from_bytes(data).get_payload(decode=True)
            content = payload if isinstance(payload, bytes) else b""
        found = _PATCH_START.search(b"\n" + content)
        check_message_size(found.start() if found else len(content))
        body, patch = decode(content[: found.start()] if found else content), content[found.start() :] if found else b""
        while inline := re.match(r"\n*+(From|Subject|Date): (.*)\n", body):
            git.tick()
            fields[inline[1].lower()], body = inline[2][:_LONGEST_HEADERS], body[inline.end() :]
        name, email = parseaddr(fields.get("from", "")[:1000])
        name, subject = (
            str(make_header(decode_header(text))) if "=?" in text else text
            for text in (name, fields.get("subject", "")[:4000])
        )
    except (MessageError, LookupError, ValueError):
        raise Fatal("could not parse patch") from None
    subject = subject if keeps_subject else re.sub(r"^(?:[rR][eE]:|\[[^\]]*+\]|[ \t:])*+", "", subject)
    return Mail(name or email, email, fields.get("date", ""), subject, body, patch)
