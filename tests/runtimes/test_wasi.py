"""WASI preview 1, through small modules that make a list of calls and then print what each one gave."""

import random
import struct
from typing import NamedTuple

import pytest
from wasmtime import wat2wasm

from shoal import Limits, Policy
from shoal_wasi import host
from shoal_wasi.abi import Right
from shoal_wasi.calls.table import CALLS, WASI

OK, AGAIN, BADF, EXIST, INVAL, ISDIR, LOOP, NAMETOOLONG, NOENT = 0, 6, 8, 20, 28, 31, 32, 37, 44
NOTDIR, NOTEMPTY, NOTSOCK, PERM, SPIPE, NOTCAPABLE = 54, 55, 57, 63, 70, 76
CREATE, DIRECTORY, EXCLUSIVE, TRUNCATE = 1, 2, 4, 8
ROOT, FOLDER, FILE = 3, 4, 5
READ_WRITE = Right.FD_READ | Right.FD_WRITE | Right.FD_SEEK | Right.FD_FILESTAT_GET | Right.FD_FDSTAT_SET_FLAGS

# In a call's arguments: where its result goes, where it may put more, and a vector of that place or of some bytes.
OUT, MORE, INTO = object(), object(), object()
SLOT, SIGNATURES = 256, {call.name: call for call in CALLS if call.module == WASI}


class Outcome(NamedTuple):
    errno: int
    out: bytes
    more: bytes

    @property
    def number(self):
        return int.from_bytes(self.out[:4], "little")


def module(body, names=(), extra=""):
    types = {"i": "i32", "q": "i64"}
    imports = "".join(
        f'(import "{WASI}" "{name}" (func ${name} (param {" ".join(types[code] for code in SIGNATURES[name].parameters.lower())}) {"(result i32)" * len(SIGNATURES[name].results)}))'
        for name in set(names)
    )
    return bytes(wat2wasm(f'(module {imports} (memory (export "memory") 2) {extra} (func (export "_start") {body}))'))


def program(calls):
    data = bytearray()

    def place(content):
        data.extend(content)
        return 65536 + len(data) - len(content)

    def lower(argument, slot):
        if isinstance(argument, str):
            return [place(argument.encode()), len(argument.encode())]
        if isinstance(argument, bytearray):
            return [place(argument)]
        if argument is INTO or isinstance(argument, bytes):
            vector = (slot + 128, 128) if argument is INTO else (place(argument), len(argument))
            return [place(struct.pack("<II", *vector)), 1]
        return [slot + 8 if argument is OUT else slot + 128 if argument is MORE else argument]

    body = ""
    for index, (name, *arguments) in enumerate(
        [*calls, ("fd_write", 1, bytearray(struct.pack("<II", 0, SLOT * len(calls))), 1, OUT)]
    ):
        values = [value for argument in arguments for value in lower(argument, SLOT * index)]
        constants = [
            f"({'i64' if code in 'qQ' else 'i32'}.const {value})"
            for code, value in zip(SIGNATURES[name].parameters, values, strict=True)
        ]
        body += f"(i32.store (i32.const {SLOT * index}) (call ${name} {' '.join(constants)}))"
    escaped = "".join(f"\\{byte:02x}" for byte in data)
    return module(body, ["fd_write", *(call[0] for call in calls)], f'(data (i32.const 65536) "{escaped}")')


def opening(path, how=0, rights=READ_WRITE, *, at=FOLDER, follow=1, flags=0):
    return ("path_open", at, follow, path, how, rights, Right.ALL, flags, OUT)


@pytest.fixture
def session(runtime):
    with runtime.session(policy=Policy(wasm=True), limits=Limits(memory_bytes=64 << 20)) as session:
        yield session


def execute(session, wasm, arguments="", **options):
    session.fs.write("/tmp/a.wasm", wasm)
    return session.exec(f"chmod +x /tmp/a.wasm; /tmp/a.wasm {arguments}", **options)


@pytest.fixture
def wasi(session):
    """Makes the calls, with FOLDER open on /workspace and FILE on its file `f`, which holds "hello"."""
    session.exec(
        "printf hello > f; mkdir d; touch d/g; ln -s f link; ln -s .. up; ln -s /tmp absolute; ln -s loop loop"
    )

    def make(*calls, arguments=""):
        calls = [
            opening("workspace", DIRECTORY, Right.OF_FOLDERS, at=ROOT),
            opening("f", rights=Right.OF_FILES),
            *calls,
        ]
        result = execute(session, program(calls), arguments)
        assert result.ok, result.stderr
        slots = [result.stdout_bytes[start : start + SLOT] for start in range(2 * SLOT, len(calls) * SLOT, SLOT)]
        return [Outcome(slot[0], slot[8:128], slot[128:]) for slot in slots]

    return make


