"""Builds the C library: musl, on the system calls in ../libc, with glibc's behaviour where programs can tell.

Its types and numbers are those of musl for 32-bit RISC-V, which has what wasm32 has: 64-bit times, and a long double
of 128 bits.
"""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from recipe.compiler import GLUE

from cc_recipe.workshop import PACK, Amendments, Workshop, amend

_OURS = PACK / "libc"
# There is no call for these, so a program should learn that when it is configured or linked, not when it runs.
_NO_HEADERS = """aio.h mqueue.h pty.h ucontext.h scsi sys/acct.h sys/cachectl.h sys/epoll.h sys/eventfd.h sys/fanotify.h
    sys/inotify.h sys/io.h sys/klog.h sys/membarrier.h sys/msg.h sys/personality.h sys/prctl.h sys/ptrace.h sys/quota.h
    sys/reboot.h sys/sem.h sys/sendfile.h sys/shm.h sys/signalfd.h sys/swap.h sys/timerfd.h sys/xattr.h"""
_LEFT_OUT = """aio/* ipc/* mq/* linux/* malloc/* setjmp/* time/timer_* mman/mremap mman/m*lock* mman/mincore
    misc/forkpty misc/openpty misc/login_tty misc/pty misc/wordexp legacy/daemon ldso/dl_iterate_phdr ldso/tlsdesc
    internal/emulate_wait4 internal/vdso network/recvmmsg network/sendmmsg
    process/_Fork process/waitid thread/pthread_cancel thread/__set_thread_area thread/__tls_get_addr env/__reset_tls"""
_KEPT = """linux/fallocate linux/flock linux/getdents linux/getrandom linux/gettid linux/prlimit linux/sysinfo
    linux/utimes linux/wait3 linux/wait4 malloc/memalign malloc/posix_memalign malloc/reallocarray"""
# ../libc has these instead.
_REPLACED = """env/__init_tls env/__libc_start_main errno/strerror exit/assert network/lookup_name prng/rand prng/random
    process/fork process/vfork process/posix_spawn signal/siglongjmp signal/sigsetjmp signal/sigsetjmp_tail stat/fstatat
    thread/__syscall_cp thread/__unmapself thread/clone thread/pthread_atfork thread/synccall"""

_HEADERS: Amendments = {
    "bits/alltypes.h": [("#define _Addr int", "#define _Addr long")],
    "bits/syscall.h": [("#define SYS_exit_group", "#define SYS_wait4 260\n#define SYS_exit_group")],
    "stdio.h": [("#define BUFSIZ 1024", "#define BUFSIZ 8192")],
    "setjmp.h": [
        (
            "int sigsetjmp (sigjmp_buf, int) __setjmp_attr;",
            "struct __jmp_buf_tag *__save_mask(sigjmp_buf, int);\n"
            "#define sigsetjmp(place, wanted) setjmp(__save_mask(place, wanted))",
        ),
        ("int _setjmp (jmp_buf) __setjmp_attr;", "#define _setjmp setjmp"),
        ("_Noreturn void _longjmp (jmp_buf, int);", "#define _longjmp longjmp"),
    ],
    "bits/stdint.h": [
        ("R_MAX     UINT32_MAX", "R_MAX 0xffffffffUL"),
        ("E_MAX        UINT32_MAX", "E_MAX 0xffffffffUL"),
    ],
    "inttypes.h": [('__PRIPTR ""', '__PRIPTR "l"')],
}
_SOURCES: Amendments = {
    "stdio/stdout.c": [(".lbf = '\\n'", ".lbf = -1"), ("__stdout_write", "__stdio_write")],
    "stdio/vfprintf.c": [
        ("case 'p':", """case 'p':\nif (!arg.p) { a = "(nil)", z = a + (p = 5), fl &= ~ZERO_PAD; break; }""")
    ],
    "stdlib/qsort.c": [("void __qsort_r(", "void __smooth_sort("), ("weak_alias(__qsort_r, qsort_r);", "")],
    "misc/getopt.c": [
        ("int getopt(", "int __ordered_getopt("),
        ("weak_alias(getopt,", "weak_alias(__ordered_getopt,"),
        ("putc('\\n', f)", 'fputs("\'\\n", f)'),
        (": unrecognized option: ", ": invalid option -- '"),
        ("an argument: ", "an argument -- '"),
    ],
    "misc/getopt_long.c": [
        ("return getopt(", "int __ordered_getopt(int, char *const *, const char *);\nreturn __ordered_getopt("),
        ("an argument: ", "an argument: '--"),
        ("ambiguous: ", "ambiguous: '--"),
        ("unrecognized option: ", "unrecognized option '--"),
    ],
    # musl takes any name for a locale. Only C and its UTF-8 form are here.
    "locale/locale_map.c": [
        (
            '|| !strcmp(val, "POSIX");',
            '|| !strcmp(val, "POSIX") || !strcmp(val, "C.utf8");\nif (!builtin) return LOC_MAP_FAILED;',
        )
    ],
    "time/__tz.c": [('"/usr/share/zoneinfo/', '"/usr/lib/zoneinfo/')],
    "time/strftime.c": [("size_t strftime(", "size_t __plain_strftime(")],
    "internal/pthread_impl.h": [("DEFAULT_STACK_SIZE 131072", "DEFAULT_STACK_SIZE (1<<20)")],
    "malloc/memalign.c": [("void *memalign(", "weak void *memalign(")],
}
_DATES = [
    ("strftime(out, LONG", "__plain_strftime(out, LONG"),
    ("enum {", "size_t __plain_strftime(char *, size_t, const char *, const struct tm *);\nenum {"),
    ("(gnu_strftime,", "(strftime,"),
    ("DEFINE_STRFTIME(wcsftime, wchar_t)", ""),
]
_WASI_HEADERS = ("include", "libc/include/wasm-wasi-musl", "libc/include/generic-musl")
_DEFINITION = re.compile(r"^SYSCALL\((\w+), (.*)\) \{", re.MULTILINE)


