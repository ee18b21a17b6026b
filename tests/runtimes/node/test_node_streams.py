"""node's streams. Each output was recorded from Node 20."""

from tables import cases


@cases(
    (
        "node -e 'function R() { stream.Readable.call(this); this.n = 2 } util.inherits(R, stream.Readable); R.prototype._read = function () { this.push(this.n ? String(this.n--) : null) }; new R().pipe(process.stdout)'",
        "21",
    ),
    (
        """node -e 'const w = new stream.Writable({ highWaterMark: 2, writev(all, done) { console.log(all.length); setImmediate(done) } }); w.cork(); console.log(w.write("a"), w.write("b")); w.uncork(); for (const e of ["drain", "finish", "close"]) w.on(e, () => console.log(e)); w.once("drain", () => w.end())'""",
        "true false\n2\ndrain\nfinish\nclose\n",
    ),
    (
        """node -e 'const r = stream.Readable.from(["a"]), w = new stream.Writable({ write: (c, e, done) => done(new Error("no")) }); stream.pipeline(r, new stream.PassThrough(), w, e => console.log(e.message, r.destroyed))'""",
        "no true\n",
    ),
    (
        r"""node -e 'stream.promises.pipeline([1, 2], async function* (s) { for await (const n of s) yield `${n * 2}\n` }, fs.createWriteStream("f")).then(() => fs.createReadStream("f", { start: 2 }).pipe(process.stdout))'""",
        "4\n",
    ),
    (
        """node -e 'const p = new stream.PassThrough(); p.end("abcde"); p.on("readable", () => { for (let c; (c = p.read(2)); ) console.log(String(c)) }).on("end", () => console.log("end"))'""",
        "ab\ncd\ne\nend\n",
    ),
    (
        "node -e 'stream.Readable.from([1, 2, 3, 4]).map(async n => n * 2, { concurrency: 2 }).drop(1).take(2).toArray().then(console.log)'",
        "[ 4, 6 ]\n",
    ),
    (
        "node -e 'const s = new stream.PassThrough(); stream.finished(s, e => console.log(e.code)); s.destroy()'",
        "ERR_STREAM_PREMATURE_CLOSE\n",
    ),
    (
        """node -e 'fs.createReadStream("no").on("error", e => console.log(e.code)).on("close", () => console.log("closed"))'""",
        "ENOENT\nclosed\n",
    ),
    (
        """node -e 'stream.Readable.from(["a", "b"]).compose(async function* (s) { for await (const c of s) yield c + c }).toArray().then(console.log)'""",
        "[ 'aa', 'bb' ]\n",
    ),
)
def test_streams(shell, script, output):
    assert shell(script) == output


@cases(
    (
        "node -e 'const i = ReadableStream.from([]).values(); console.log(await i.next(), await i.next(), await i.return(1))' --input-type=module",
        "{ done: true, value: undefined } { done: true, value: undefined } { done: true, value: 1 }\n",
    ),
    (
        """node -e 'const [a, b] = new Blob(["h", Uint8Array.of(105)]).stream().pipeThrough(new TextDecoderStream()).tee(); Promise.all([a, b].map(s => new Response(s.pipeThrough(new TextEncoderStream())).text())).then(console.log)'""",
        "[ 'hi', 'hi' ]\n",
    ),
    (
        """node -e 'ReadableStream.from([1, 2]).pipeThrough(new TransformStream({ transform(n, c) { if (n > 1) throw new Error("no"); c.enqueue(n) } })).pipeTo(new WritableStream({ abort: e => console.log("abort", e.message) })).catch(e => console.log(e.message))'""",
        "abort no\nno\n",
    ),
    (
        r"""node -e 'stream.Readable.fromWeb(stream.Readable.toWeb(stream.Readable.from([Buffer.from("a\n")]))).pipe(process.stdout)'""",
        "a\n",
    ),
)
def test_web_streams(shell, script, output):
    assert shell(script) == output