def test_every_function_of_the_specification_is_there():
    assert len(SIGNATURES) == 46


@pytest.mark.parametrize(
    ("calls", "errno"),
    [
        ([opening("missing")], NOENT),
        ([opening("f", CREATE | EXCLUSIVE)], EXIST),
        ([opening("f", DIRECTORY, 0)], NOTDIR),
        ([opening("f/")], NOTDIR),
        ([opening("d", DIRECTORY)], ISDIR),
        ([opening("link", follow=0)], LOOP),
        ([opening("loop")], LOOP),
        ([opening("f\0")], INVAL),
        ([opening("x", at=FILE)], NOTDIR),
        ([opening("x", at=99)], BADF),
        ([opening("d/.././/link")], OK),
        ([opening("/workspace/f")], NOTCAPABLE),
        ([opening("../workspace/f")], NOTCAPABLE),
        ([opening("up/workspace/f")], NOTCAPABLE),
        ([opening("absolute/a.wasm")], NOTCAPABLE),
        ([opening("workspace/absolute/a.wasm", at=ROOT)], OK),
        ([opening("f", rights=Right.FD_READ), ("fd_write", 6, b"x", OUT)], NOTCAPABLE),
        ([opening("f", rights=Right.FD_READ), ("fd_seek", 6, 1, 0, OUT)], NOTCAPABLE),
        ([opening("f", rights=Right.FD_SEEK), ("fd_tell", 6, OUT)], OK),
        ([("fd_fdstat_set_rights", FILE, Right.FD_WRITE, 0), ("fd_read", FILE, INTO, OUT)], NOTCAPABLE),
        ([("fd_fdstat_set_rights", FILE, 0, 0), ("fd_fdstat_set_rights", FILE, Right.FD_READ, 0)], NOTCAPABLE),
        ([("fd_fdstat_set_rights", FOLDER, Right.PATH_OPEN, Right.ALL), opening("f", TRUNCATE)], NOTCAPABLE),
        ([("fd_read", FOLDER, INTO, OUT)], NOTCAPABLE),
        ([("fd_seek", FOLDER, 0, 1, OUT)], NOTCAPABLE),
        ([("fd_seek", FILE, -1, 0, OUT)], INVAL),
        ([("fd_seek", 1, 0, 0, OUT)], SPIPE),
        ([("fd_advise", FILE, 0, 1, 9)], INVAL),
        ([("fd_filestat_set_times", FILE, 1, 1, 4 | 8)], INVAL),
        ([("fd_close", FILE), ("fd_sync", FILE)], BADF),
        ([("fd_renumber", FILE, 9)], BADF),
        ([("fd_renumber", FOLDER, ROOT), ("fd_prestat_get", ROOT, OUT)], BADF),
        ([("fd_prestat_get", FOLDER, OUT)], BADF),
        ([("fd_prestat_dir_name", ROOT, OUT, 0)], NAMETOOLONG),
        ([("fd_readdir", FILE, MORE, 128, 0, OUT)], NOTDIR),
        ([("path_remove_directory", FOLDER, "d")], NOTEMPTY),
        ([("path_remove_directory", FOLDER, "f/")], NOTDIR),
        ([("path_unlink_file", FOLDER, "d")], ISDIR),
        ([("path_unlink_file", FOLDER, "f/")], NOTDIR),
        ([("path_create_directory", FOLDER, "e/"), ("path_rename", FOLDER, "e/", FOLDER, "d")], NOTEMPTY),
        ([("path_rename", FOLDER, "f", FOLDER, "d")], ISDIR),
        ([("path_link", FOLDER, 0, "d", FOLDER, "e")], PERM),
        ([("path_link", FOLDER, 0, "f", FOLDER, "e/")], NOENT),
        ([("path_link", FOLDER, 0, "loop", ROOT, "tmp/e")], OK),
        ([("path_symlink", "/", FOLDER, "e")], PERM),
        ([("path_symlink", "f", FOLDER, "e/")], NOENT),
        ([("path_symlink", "f", FOLDER, "d/")], EXIST),
        ([("path_readlink", FOLDER, "f", MORE, 9, OUT)], INVAL),
        ([("clock_time_get", 9, 0, OUT)], INVAL),
        ([("poll_oneoff", MORE, MORE, 0, OUT)], INVAL),
        ([("sock_shutdown", FILE, 0)], NOTSOCK),
        ([("sock_shutdown", 99, 0)], BADF),
        ([("sock_shutdown", ROOT, 0)], BADF),
        ([("sock_shutdown", 1, 0)], NOTSOCK),
        ([("fd_write", -9, MORE, 0, OUT)], BADF),
        ([("fd_tell", FOLDER, OUT)], NOTCAPABLE),
        ([opening(".", 0, Right.OF_FOLDERS, at=ROOT), ("path_create_directory", 6, "scratch")], OK),
        ([opening(".", DIRECTORY, Right.FD_READ, at=ROOT, flags=4)], OK),
        ([opening("f", TRUNCATE, 0)], OK),
        ([opening("d///", 0, 0)], OK),
        ([opening("link", DIRECTORY, 0)], NOTDIR),
        ([("path_symlink", "none", FOLDER, "e"), opening("e", follow=0)], LOOP),
        ([("path_symlink", "none", FOLDER, "e"), ("path_link", FOLDER, 1, "e", FOLDER, "h")], NOENT),
        ([("path_symlink", "none", FOLDER, "e"), ("path_link", FOLDER, 0, "f", FOLDER, "e")], EXIST),
        ([("path_symlink", "x", FOLDER, "f/")], EXIST),
        ([("path_rename", FOLDER, "d/", FOLDER, "e"), ("path_rename", FOLDER, "e", FOLDER, "d/")], OK),
        ([("path_create_directory", FOLDER, "e"), ("path_rename", FOLDER, "d", FOLDER, "e")], OK),
        ([("path_rename", FOLDER, "d", FOLDER, "f")], NOTDIR),
        ([("path_create_directory", FOLDER, "e"), ("path_remove_directory", FOLDER, "e/")], OK),
        ([("path_unlink_file", FOLDER, "d/")], ISDIR),
        ([("fd_renumber", 0, FILE), ("fd_fdstat_get", FILE, OUT), ("fd_fdstat_get", 0, OUT)], BADF),
        ([("fd_close", ROOT), opening("f")], OK),
    ],
)
def test_errnos(wasi, calls, errno):
    assert [outcome.errno for outcome in wasi(*calls)] == [OK] * (len(calls) - 1) + [errno]


