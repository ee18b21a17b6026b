"""Reads where the host's own pip and npm fetch from.

The settings of the working folder's project are not read: it may be the very thing that is not trusted.
"""

from __future__ import annotations

import configparser
import netrc
import os
import re
import shutil
import subprocess
import sys
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote, urlsplit

from shoal.kernel.package_sources import Address


def of_host() -> tuple[list[str], list[str]]:
    with ThreadPoolExecutor(1) as beside:  # each may have to start its tool
        registries = beside.submit(_npm_sources)
        return _pip_sources(), registries.result()


def _output_of(*argv: str) -> str:
    """Nothing, if the host lacks the tool."""
    env = {**os.environ, "COLUMNS": "1000", "NO_COLOR": "1"}
    try:
        done = subprocess.run(argv, cwd="/", env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return os.fsdecode(done.stdout)


def _with_credentials(url: str, user: str, password: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=f"{quote(user, safe='')}:{quote(password, safe='')}@{parts.netloc}").geturl()


# pip


def _pip_sources() -> list[str]:
    settings = _pip_settings()
    sources = settings.get("find-links", "").split()
    if settings.get("no-index", "").lower() not in ("1", "true", "yes", "on"):
        indexes = settings.get("index-url", "").split() or _pips_default()
        sources = [*indexes, *settings.get("extra-index-url", "").split(), *sources]
    # pip passes over a folder that is not there.
    usable = [text for text in sources if (address := Address.parse(text)).is_url or os.path.isdir(address.place)]
    return [_with_netrc(text) for text in dict.fromkeys(usable)]


def _pip_settings() -> dict[str, str]:
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read(_pip_files(), encoding="utf-8-sig")
    except configparser.Error:  # its message quotes the line, which may hold a password
        raise ValueError("the host's pip.conf cannot be read; see `pip config debug`") from None
    pairs = [pair for section in ("global", "install") if section in parser for pair in parser.items(section)]
    pairs += [(name[4:], value) for name, value in os.environ.items() if name.startswith("PIP_")]
    return {name.lower().replace("_", "-").removeprefix("--"): value for name, value in pairs if value}


def _pip_files() -> list[Path]:
    """From the weakest to the strongest."""
    chosen, home = os.environ.get("PIP_CONFIG_FILE", ""), Path.home()
    if chosen == os.devnull:
        return []
    shared = [*(os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":"), "/Library/Application Support"]
    own = [home / "Library/Application Support", os.environ.get("XDG_CONFIG_HOME") or home / ".config"]
    files = [*(Path(folder, "pip/pip.conf") for folder in shared), Path("/etc/pip.conf")]
    if not os.path.exists(chosen):
        files += [home / ".pip/pip.conf", *(Path(folder, "pip/pip.conf") for folder in own)]
    return [*files, Path(sys.prefix, "pip.conf"), *([Path(chosen)] if chosen else [])]


def _pips_default() -> list[str]:
    import ensurepip

    # An environment that uv made has no pip, but Python comes with one.
    bundled = [str(wheel / "pip") for wheel in Path(ensurepip.__file__).parent.glob("_bundled/pip-*.whl")]
    for pip in ([sys.executable, "-m", "pip"], ["pip3"], *([sys.executable, path] for path in bundled)):
        if found := re.search(r"--index-url.*?\(default\s+(https?://[^\s)]+)", _output_of(*pip, "index", "-h"), re.S):
            return [found[1]]
    return []


def _with_netrc(text: str) -> str:
    parts = urlsplit(text)
    if not parts.hostname or "@" in parts.netloc:
        return text
    try:
        entry = netrc.netrc(os.environ.get("NETRC")).authenticators(parts.hostname)
    except (OSError, netrc.NetrcParseError):
        return text
    return _with_credentials(text, entry[0], entry[2]) if entry else text


# npm


def _npm_sources() -> list[str]:
    settings = _npm_settings()
    main = settings.get("registry") or _output_of("npm", "config", "get", "registry").strip()
    sources = [_with_npm_credentials(main, settings)] if main.startswith("http") else []
    for name, url in settings.items():
        if name.startswith("@") and name.endswith(":registry"):
            sources.append(f"{name.partition(':')[0]}={_with_npm_credentials(url, settings)}")
    return sources


def _npm_settings() -> dict[str, str]:
    prefix = "npm_config_"
    given = {name[len(prefix) :]: value for name, value in os.environ.items() if name.lower().startswith(prefix)}
    given = {name if name.startswith("//") else name.lower(): value for name, value in given.items() if value}
    files = [given.get("userconfig") or os.path.expanduser("~/.npmrc")]
    if "globalconfig" in given:
        files.insert(0, given["globalconfig"])
    elif node := shutil.which("node"):
        files.insert(0, os.path.join(given.get("prefix") or Path(node).resolve().parents[1], "etc/npmrc"))
    settings: dict[str, str] = {}
    for file in filter(os.path.isfile, files):
        text = re.sub(r"\$\{(\w+)\??\}", lambda name: os.environ.get(name[1], ""), Path(file).read_text("utf-8-sig"))
        for line in text.splitlines():
            name, equals, value = line.strip().partition("=")
            if equals and not name.startswith(("#", ";")):
                settings[name.strip()] = value.strip().strip("\"'")
    return settings | given


def _with_npm_credentials(url: str, settings: dict[str, str]) -> str:
    """They are set for a URL less its scheme, and the longest that leads to the registry counts."""
    if "@" in urlsplit(url).netloc:
        return url
    place = url.partition(":")[2].rstrip("/")
    split = {name.rpartition(":")[::2]: value for name, value in settings.items()}
    while len(place) > len("//"):
        own = {key: value for (url_part, key), value in split.items() if url_part.rstrip("/") == place}
        if "_authToken" in own:
            return _with_credentials(url, "", own["_authToken"])
        if "_auth" in own:
            user, _, password = b64decode(own["_auth"]).decode().partition(":")
            return _with_credentials(url, user, password)
        if "username" in own and "_password" in own:
            return _with_credentials(url, own["username"], b64decode(own["_password"]).decode())
        place = place.rpartition("/")[0]
    return url