def _gather_headers(libc: Path, headers: Path) -> None:
    for folder in (libc / "include/generic-musl", libc / "include/riscv32-linux-musl", PACK / "include"):
        shutil.copytree(folder, headers, dirs_exist_ok=True)
    # WebAssembly has one rounding mode, and no flags.
    shutil.copy(libc / "musl/arch/generic/bits/fenv.h", headers / "bits")
    amend(headers, _HEADERS)


def _call_table() -> Iterator[str]:
    for source in sorted(_OURS.glob("calls/*.c")):
        for name, parameters in _DEFINITION.findall(source.read_text()):
            arguments = "abcdef"[: 0 if parameters == "void" else parameters.count(",") + 1]
            yield f'long __call_{name}({", ".join("long" for _ in arguments) or "void"}) __asm__("__call_{name}");'
            yield f"if (n == SYS_{name}) return __call_{name}({', '.join(arguments)});"


def _chosen(sources: Path) -> list[Path]:
    def matching(patterns: str) -> set[Path]:
        return {path for pattern in patterns.split() for path in sources.glob(f"{pattern}.c")}

    return sorted(matching("*/*") - matching(f"{_LEFT_OUT} {_REPLACED}") | matching(_KEPT))


def build(shop: Workshop) -> None:
    libc, headers, musl = shop.inputs["musl"], shop.result / "include", shop.work / "musl"
    _gather_headers(libc, headers)
    shutil.copytree(libc / "musl/src", musl / "src")
    (musl / "include").symlink_to(headers)
    amend(musl / "src", _SOURCES)
    # Under other names, since a file may have both this declaration and the real one.
    table = "\n".join(_call_table()).replace("long __call_", "long by_number_").replace("n __call_", "n by_number_")
    (musl / "call_table.h").write_text(table)
    shutil.copy(shop.inputs["dlmalloc"] / "malloc.c", musl / "dlmalloc.c")
    shutil.copy(GLUE / "libc/dates.c", musl)
    amend(musl, {"dates.c": _DATES})

    folders = [_OURS / "arch", libc / "musl/arch/generic", musl / "src/include", musl / "src/internal", musl, headers]
    common = ["-O2", "-ffreestanding", f"-idirafter{GLUE / 'libc/include'}"]
    flags = [*common, "-fno-strict-aliasing", *(f"-I{folder}" for folder in folders)]
    objects = shop.compile(_chosen(musl / "src"), *flags, "-std=c99", "-D_XOPEN_SOURCE=700")
    ours = [path for path in sorted(_OURS.glob("*/*.[cs]")) if path.stem != "void_main"]
    flags += ["-D_GNU_SOURCE"]
    objects += shop.compile([*ours, musl / "dates.c", GLUE / "support/jumps.c"], *flags)
    # It is a table by WASI's numbers, so it is compiled with WASI's headers.
    wasi = [f"-I{shop.inputs['zig'] / 'lib' / folder}" for folder in _WASI_HEADERS]
    renamed = ["-D__wasi__", "-Dlinux_errno=__linux_errno", "-Dlinux_strerror=__linux_strerror"]
    objects += shop.compile([GLUE / "libc/errors.c"], *common, *wasi, *renamed)
    shop.archive("libc.a", objects)
    shutil.copy(shop.compile([_OURS / "start/void_main.c"], *flags)[0].result(), shop.result / "lib")
    for name in _NO_HEADERS.split():
        (shutil.rmtree if (headers / name).is_dir() else Path.unlink)(headers / name)
