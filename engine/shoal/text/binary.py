"""Telling a reader why a file is not text."""

from codecs import BOM_UTF16_BE, BOM_UTF16_LE

UTF_16_MARKS = (BOM_UTF16_LE, BOM_UTF16_BE)
FROM_UTF_16 = "Convert it with iconv -f utf-16 -t utf-8."


def require_text(path: str, data: bytes) -> None:
    if data.startswith(UTF_16_MARKS):
        raise ValueError(f"{path} is in UTF-16. {FROM_UTF_16}")
    if b"\0" in data[:8192]:
        raise ValueError(f"{path} is a binary file of {len(data)} bytes. Look at it with od or xxd.")
