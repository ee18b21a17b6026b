"""The syntax of one entry of `Packages.python` or `Packages.npm`."""

from __future__ import annotations

import os
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from shoal.kernel.urls import Prefix


class Address(NamedTuple):
    """`place` is a URL with no credentials in it, or a folder of the host's. `scope` is npm's, such as "@corp"."""

    place: str
    scope: str = ""
    user: str = ""
    password: str = ""

    @classmethod
    def parse(cls, text: str) -> Address:
        scope, _, text = text.partition("=") if text.startswith("@") else ("", "", text)
        if "://" not in text:
            return cls(os.path.abspath(os.path.expanduser(text)), scope)
        parts = urlsplit(text)
        if parts.scheme == "file":
            return cls(os.path.abspath(unquote(parts.path)), scope)
        url = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        return cls(url, scope, unquote(parts.username or ""), unquote(parts.password or ""))

    @classmethod
    def checked(cls, kind: str, text: str) -> str:
        """The entry as it is kept. A folder is made absolute, so that the host may change its own later."""
        address = cls.parse(text)
        if address.scope and kind != "npm":
            raise ValueError(f"Packages.{kind}: only npm has scopes, such as {address.scope}")
        if address.is_url:
            Prefix.parse(address.place)
            if not (address.user + address.password).isprintable():
                raise ValueError(f"Packages.{kind}: the credentials for {address.place} are not printable text")
            return text
        if kind == "npm" or not text or not os.path.isdir(address.place):
            wanted = "a URL" if kind == "npm" else "a URL or a folder"
            raise ValueError(f"Packages.{kind}: {text.rpartition('@')[2]!r} is not {wanted}")
        return address.place

    @property
    def is_url(self) -> bool:
        return not self.place.startswith("/")

    def __str__(self) -> str:
        return f"{self.scope}={self.place}" if self.scope else self.place

    def __repr__(self) -> str:
        return f"Address({str(self)!r})"
