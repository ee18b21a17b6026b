"""node's contexts, workers and child processes. Each output was recorded from Node 20."""

from tables import cases


@cases(
    (
        """node -p 'const c = vm.createContext({ Date: 1 }); vm.runInContext("function f() { return Date } globalThis.g = 2; let h = 3", c); [c.f(), Object.keys(c), vm.runInContext("h + g", c)]'""",
        "[ 1, [ 'Date', 'f', 'g' ], 5 ]\n",
    ),
    (
        """node -e 'try { vm.runInNewContext("for (;;) try { for (;;); } catch {}", {}, { timeout: 20 }) } catch (e) { console.log(e.code) }'""",
        "ERR_SCRIPT_EXECUTION_TIMEOUT\n",
    ),
    (
        """node -p 'const [m, e, d] = vm.runInNewContext("[new Map([[1, 2]]), new Error(), new Date(0)]"); [m, util.types.isNativeError(e), d]'""",
        "[ Map(1) { 1 => 2 }, true, 1970-01-01T00:00:00.000Z ]\n",
    ),
    (
        """node -p 'const c = vm.createContext({ a: 1 }); vm.runInContext("delete a; [typeof a, Object.keys(this), this === globalThis]", c)'""",
        "[ 'undefined', [], true ]\n",
    ),
    (
        r"""node --no-warnings --experimental-vm-modules -e '(async () => { const m = new vm.SourceTextModule("import { a } from \"x\"; export const b = a + 1"); await m.link(() => new vm.SyntheticModule(["a"], function () { this.setExport("a", 1) })); await m.evaluate(); console.log(m.status, m.namespace.b) })()'""",
        "evaluated 2\n",
    ),
)
def test_vm(shell, script, output):
    assert shell(script) == output


@cases(
    (
        """node -e 'const s = new async_hooks.AsyncLocalStorage(); for (const n of [1, 2]) s.run(n, async () => { await timers.promises.setTimeout(5 * n); await fs.promises.stat("."); process.nextTick(() => console.log(s.getStore())) }); console.log(s.getStore())'""",
        "undefined\n1\n2\n",
    ),
    (
        "node -e 'const s = new async_hooks.AsyncLocalStorage(); const f = s.run(1, () => async_hooks.AsyncResource.bind(() => s.getStore())); console.log(s.run(2, f))'",
        "1\n",
    ),
)
def test_async_context(shell, script, output):
    assert shell(script) == output


@cases(
    (
        "node -p 'const a = { m: new Map([[1n, new Set([NaN])]]), d: new Date(0), u: Uint8Array.of(1), r: /a/g, h: [, -0] }; a.a = a; structuredClone(a)'",
        "<ref *1> {\n  m: Map(1) { 1n => Set(1) { NaN } },\n  d: 1970-01-01T00:00:00.000Z,\n  u: Uint8Array(1) [ 1 ],\n  r: /a/g,\n  h: [ <1 empty item>, -0 ],\n  a: [Circular *1]\n}\n",
    ),
    (
        """node -p 'const b = new ArrayBuffer(2); structuredClone(b, { transfer: [b] }).byteLength + " " + b.byteLength'""",
        "2 0\n",
    ),
    (
        """node -p 'v8.deserialize(v8.serialize({ b: Buffer.from("a"), u: undefined }))'""",
        "{ b: <Buffer 61>, u: undefined }\n",
    ),
)
def test_cloning(shell, script, output):
    assert shell(script) == output


@cases(
    (
        """node -e 'const { Worker, MessageChannel } = worker_threads, { port1, port2 } = new MessageChannel(); port1.postMessage(1); port1.once("message", m => { console.log(m); port1.close() }); new Worker(`const { workerData: p } = require("worker_threads"); p.on("message", n => p.postMessage(n + 1))`, { eval: true, workerData: port2, transferList: [port2] }).on("exit", console.log)'""",
        "2\n0\n",
    ),
    (
        """node -e 'const w = new worker_threads.Worker("for (;;);", { eval: true }); w.on("online", () => w.terminate().then(console.log))'""",
        "1\n",
    ),
    (
        """node -e 'new worker_threads.Worker("setInterval(() => {}, 10)", { eval: true }).unref(); console.log("done")'""",
        "done\n",
    ),
    (
        """node -e 'new worker_threads.Worker("console.log(require(`worker_threads`).isMainThread); throw Object.assign(new Error(`e`), { code: 7 })", { eval: true }).on("error", e => process.on("exit", () => console.log(e.code)))'""",
        "false\n7\n",
    ),
    (
        """echo 'process.on("message", m => process.send(m.length, () => process.disconnect()))' > c.js; node -e 'const c = child_process.fork("c.js"); c.on("message", console.log).on("exit", console.log).send("x".repeat(1e6))'""",
        "1000000 undefined\n0 null\n",
    ),
    (
        """echo 'process.send(new Set([1]))' > c.js; node -e 'child_process.fork("c.js", { serialization: "advanced" }).on("message", m => console.log(m))'""",
        "Set(1) { 1 }\n",
    ),
    (
        """node -e 'child_process.exec("seq 1000", { maxBuffer: 10 }, (e, out) => console.log(e.code, out.length))'""",
        "ERR_CHILD_PROCESS_STDIO_MAXBUFFER 10\n",
    ),
)
def test_workers(shell, script, output):
    assert shell(script) == output
