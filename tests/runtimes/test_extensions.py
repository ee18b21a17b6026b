"""Python's extension modules: loading, exceptions, what is refused, and whom the policy trusts."""

import pytest

from shoal import Limits, Packages, Policy, Runtime
from side_modules import PLATFORM, SUFFIX, at, extension, library
from wheels import ELF, wheel

CALL = "import ext; print(ext.f())"
TAG = '(import "env" "__cpp_exception" (tag $e (param i32)))'
THROW = "(func $throw (param i32) (throw $e (local.get 0))) (tag $other (param i32))"
COUNT = f"(i32.store {at(128)} (i32.add (i32.load {at(128)}) (i32.const 1))) (i32.load {at(128)})"


@pytest.fixture
def load(runtime):
    def run(wasm, code=CALL, files=None, **options):
        with runtime.session(files={"ext" + SUFFIX: wasm, **(files or {})}, policy=Policy(wasm=True), **options) as box:
            result = box.exec("python -", stdin=code.encode())
            assert "internal error" not in result.stderr and box.exec("echo ok").stdout == "ok\n"
            return result

    return run


@pytest.mark.parametrize("parameters", ["", "i32", "i32 i32", "i32 i32 i32"])
def test_a_method_is_called_whatever_it_was_cast_from(load, parameters):
    assert load(extension(parameters=parameters), "import ext; print({ext.f() for _ in range(99)})").stdout == "{42}\n"


def test_threads_and_forks_see_a_module_whenever_it_was_loaded(load):
    code = """if True:
        import multiprocessing, threading
        loaded = threading.Event()
        def early(): loaded.wait(); print(ext.f())
        def loader(): global ext; import ext; print(ext.f())
        threads = [threading.Thread(target=each) for each in (early, loader)]
        for each in threads: each.start()
        threads[1].join(); loaded.set(); threads[0].join()
        print(ext.f(), flush=True)
        child = multiprocessing.get_context("fork").Process(target=lambda: print(ext.f()))
        child.start(); child.join(); print(ext.f())"""
    assert load(extension(COUNT), code).stdout.split() == ["1", "2", "3", "4", "4"]


def test_a_module_uses_the_functions_and_data_of_a_library_that_it_needs(load):
    needed = library(
        rest='(func (export "twice") (param i32) (result i32) (i32.shl (local.get 0) (i32.const 1)))'
        '(global (export "datum") i32 (i32.const 1)) (data (global.get $memory) "\\00\\15")'
    )
    wasm = extension(
        "(call $twice (i32.load8_u (global.get $datum)))",
        imports='(import "env" "twice" (func $twice (param i32) (result i32))) (import "GOT.mem" "datum" (global $datum (mut i32)))',
        about='(needed "libx.so") (runtime-path "$ORIGIN/libs")',
    )
    assert load(wasm, files={"libs/libx.so": needed}).stdout == "42\n"
    assert "needs the library libx.so, which was not found" in load(wasm).stderr


@pytest.mark.parametrize(
    ("body", "value"),
    [
        ("block (result i32) try_table (catch $e 0) i32.const 1 call $throw end i32.const 0 end", 1),
        ("try (result i32) i32.const 1 catch $e end", 1),
        ("try (result i32) i32.const 2 call $throw i32.const 0 catch $other drop i32.const 9 catch $e end", 2),
        ("try (result i32) i32.const 2 throw $other catch $e catch_all i32.const 3 end", 3),
        ("try (result i32) try i32.const 4 call $throw catch_all rethrow 0 end i32.const 0 catch $e end", 4),
        ("try (result i32) try try i32.const 5 call $throw delegate 1 catch_all end i32.const 0 catch $e end", 5),
        ("try (result i32) try try i32.const 5 call $throw delegate 0 catch_all end i32.const 6 catch $e end", 6),
        ("block (result i32) try i32.const 7 call $throw catch $e br 1 end i32.const 0 end", 7),
        ("block try block i32.const 1 br_table 0 2 1 end unreachable catch_all end unreachable end i32.const 8", 8),
        (
            "try (result i32) try i32.const 9 call $throw catch $e drop"
            " try i32.const 1 call $throw catch_all rethrow 1 end end i32.const 0 catch $e end",
            9,
        ),
    ],
)
def test_exceptions_in_both_encodings(load, body, value):
    assert load(extension(body, imports=TAG, rest=THROW)).stdout == f"{value}\n"


def test_an_exception_that_nothing_catches_is_a_crash(load):
    result = load(extension("i32.const 1 call $throw i32.const 0", imports=TAG, rest=THROW))
    assert "python: crashed" in result.stderr and result.exit_code == 134


@pytest.mark.parametrize(
    ("wasm", "reason"),
    [
        (
            extension(imports='(import "env" "PyNo_Such" (func))'),
            "needs the symbol PyNo_Such, which this sandbox lacks",
        ),
        (extension(imports='(import "GOT.mem" "no_datum" (global (mut i32)))'), "needs the symbol no_datum"),
        (extension(imports='(import "wasi_snapshot_preview1" "sock_accept" (func))'), "needs the symbol sock_accept"),
        (extension(imports='(import "env" "malloc" (func (param f64)))'), "malloc with other parameters"),
        (extension("(memory.grow (i32.const 60000))"), "grows its own memory"),
        (extension("(memory.atomic.wait32 (i32.const 0) (i32.const 0) (i64.const -1))"), "was built for threads"),
        (extension("(table.grow (ref.null func) (i32.const 9))"), "an instruction that an extension may not have"),
        (extension(rest="(tag (param exnref))"), "holds more than a pointer"),
        (extension("i64.const 1"), "is not valid"),
        (extension()[:-9], "is not a well-formed side module"),
        (b"\0asm\1\0\0\0", "not a side module"),
        (ELF, "it is native code"),
        (library(), "does not define module export function"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_loaded_is_an_import_error(load, wasm, reason):
    assert reason in load(wasm, "try: import ext\nexcept ImportError as error: print(error)").stdout


@pytest.mark.parametrize("endless", [{"body": "(loop br 0) i32.const 0"}, {"rest": "(func $s (loop br 0)) (start $s)"}])
def test_the_timeout_stops_a_module(load, endless):
    assert load(extension(**endless), limits=Limits(timeout=1)).limit == "timeout"


def test_a_module_that_a_script_supplies_needs_the_policy(runtime):
    files = wheel("pkg", "1.0", files={"ext" + SUFFIX: extension()}, tag=PLATFORM)
    with runtime.session(files=files) as session:
        result = session.exec(f"pip install -q ./*.whl && python -c '{CALL}'")
    assert "ImportError" in result.stderr and "needs Policy.wasm" in result.stderr and result.denied


def test_a_module_from_a_configured_source_does_not_until_it_is_changed(tmp_path):
    for name, data in wheel("pkg", "1.0", files={"ext" + SUFFIX: extension()}, tag=PLATFORM).items():
        (tmp_path / name).write_bytes(data)
    with Runtime(policy=Policy(packages=Packages(python=[str(tmp_path)]))) as runtime:
        session = runtime.session(files={"other": extension("i32.const 1")})
        assert session.exec(f"pip install -q -t site pkg && cd site && python -c '{CALL}'").stdout == "42\n"
        assert (
            "needs Policy.wasm"
            in session.exec(f"cd /workspace/site; cp ../other ext{SUFFIX}; python -c '{CALL}'").stderr
        )