def test_offsets_and_sizes(wasi, session):
    *_, read, _, told, _ = wasi(
        ("fd_pwrite", FILE, b"J", 0, OUT),
        ("fd_seek", FILE, -4, 2, OUT),
        ("fd_read", FILE, INTO, OUT),
        ("fd_allocate", FILE, 5, 2),
        ("fd_tell", FILE, OUT),
        ("fd_allocate", FILE, 0, 1),
    )
    assert (read.more[: read.number], told.number) == (b"ello", 5)
    assert session.fs.read_bytes("f") == b"Jello\0\0"


def test_append_can_be_set_and_cleared(wasi, session):
    _, status, *_ = wasi(
        ("fd_fdstat_set_flags", FILE, 1),
        ("fd_fdstat_get", FILE, OUT),
        ("fd_write", FILE, b"!", OUT),
        ("fd_fdstat_set_flags", FILE, 0),
        ("fd_seek", FILE, 0, 0, OUT),
        ("fd_write", FILE, b"J", OUT),
    )
    assert struct.unpack_from("<BxH4xQQ", status.out) == (4, 1, Right.OF_FILES, Right.ALL)
    assert session.fs.read_bytes("f") == b"Jello!"


def test_times_are_set_on_a_link_or_on_its_target(wasi):
    _, _, link, target = wasi(
        ("path_filestat_set_times", FOLDER, 0, "link", 0, 111, 4),
        ("path_filestat_set_times", FOLDER, 1, "link", 5, 222, 1 | 4),
        ("path_filestat_get", FOLDER, 0, "link", OUT),
        ("fd_filestat_get", FILE, OUT),
    )
    assert struct.unpack_from("<16xB7xQQ8xQ", link.out) == (7, 1, 1, 111)
    assert struct.unpack_from("<16xB7xQQQQ", target.out) == (4, 1, 5, 5, 222)


def test_a_listing_resumes_from_a_cookie(wasi):
    _, cut, rest, status = wasi(
        opening("d", DIRECTORY, Right.FD_READDIR),
        ("fd_readdir", 6, MORE, 30, 0, OUT),
        ("fd_readdir", 6, MORE, 128, 2, OUT),
        ("path_filestat_get", FOLDER, 0, "d/g", OUT),
    )
    assert (cut.number, cut.more[24:25]) == (30, b".")
    assert rest.more[: rest.number] == struct.pack("<Q8sIB3x", 3, status.out[8:16], 1, 4) + b"g"


