"""node's HTTP, on the loopback network. Each output was recorded from Node 20."""

from tables import cases


@cases(
    (
        r"""node -e 'const s = http.createServer((q, r) => r.end("hi")).listen(0, () => net.connect(s.address().port).end("GET / HTTP/1.1\r\nHost: a\r\n\r\nHEAD / HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n").on("close", () => s.close()).pipe(process.stdout))' | grep -v Date""",
        "HTTP/1.1 200 OK\r\nConnection: keep-alive\r\nKeep-Alive: timeout=5\r\nContent-Length: 2\r\n\r\nhiHTTP/1.1 200 OK\r\nConnection: close\r\n\r\n",
    ),
    (
        r"""node -e 'const s = http.createServer().listen(0, () => net.connect(s.address().port).end("nonsense\r\n\r\n").on("close", () => s.close()).pipe(process.stdout))'""",
        "HTTP/1.1 400 Bad Request\r\nConnection: close\r\n\r\n",
    ),
    (
        """node -e 'const s = http.createServer((q, r) => r.end()).listen(0, async () => { for (const n of [1, 2]) { const q = http.get({ port: s.address().port }); await events.once((await events.once(q, "response"))[0].resume(), "close"); await timers.promises.setTimeout(5); console.log(q.reusedSocket) } s.close() })'""",
        "false\ntrue\n",
    ),
    (
        """node -e 'const s = http.createServer(q => q.socket.destroy()).listen(0, () => http.get({ port: s.address().port }).on("error", e => s.close(console.log(e.code, e.message))))'""",
        "ECONNRESET socket hang up\n",
    ),
    (
        """node -e 'const s = http.createServer(() => {}).listen(0, () => { const q = http.get({ port: s.address().port, timeout: 10 }).on("timeout", () => q.destroy(new Error("slow"))).on("error", e => s.close(console.log(e.message))) })'""",
        "slow\n",
    ),
    (
        r"""node -e 'const s = http.createServer().on("upgrade", (q, c) => c.end("HTTP/1.1 101 OK\r\nConnection: Upgrade\r\nUpgrade: x\r\n\r\nraw")).listen(0, () => http.get({ port: s.address().port, headers: { connection: "upgrade", upgrade: "x" } }).on("upgrade", (r, c, head) => s.close(console.log(String(head)), c.destroy())))'""",
        "raw\n",
    ),
    (
        r"""node -e 'try { new http.ServerResponse({}).setHeader("a", "b\r\nc: d") } catch (e) { console.log(e.code) }'""",
        "ERR_INVALID_CHAR\n",
    ),
    (
        """node -e 'const s = http.createServer((q, r) => r.end("unix")).listen("s.sock", () => http.get({ socketPath: "s.sock", agent: false }, r => r.on("end", () => s.close()).pipe(process.stdout)))'; ls""",
        "unix",
    ),
)
def test_http(shell, script, output):
    assert shell(script) == output


@cases(
    (
        """node -e 'const s = http.createServer((q, r) => q.pipe(r)).listen(0, async () => { const r = await fetch(`http://localhost:${s.address().port}`, { method: "POST", body: Buffer.alloc(6e6) }); console.log((await r.arrayBuffer()).byteLength, r.bodyUsed); s.close() })'""",
        "6000000 true\n",
    ),
    (
        """node -e 'const s = http.createServer((q, r) => q.url === "/" ? r.writeHead(303, { location: "/b" }).end() : r.writeHead(200, { "content-encoding": "gzip" }).end(zlib.gzipSync(q.method))).listen(0, async () => { const r = await fetch(`http://127.0.0.1:${s.address().port}`, { method: "PUT", body: "a" }); console.log(r.redirected, await r.text()); s.close() })'""",
        "true GET\n",
    ),
    (
        "node -e 'const s = http.createServer(() => {}).listen(0, () => fetch(`http://127.0.0.1:${s.address().port}`, { signal: AbortSignal.timeout(20) }).catch(e => process.exit(console.log(e.name))))'",
        "TimeoutError\n",
    ),
    (
        "node -e 'const s = net.createServer().listen(0, () => { const { port } = s.address(); s.close(() => fetch(`http://127.0.0.1:${port}`).catch(e => console.log(e.message, e.cause.code))) })'",
        "fetch failed ECONNREFUSED\n",
    ),
    (
        """node -e 'const f = new FormData(); f.set("a", "é"); f.set("b", new Blob(["x"]), "n.txt"); new Response(f).formData().then(async g => console.log(g.get("a"), g.get("b").name, await g.get("b").text()))'""",
        "é n.txt x\n",
    ),
    ("""node -p '[...new Headers([["B", "1"], ["a", " 2 "], ["b", "3"]])].join(";")'""", "a,2;b,1, 3\n"),
)
def test_fetch(shell, script, output):
    assert shell(script) == output
