"""What the usual terminals can do. A string is a template: `{0}` is a parameter, and `{row}` and `{column}` add 1."""

from collections.abc import Callable, Mapping

Capability = bool | int | str | Callable[[int], str]
Terminal = Mapping[str, Capability]


def _sequences(**finals: str) -> dict[str, Capability]:
    return {name: "\x1b[" + final for name, final in finals.items()}


def _of_256(plain: int, bright: int) -> Callable[[int], str]:
    return lambda n: f"\x1b[{plain}{n}m" if n < 8 else f"\x1b[{bright}{n - 8}m" if n < 16 else f"\x1b[{plain}8;5;{n}m"


def _blue_first(layer: int) -> Callable[[int], str]:
    return lambda n: f"\x1b[{layer}{({1: 4, 3: 6, 4: 1, 6: 3}).get(n, n)}m"


_DUMB: Terminal = {"am": True, "cols": 80, "bel": "\a", "cr": "\r", "cud1": "\n", "ind": "\n"}
_VT100: Terminal = {
    **_DUMB,
    "xenl": True,
    "it": 8,
    "lines": 24,
    "cub1": "\b",
    "ht": "\t",
    "kbs": "\b",
    "sc": "\x1b7",
    "rc": "\x1b8",
    "ri": "\x1bM",
    **_sequences(blink="5m", bold="1m", rev="7m", smso="7m", rmso="m", smul="4m", rmul="m", sgr0="m\x0f"),
    **_sequences(cuu="{0}A", cud="{0}B", cuf="{0}C", cub="{0}D", cuu1="A", cuf1="C", home="H", cup="{row};{column}H"),
    **_sequences(clear="H\x1b[J", ed="J", el="K", el1="1K", csr="{row};{column}r", smam="?7h", rmam="?7l"),
}
_COLOUR: Terminal = {
    **_VT100,
    "colors": 8,
    "pairs": 64,
    "kbs": "\x7f",
    **_sequences(setaf="3{0}m", setab="4{0}m", op="39;49m", dim="2m", rmso="27m", rmul="24m", civis="?25l"),
    **_sequences(dch="{0}P", dch1="P", dl="{0}M", dl1="M", ich="{0}@", il="{0}L", il1="L", hpa="{row}G", vpa="{row}d"),
}
_ITALIC = _sequences(sitm="3m", ritm="23m", invis="8m", E3="3J")
_XTERM: Terminal = {
    **_COLOUR,
    **_ITALIC,
    "bce": True,
    "km": True,
    "sgr0": "\x1b(B\x1b[m",
    "setf": _blue_first(3),
    "setb": _blue_first(4),
    **_sequences(clear="H\x1b[2J", cnorm="?12l\x1b[?25h", ech="{0}X", flash="?5h\x1b[?5l"),
    **_sequences(smcup="?1049h\x1b[22;0;0t", rmcup="?1049l\x1b[23;0;0t"),
}
_SCREEN: Terminal = {
    **_COLOUR,
    "km": True,
    "cuu1": "\x1bM",
    "flash": "\x1bg",
    "smam": False,
    "rmam": False,
    **_sequences(cnorm="34h\x1b[?25h", smcup="?1049h", rmcup="?1049l", smso="3m", rmso="23m"),
}
_TMUX: Terminal = {"hs": True, **_SCREEN, **_ITALIC, **_sequences(smso="7m", rmso="27m")}
_LINUX: Terminal = {
    **_COLOUR,
    "bce": True,
    **_sequences(civis="?25l\x1b[?1c", cnorm="?25h\x1b[?0c", ech="{0}X", flash="?5h\x1b[?5l", E3="3J"),
}
_ANSI: Terminal = {
    **_COLOUR,
    **dict.fromkeys(("xenl", "civis", "csr", "dim", "rc", "sc", "ri", "smam", "rmam"), False),
    **_sequences(cub1="D", cud1="B", ech="{0}X", ht="I", invis="8m", rmso="m", rmul="m", sgr0="0;10m"),
    "kbs": "\b",
}
_MANY_COLOURS: Terminal = {
    "colors": 256,
    "pairs": 65536,
    "setf": False,
    "setb": False,
    "setaf": _of_256(3, 9),
    "setab": _of_256(4, 10),
}

TERMINALS: dict[str, tuple[str, Terminal]] = {
    "dumb": ("80-column dumb tty", _DUMB),
    "vt100": ("DEC VT100 (w/advanced video)", _VT100),
    "ansi": ("ansi/pc-term compatible with color", _ANSI),
    "linux": ("Linux console", _LINUX),
    "xterm": ("xterm terminal emulator (X Window System)", _XTERM),
    "xterm-256color": ("xterm with 256 colors", {**_XTERM, **_MANY_COLOURS}),
    "screen": ("VT 100/ANSI X3.64 virtual terminal", _SCREEN),
    "screen-256color": ("GNU Screen with 256 colors", {**_SCREEN, **_MANY_COLOURS}),
    "tmux": ("tmux terminal multiplexer", _TMUX),
    "tmux-256color": ("tmux with 256 colors", {**_TMUX, **_MANY_COLOURS}),
}
"""Each one's long name and capabilities."""
EVERY_CAPABILITY: Terminal = {**_XTERM, "hc": False, "hs": False}