def test_poll_reports_what_is_ready_and_not_a_distant_clock(wasi):
    subscription = struct.Struct("<QB7xI4xQ8xH6x").pack
    wanted = bytearray(subscription(1, 0, 1, 10**12, 0) + subscription(2, 1, FILE, 0, 0) + subscription(3, 2, 99, 0, 0))
    (polled,) = wasi(("poll_oneoff", wanted, MORE, 3, OUT))
    events = struct.iter_unpack("<QHB5xQ8x", polled.more[: 32 * polled.number])
    assert sorted(events) == [(2, OK, 1, 5), (3, BADF, 2, 0)]


def test_arguments(wasi):
    sizes, strings = wasi(("args_sizes_get", OUT, MORE), ("args_get", OUT, MORE), arguments="é ''")
    assert (sizes.number, strings.more[: sizes.more[0]]) == (3, "/tmp/a.wasm\0é\0\0".encode())


def test_a_start_function_can_make_calls(session):
    start = "(func $early (drop (call $random_get (i32.const 0) (i32.const 8))) (call $proc_exit (i32.const 33))) (start $early)"
    assert execute(session, module("", ["random_get", "proc_exit"], start)).exit_code == 33


@pytest.mark.parametrize(
    ("wasm", "status", "message"),
    [
        (b"\0asm\1\0\0\0\xff", 126, "cannot run this WebAssembly module"),
        (b"\0asm\1\0\0\0", 126, "exports no function named _start"),
        (bytes(wat2wasm('(module (import "shoal" "getpid" (func (param i32) (result i32))))')), 126, "shoal::getpid"),
        (bytes(wat2wasm('(module (func (export "_start") (param f64)))')), 126, "cannot run"),
        (bytes(wat2wasm('(module (memory 9999) (func (export "_start")))')), 126, "Limits.memory_bytes"),
        (module("", extra="(table 900000000 funcref)"), 126, "table"),
        (module("unreachable"), 134, "aborted"),
        (module("(call $f)", extra="(func $f (call $f))"), 139, "stack overflow"),
        (module("(drop (i32.load (i32.const -4)))"), 139, "out of bounds"),
        (module("(drop (i32.div_u (i32.const 1) (i32.const 0)))"), 136, "divide by zero"),
        (module("(drop (i32.load (i32.const 131069)))"), 139, "out of bounds"),
        (module("(drop (i32.load offset=0xffffffff (i32.const -1)))"), 139, "out of bounds"),
        (module("(throw $t)", extra="(tag $t)"), 134, "an exception that nothing caught"),
        (program([("fd_write", 1, -8, 1, OUT)]), 139, "gave fd_write an address outside its memory"),
        (program([("fd_read", 0, bytearray(struct.pack("<II", 8, 1 << 31)), 1, OUT)]), 139, "gave fd_read an address"),
        (program([("args_get", OUT, -1)]), 139, "gave args_get an address"),
        (program([("clock_time_get", 0, 0, 131071)]), 139, "gave clock_time_get an address"),
        (program([("random_get", 0, -1)]), 139, "gave random_get an address"),
    ],
    ids=range(18),
)
def test_a_bad_module_ends_with_a_message(session, wasm, status, message):
    result = execute(session, wasm)
    assert (result.exit_code, message in result.stderr) == (status, True), result.stderr
    assert session.exec("echo ok").stdout == "ok\n"


@pytest.mark.parametrize(
    "wasm", [module("(loop (br 0))"), module("", extra="(func $f (loop (br 0))) (start $f)")], ids=["main", "start"]
)
def test_an_endless_loop_is_stopped(session, wasm):
    assert execute(session, wasm, timeout=0.2).exit_code == 124


def test_memory_stops_growing_at_the_budget(session):
    grow = "(loop (br_if 0 (i32.ne (memory.grow (i32.const 16)) (i32.const -1)))) (call $proc_exit (i32.shr_u (memory.size) (i32.const 4)))"
    result = execute(session, module(grow, ["proc_exit"]))
    assert (result.exit_code, result.limit) == (60, "memory_bytes")  # of 64 MiB, less 3 for its stack and tables


def keeping_exceptions(count, then=""):
    """Each is 8 kB, and holds the one before."""
    thrown = f"(local.get $kept) {'(v128.const i64x2 1 1) ' * 500} (throw $t)"
    body = f"""(local $kept exnref) (local $i i32)
    (loop $more (local.set $kept (block $caught (result exnref) (try_table (catch_all_ref $caught) {thrown}) unreachable))
      (br_if $more (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (i32.const {count})))) {then}"""
    return module(body, ["poll_oneoff"], f"(tag $t (param exnref {'v128 ' * 500}))")


