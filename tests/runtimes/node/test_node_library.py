"""node's smaller modules, and its test runner. Each output was recorded from Node 20."""

from tables import cases


@cases(
    (
        """node -p '["Zoe", "Øyvind", "Łukasz", "Marta", "Æsa", "Oz", "Strauß", "Straut"].sort((a, b) => a.localeCompare(b)).join()'""",
        "Æsa,Łukasz,Marta,Øyvind,Oz,Strauß,Straut,Zoe\n",
    ),
    (
        "node -p 'const a = Array(1e5).fill(1); function* g() { yield arguments.length } [Math.max(...a), ((...r) => r.length)(...a), g(...a).next().value]'",
        "[ 1, 100000, 100000 ]\n",
    ),
    (
        """node -p 'url.parse("http://u:p@H.example:80/a b?c=1#d", true).href + " " + url.resolve("/a/b", "../c") + " " + new URL("http://bücher.example").host'""",
        "http://u:p@h.example:80/a%20b?c=1#d /c xn--bcher-kva.example\n",
    ),
    (
        r"""node -p 'const w = path.win32; [w.join("C:/a", "..", "b"), w.dirname("C:\\a\\b"), w.relative("C:\\a\\b", "c:\\a\\c"), w.isAbsolute("//s/x"), w.parse("C:\\a.b").root].join(" ")'""",
        "C:\\b C:\\a ..\\c true C:\\\n",
    ),
    (
        """node -p 'const r = util.parseArgs({ args: ["-vn5", "x", "--", "-y"], options: { v: { type: "boolean" }, n: { type: "string" } }, allowPositionals: true, tokens: true }); JSON.stringify([r.values, r.positionals, r.tokens.length])'""",
        '[{"v":true,"n":"5"},["x","-y"],5]\n',
    ),
    (
        r"""node -p '[...new Intl.Segmenter().segment("e\u0301👨‍👩‍👧🇫🇷\r\n")].length + " " + new Intl.ListFormat("en").format(["a", "b", "c"]) + " " + new Intl.RelativeTimeFormat("en").format(-2, "day")'""",
        "4 a, b, and c 2 days ago\n",
    ),
    (
        """node -p 'Buffer.from(require("crypto").hkdfSync("sha256", "k", "s", "i", 40)).toString("hex")'""",
        "02b0929a9d46e9236e23320ea2a8c3b46b410a54f1d138fb3a26f1792fecdf1e5221a02bec21c10d\n",
    ),
    (
        """node -p 'require("punycode").toUnicode(require("punycode").toASCII("日本語.пример")) + require("constants").O_RDWR'""",
        "日本語.пример2\n",
    ),
    (
        """node -e 'performance.mark("a"); new PerformanceObserver(l => console.log(l.getEntries()[0].name)).observe({ type: "measure" }); performance.measure("m", "a")'""",
        "m\n",
    ),
    (
        """node -e 'const w = fs.watch(".", (kind, name) => w.close(console.log(kind, name))); fs.closeSync(fs.openSync("f", "w"))'""",
        "rename f\n",
    ),
    (
        """node -p 'const e = new events(); e.once("a", () => {}).on("a", () => {}); e.emit("a"); [e._eventsCount, typeof e._events.a, e.listenerCount("a")]'""",
        "[ 1, 'function', 1 ]\n",
    ),
)
def test_modules(shell, script, output):
    assert shell(script) == output


@cases(
    (
        """echo 'const { test } = require("node:test"); test("t", t => { t.mock.timers.enable({ apis: ["setTimeout", "Date"] }); const f = t.mock.fn(); setTimeout(f, 1e6); t.mock.timers.tick(1e6); console.log(f.mock.callCount(), Date.now()) })' > a.js; node --no-warnings a.js | grep -E '^(1 |ok)'""",
        "1 1000000\nok 1 - t\n",
    ),
    (
        """for n in a b; do echo 'require("node:test")("t", () => { if (global.seen) throw 1; global.seen = 1 })' > $n.test.js; done; echo 'throw 1' > c.test.js; node --test | grep -E '^(ok|not ok|# (pass|fail))'""",
        "ok 1 - t\nok 2 - t\nnot ok 3 - /workspace/c.test.js\n# pass 2\n# fail 1\n",
    ),
    (
        r"""echo 'const { describe, it, before, afterEach } = require("node:test"); describe("s", () => { before(() => console.log("before")); afterEach(() => console.log("after")); it("a", () => {}); it.skip("b"); it.todo("c"); it("d", () => { throw 1 }) })' > a.js; node a.js | grep -E 'ok |1\.\.|^# [a-z]+ [0-9]$'""",
        "    ok 1 - a\n    ok 2 - b # SKIP\n    ok 3 - c # TODO\n    not ok 4 - d\n    1..4\nnot ok 1 - s\n1..1\n# tests 4\n# suites 1\n# pass 1\n# fail 1\n# cancelled 0\n# skipped 1\n# todo 1\n",
    ),
    (
        """echo 'const t = require("node:test"); t.only("a", () => {}); t("b", () => {}); t.only("slow", { timeout: 5 }, () => new Promise(r => setTimeout(r, 50)))' > a.js; node --test --test-only a.js | grep -E '^(ok|not ok|# cancelled)'""",
        "ok 1 - a\nok 2 - b # SKIP 'only' option not set\nnot ok 3 - slow\n# cancelled 1\n",
    ),
)
def test_test_runner(shell, script, output):
    assert shell(script) == output


@cases(
    (
        """node -p 'zlib.gunzipSync(Buffer.concat([zlib.gzipSync(Buffer.alloc(3e5)), zlib.gzipSync("x")])).length + " " + zlib.crc32("a")'""",
        "300001 3904355907\n",
    ),
    (
        """node -e 'for (const b of [Buffer.from("nonsense"), zlib.gzipSync("abc").subarray(0, 12)]) try { zlib.gunzipSync(b) } catch (e) { console.log(e.code, e.message) }'""",
        "Z_DATA_ERROR incorrect header check\nZ_BUF_ERROR unexpected end of file\n",
    ),
    (
        """node -e 'const z = zlib.createGzip(); z.pipe(zlib.createUnzip()).on("data", c => z.end(void console.log(String(c)))); z.write("early"); z.flush()'""",
        "early\n",
    ),
    (
        "node -e 'try { zlib.inflateSync(zlib.deflateSync(Buffer.alloc(1e6)), { maxOutputLength: 10 }) } catch (e) { console.log(e.code) }'",
        "ERR_BUFFER_TOO_LARGE\n",
    ),
    ("""node -p 'require("crypto").scryptSync("a", "b", 8).toString("hex")'""", "87c5081bda438d49\n"),
    (
        """node -p 'new Intl.DateTimeFormat("en-US", { hourCycle: "h23", hour: "2-digit", minute: "2-digit", timeZone: "Asia/Kolkata", timeZoneName: "short" }).formatToParts(0).map(p => p.type + p.value).join()'""",
        "hour05,literal:,minute30,literal ,timeZoneNameGMT+5:30\n",
    ),
)
def test_zlib(shell, script, output):
    assert shell(script) == output
