"""Python extension modules, written in WebAssembly's text format."""

from wasmtime import wat2wasm

SUFFIX = ".cpython-314-wasm32-emscripten.so"
PLATFORM = "cp314-cp314-pyemscripten_2026_0_wasm32"
_BASES = """(import "env" "memory" (memory 1)) (import "env" "__indirect_function_table" (table 0 funcref))
    (import "env" "__memory_base" (global $memory i32)) (import "env" "__table_base" (global $table i32))"""
_DEFINITION, _METHODS, _NAME, _NO_ARGUMENTS = 0, 64, 100, 4
_ZEROS = r"\00" * _NAME


def at(offset):
    return f"(i32.add (global.get $memory) (i32.const {offset}))"


def library(imports="", rest="", about=""):
    return bytes(
        wat2wasm(f"(module (@dylink.0 (mem-info (memory 256 2) (table 1 0)) {about}) {_BASES} {imports} {rest})")
    )


def extension(body="i32.const 42", *, imports="", rest="", about="", parameters="i32 i32"):
    """The module `ext`, whose function `f` returns the number that `body` leaves. Bytes 128 to 255 are free."""
    imports += """(import "env" "PyModuleDef_Init" (func $define (param i32) (result i32)))
        (import "env" "PyLong_FromLong" (func $number (param i32) (result i32)))"""
    rest += f"""(data (global.get $memory) "{_ZEROS}f") (elem (global.get $table) $f)
        (func $body (result i32) {body}) (func $f (param {parameters}) (result i32) (call $number (call $body)))
        (func (export "PyInit_ext") (result i32)
            (i32.store offset=20 {at(_DEFINITION)} {at(_NAME)}) (i32.store offset=32 {at(_DEFINITION)} {at(_METHODS)})
            (i32.store {at(_METHODS)} {at(_NAME)}) (i32.store offset=4 {at(_METHODS)} (global.get $table))
            (i32.store offset=8 {at(_METHODS)} (i32.const {_NO_ARGUMENTS})) (call $define {at(_DEFINITION)}))"""
    return library(imports, rest, about)