def test_exception_objects_are_charged(session):
    result = execute(session, keeping_exceptions(1000))
    assert (result.exit_code, result.limit) == (0, None)
    assert result.usage.peak_memory_bytes > 1000 * 8000


def test_exception_objects_stop_at_the_budget(session):
    result = execute(session, keeping_exceptions(100_000))
    assert (result.exit_code, result.limit) == (134, "memory_bytes")
    assert "no memory is left for its exceptions" in result.stderr


def test_programs_that_keep_exceptions_share_one_budget(session):
    sleep = """(i32.store (i32.const 16) (i32.const 1)) (i64.store (i32.const 24) (i64.const 20_000_000_000))
    (drop (call $poll_oneoff (i32.const 0) (i32.const 100) (i32.const 1) (i32.const 200)))"""
    session.fs.write("a.wasm", keeping_exceptions(1500, sleep))
    result = session.exec(
        "chmod +x a.wasm; for i in {1..8}; do ./a.wasm & done; wait -n || { kill $(jobs -p); false; }"
    )
    assert (result.ok, result.limit) == (False, "memory_bytes")
    assert result.usage.peak_memory_bytes <= 64 << 20


def test_a_caught_exception_is_given_back(session):
    body = """(local $i i32) (loop $more (block $caught (try_table (catch_all $caught) (throw $t)))
    (br_if $more (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (i32.const 100_000))))"""
    result = execute(session, module(body, extra="(tag $t)"))
    assert result.ok
    assert result.usage.peak_memory_bytes < 4 << 20


def test_a_module_over_the_stated_size_is_refused(session, monkeypatch):
    monkeypatch.setattr(host, "MOST_FOREIGN_BYTES", 16)
    assert "may be at most" in execute(session, module("")).stderr


def test_the_policy_must_allow_it(runtime):
    assert execute(runtime.session(), module("")).denied


@pytest.mark.parametrize("name", sorted(SIGNATURES.keys() - {"proc_exit", "proc_raise"}))
def test_no_arguments_upset_the_host(session, name):
    choose = random.Random(name).choice
    numbers = {
        "i": [0, 1, 1, 2, 3, 3, 4, 5, 8, 1024, 65536, 131071, 2**31 - 1, -1],
        "q": [0, 1, 2**40, 2**63 - 1, -(2**63), -1],
    }
    for _ in range(12):
        call = (name, *(choose(numbers[code]) for code in SIGNATURES[name].parameters.lower()))
        result = execute(
            session,
            program([opening("tmp", DIRECTORY, Right.OF_FOLDERS, at=ROOT), opening("f", CREATE, Right.OF_FILES), call]),
            timeout=2,
        )
        assert "internal error" not in result.stderr, call


def test_the_preopen_can_be_a_chosen_folder(session):
    session.exec("echo hi > f; export WASI_ROOT=.")
    wasm = program([opening("f", at=ROOT), opening("../tmp", DIRECTORY, 0, at=ROOT)])
    assert list(execute(session, wasm).stdout_bytes[::SLOT]) == [OK, NOTCAPABLE]
    result = execute(session, wasm, env={"WASI_ROOT": "f"})
    assert (result.exit_code, result.stderr) == (126, "a.wasm: WASI_ROOT: f: Not a directory\n")


@pytest.mark.parametrize(("name", "status", "explained"), [("f", 3, True), ("g", 3, False), ("f", 0, False)])
def test_a_failure_on_a_relative_path_is_explained(session, name, status, explained):
    session.exec("touch f")
    numbers = "".join(f"(i32.const {number})" for number in (ROOT, 0, 0, 1, 0))
    body = f"(drop (call $path_open {numbers} (i64.const 2) (i64.const 0) (i32.const 0) (i32.const 8)))"
    body += f"(call $proc_exit (i32.const {status}))"
    result = execute(session, module(body, ["path_open", "proc_exit"], f'(data (i32.const 0) "{name}")'))
    assert (result.exit_code, "WASI_ROOT=." in result.stderr) == (status, explained)


def test_the_environment_holds_nothing_of_ours(session):
    execute(session, program([("environ_sizes_get", OUT, MORE)]))
    for variables, count in (("", 0), ("a=1 $'b=x\\ny'", 2)):
        assert session.exec(f"env -i {variables} /tmp/a.wasm").stdout_bytes[8] == count
