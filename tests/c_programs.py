"""Scripts that build a C or C++ program and run it."""

_HEADERS = """assert ctype dirent errno fcntl glob inttypes limits math netdb poll pthread pwd regex semaphore setjmp signal
    spawn stdatomic stdint stdio stdlib string time unistd arpa/inet sys/file sys/mman sys/select sys/socket sys/stat
    sys/time sys/un sys/utsname sys/wait"""


def c(body, top="", run="./a.out", flags=""):
    includes = "".join(f"#include <{name}.h>\n" for name in _HEADERS.split())
    source = f"#define _GNU_SOURCE\n{includes}{top}\nint main(int argc, char **argv) {{ {body} }}"
    return f": {_label(body)}\ncat > p.c <<'EOF'\n{source}\nEOF\ngcc {flags} p.c -lm 2>&1 && {{ {run}; }}"


def cxx(headers, body, top="", run="./a.out", flags=""):
    includes = "".join(f"#include <{name}>\n" for name in ("cstdio", *headers.split()))
    source = f"{includes}{top}\nint main() {{ {body} }}"
    return f": {_label(body)}\ncat > p.cc <<'EOF'\n{source}\nEOF\ng++ {flags} p.cc 2>&1 && {{ {run}; }}"


def _label(body):
    """What pytest shows of the script."""
    return "".join(char if char.isalnum() else "_" for char in body[:66])
