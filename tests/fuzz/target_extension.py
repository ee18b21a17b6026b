"""Side modules, as the loader reads and rewrites them."""

from contextlib import suppress

from shoal_wasi.binary import Unfit
from shoal_wasi.extensions.adapting import adapt
from side_modules import extension

TRIES = "try (result i32) try try i32.const 5 throw $e delegate 1 catch_all rethrow 0 end i32.const 0 br_table 0 1 catch $e end"
SEEDS = [
    extension(TRIES, imports='(import "env" "__cpp_exception" (tag $e (param i32)))'),
    extension(
        "(global.get $datum)",
        imports='(import "GOT.mem" "datum" (global $datum (mut i32)))',
        rest='(global (export "own") i32 (i32.const 1)) (func $s (memory.fill (i32.const 0) (i32.const 0) (i32.const 0))) (start $s)',
        about='(needed "libx.so") (runtime-path "$ORIGIN") (import-info "env" "datum" binding-weak)',
    ),
]


def run(data):
    with suppress(Unfit):
        adapt(data, lambda: None)
