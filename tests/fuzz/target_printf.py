"""printf: a format and its arguments, one to a line."""

from shoal import Limits, Runtime

SEEDS = [
    b"%-5s|%05d|%#x|%+.3e|%c|%%\\n\na\n-12\n0xff\n1.5e300\n\xc3\xa9",
    b"%*.*f %g %a %u %o\n10\n3\n2.675\n1e-4000\n0x1.8p3\n-1\n'a",
    b"%b %q %.2Q \\101\\x41\\u00e9\\U0001F600\na\\tb\\0101\\c\na b\n\xff",
    b"%10(%F %T %z %-d %^b %U)T %n%ld\n86400\nv\n99999999999999999999",
]
_RUNTIME = Runtime(limits=Limits(timeout=1, memory_bytes=8 << 20))


def run(data: bytes) -> None:
    with _RUNTIME.session() as session:
        result = session.exec('mapfile -t words; printf -- "${words[@]}"; env printf "${words[@]}"', stdin=data)
    assert "internal error" not in result.stderr, result.stderr
