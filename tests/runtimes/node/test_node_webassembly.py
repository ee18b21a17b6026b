"""WebAssembly inside node. Each output was recorded from Node 20."""

from tables import cases


@cases(
    (
        """node -e 'const { f } = new WebAssembly.Instance(new WebAssembly.Module(Buffer.from("0061736d0100000001060160017e017e03020100070501016600000a21011f01017e420121010340200120007e2101200042017d220050450d000b20010b", "hex"))).exports; console.log(f(20n), f(25n))'""",
        "2432902008176640000n 7034535277573963776n\n",
    ),
    (
        """node -e 'WebAssembly.instantiate(Buffer.from("0061736d0100000001050160017f000209010165036c6f670000030201000503010001070902016d0200016600010a0b01090020002d000010000b0b08010041000b026162", "hex"), { e: { log: console.log } }).then(({ instance: { exports: { f, m } } }) => { f(1); const old = m.buffer; m.grow(1); f(65536); console.log(old.byteLength); try { f(1 << 20) } catch (e) { console.log(e.name, e.message) } })'""",
        "98\n0\n0\nRuntimeError memory access out of bounds\n",
    ),
    (
        """node -e 'const { f } = new WebAssembly.Instance(new WebAssembly.Module(Buffer.from("0061736d01000000010a026000017f60017f017f0303020001040401700002070501016600010907010041000b01000a1e02040041070b1700027f027f410520000e020000010b1a20001100000b0b", "hex"))).exports; for (const n of [0, 1, 2, 9]) try { console.log(f(n)) } catch (e) { console.log(e.name) }'""",
        "7\nRuntimeError\n5\n5\n",
    ),
    (
        """node -e 'const { f } = new WebAssembly.Instance(new WebAssembly.Module(Buffer.from("0061736d0100000001060160017f017f03020100070501016600000a11010f002000fd0f2000fd0ffd70fd16030b", "hex"))).exports; console.log(f(200), WebAssembly.validate(Buffer.from("no")))'""",
        "255 false\n",
    ),
)
def test_modules(shell, script, output):
    assert shell(script) == output
