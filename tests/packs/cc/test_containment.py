"""The compiler and its programs are held to the policy and the budgets."""

import pytest

from c_programs import c
from shoal import Limits, Policy

ENDLESS = "constexpr int f() { for (;;) {} return 0; } constexpr int n = f();"
SWELLING = "".join(f"#define M{n + 1} M{n} M{n} M{n} M{n}\n" for n in range(20)) + "#define M0 1,\nint a[] = {M20};"


def test_a_program_does_not_run_unless_the_policy_says_so(runtime):
    result = runtime.session(policy=Policy()).exec(c("return 0;"))
    assert result.exit_code == 126 and "set Policy.wasm" in result.stderr


@pytest.mark.parametrize("flags", ["", "-c", "-c -o /tmp/x.o"])
def test_a_timeout_stops_the_compiler_and_leaves_nothing(session, flags):
    session.fs.write("e.cc", ENDLESS)
    result = session.exec(f"g++ {flags} -fconstexpr-steps=2000000000 e.cc", timeout=1)
    assert result.limit == "timeout" and session.exec("ls -A . /tmp").stdout == ".:\ne.cc\n\n/tmp:\n"


def test_the_compiler_is_held_to_the_memory_limit(runtime):
    session = runtime.session(files={"s.c": SWELLING}, limits=Limits(memory_bytes=64 << 20))
    assert session.exec("gcc -c s.c", timeout=120).limit == "memory_bytes"


def test_the_compiler_reads_only_what_the_policy_allows(runtime):
    files = {"/tmp/secret.h": "#error hidden", "m.c": '#include "/tmp/secret.h"'}
    result = runtime.session(files=files, policy=Policy(read_roots=["/workspace", "/usr"])).exec("gcc -c m.c")
    assert result.exit_code == 1 and "hidden" not in result.stderr


def test_it_links_where_only_the_project_can_be_written(runtime):
    session = runtime.session(policy=Policy(wasm=True, write_roots=["/workspace"]))
    assert session.exec(c('puts("hi");', run="./a.out; ls")).stdout == "hi\na.out\np.c\n"


def test_a_child_is_held_to_the_policy(runtime):
    session = runtime.session(policy=Policy(wasm=True, deny_commands=["rm"]))
    assert session.exec(c('system("rm p.c");', run="./a.out; ls p.c")).stdout == "p.c\n"


@pytest.mark.parametrize(
    ("body", "top"),
    [
        ("for (;;) {}", ""),
        ("signal(SIGALRM, spin); ualarm(1000, 0); for (;;) {}", "void spin(int n) { for (;;) {} }"),
        ("pthread_t t; pthread_create(&t, 0, spin, 0); pthread_join(t, 0);", "void *spin(void *p) { for (;;) {} }"),
        ("pthread_mutex_t m = {0}; pthread_mutex_lock(&m); pthread_mutex_lock(&m);", ""),
    ],
)
def test_a_timeout_stops_a_program(session, body, top):
    assert session.exec(c(body, top, ":")).ok
    assert session.exec("./a.out", timeout=1).limit == "timeout" and session.exec("echo ok").ok


def test_waiting_on_memory_is_refused(session):
    result = session.exec(c("int word = 0; __builtin_wasm_memory_atomic_wait32(&word, 0, -1);"))
    assert "crashed" in result.stderr


def test_malloc_fails_at_the_memory_limit(runtime):
    session = runtime.session(limits=Limits(memory_bytes=128 << 20))
    assert 80 < int(session.exec(c('int n = 0; while (malloc(1 << 20)) n++; printf("%d", n);')).stdout) < 128


def test_threads_count_as_processes(runtime):
    body = 'int n = 0, e; pthread_t t; while (!(e = pthread_create(&t, 0, rest, 0))) n++; printf("%d %d", n < 16, e);'
    script = c(body, "void *rest(void *p) { sleep(99); return p; }")
    assert runtime.session(limits=Limits(processes=16)).exec(script).stdout == "1 11"


def test_a_program_cannot_import_what_trusts_our_own_guests(session):
    result = session.exec(c("grow(1);", '__attribute__((import_module("shoal"), import_name("grow"))) int grow(int);'))
    assert result.exit_code == 126 and "unknown import" in result.stderr
