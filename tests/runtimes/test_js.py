"""js and node. Each output was recorded from Node 20."""

from tables import cases


@cases(
    (
        """node -e 'console.log({a:1,b:"x",c:[1,2,{d:{e:1}}],f(){},g:null,"h-i":undefined,[Symbol("s")]:1n}, [], {}, -0, [,1,,,], "it" )'""",
        """{
  a: 1,
  b: 'x',
  c: [ 1, 2, { d: [Object] } ],
  f: [Function: f],
  g: null,
  'h-i': undefined,
  [Symbol(s)]: 1n
} [] {} -0 [ <1 empty item>, 1, <2 empty items> ] it
""",
    ),
    (
        """node -e 'console.log(Array.from({length:120},(_, i)=>i*7));
console.log("abcdefghijklmnopqrstuvwxyz".split(""));
console.log([1.5,22,333,4,5,6,7])'""",
        """[
    0,   7,  14,  21,  28,  35,  42,  49,  56,  63,  70,  77,
   84,  91,  98, 105, 112, 119, 126, 133, 140, 147, 154, 161,
  168, 175, 182, 189, 196, 203, 210, 217, 224, 231, 238, 245,
  252, 259, 266, 273, 280, 287, 294, 301, 308, 315, 322, 329,
  336, 343, 350, 357, 364, 371, 378, 385, 392, 399, 406, 413,
  420, 427, 434, 441, 448, 455, 462, 469, 476, 483, 490, 497,
  504, 511, 518, 525, 532, 539, 546, 553, 560, 567, 574, 581,
  588, 595, 602, 609, 616, 623, 630, 637, 644, 651, 658, 665,
  672, 679, 686, 693,
  ... 20 more items
]
[
  'a', 'b', 'c', 'd', 'e', 'f',
  'g', 'h', 'i', 'j', 'k', 'l',
  'm', 'n', 'o', 'p', 'q', 'r',
  's', 't', 'u', 'v', 'w', 'x',
  'y', 'z'
]
[
  1.5, 22, 333, 4,
    5,  6,   7
]
""",
    ),
    (
        """node -e 'console.log(new Map([["a",{b:1}],[2,new Set([1,2])]]), new Set(), new Date(0), /x/g, Promise.resolve(4), new Uint8Array(3), Buffer.from("hi"), new Map([[1,2]]).keys())'""",
        """Map(2) { 'a' => { b: 1 }, 2 => Set(2) { 1, 2 } } Set(0) {} 1970-01-01T00:00:00.000Z /x/g Promise { 4 } Uint8Array(3) [ 0, 0, 0 ] <Buffer 68 69> [Map Iterator] { 1 }
""",
    ),
    (
        """node -e 'class A{x=1;
get y(){return 1}};
class B extends A{};
const o={A,B,a:new A,n:Object.create(null),f:async()=>1,get z(){return 1},s:new String("a")};
o.o=o;
console.log(o)'""",
        """<ref *1> {
  A: [class A],
  B: [class B extends A],
  a: A { x: 1 },
  n: [Object: null prototype] {},
  f: [AsyncFunction: f],
  z: [Getter],
  s: [String: 'a'],
  o: [Circular *1]
}
""",
    ),
    (
        r"""node -e 'console.log([{name:"alpha",value:12345,tags:["a","b"]},{name:"beta",value:2,tags:[],more:"it\x27s \"q\"\n"},{deep:{a:{b:{c:1}}}}]);
console.log({a:"x".repeat(70)+"\n"+"y".repeat(20)})'""",
        r"""[
  { name: 'alpha', value: 12345, tags: [ 'a', 'b' ] },
  { name: 'beta', value: 2, tags: [], more: `it's "q"\n` },
  { deep: { a: [Object] } }
]
{
  a: 'xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx\n' +
    'yyyyyyyyyyyyyyyyyyyy'
}
""",
    ),
    (
        """node -e 'for (let n=55;n<70;n++) console.log({k:"x".repeat(n),b:[1]}, ["y".repeat(n),1])' | cksum""",
        "791410777 2398\n",
    ),
    (
        r"""node -e 'console.log("%s has %d and %i%% %j %O", "a", 4.5, 4.5, {a:1}, [1], "rest", 2);
console.log("%s");
console.group("g");
console.log("a\nb");
console.groupEnd();
console.count();
console.dir({a:{b:{c:{d:1}}}},{depth:null})'""",
        """a has 4.5 and 4% {"a":1} [ 1 ] rest 2
%s
g
  a
  b
default: 1
{
  a: { b: { c: { d: 1 } } }
}
""",
    ),
    (
        """node -e 'console.table([{a:1,b:"é"},{a:22,c:true}]);
console.table(["x"]);
console.table({r:{v:1}});
console.table([[1,2],[3,4]]);
console.table(new Map([["k",1]]))'""",
        """┌─────────┬────┬─────┬──────┐
│ (index) │ a  │ b   │ c    │
├─────────┼────┼─────┼──────┤
│ 0       │ 1  │ 'é' │      │
│ 1       │ 22 │     │ true │
└─────────┴────┴─────┴──────┘
┌─────────┬────────┐
│ (index) │ Values │
├─────────┼────────┤
│ 0       │ 'x'    │
└─────────┴────────┘
┌─────────┬───┐
│ (index) │ v │
├─────────┼───┤
│ r       │ 1 │
└─────────┴───┘
┌─────────┬───┬───┐
│ (index) │ 0 │ 1 │
├─────────┼───┼───┤
│ 0       │ 1 │ 2 │
│ 1       │ 3 │ 4 │
└─────────┴───┴───┘
┌───────────────────┬─────┬────────┐
│ (iteration index) │ Key │ Values │
├───────────────────┼─────┼────────┤
│ 0                 │ 'k' │ 1      │
└───────────────────┴─────┴────────┘
""",
    ),
    (
        r"""node -e 'console.log("a1b22".match(/(?<d>\d+)/), [..."a b".matchAll(/\w/g)].length, new ArrayBuffer(2), Symbol("x"), (function*(){})(), new WeakMap, Math.max, JSON)'""",
        """[
  '1',
  '1',
  index: 1,
  input: 'a1b22',
  groups: [Object: null prototype] { d: '1' }
] 2 ArrayBuffer { [Uint8Contents]: <00 00>, byteLength: 2 } Symbol(x) Object [Generator] {} WeakMap { <items unknown> } [Function: max] Object [JSON] {}
""",
    ),
)
def test_console(shell, script, output):
    assert shell(script) == output


@cases(
    (
        """node -e 'console.log((1234567.891).toLocaleString(), (1.005).toLocaleString("en-US",{style:"currency",currency:"USD"}), new Intl.NumberFormat("de-DE").format(12345.5), (0.256).toLocaleString("en",{style:"percent"}), ["b","A","a","É","e","_z","10","9"].sort((a,b)=>a.localeCompare(b)), ["f10","f9"].sort(new Intl.Collator("en",{numeric:true}).compare))'""",
        """1,234,567.891 $1.01 12.345,5 26% [
  '_z', '10', '9',
  'a',  'A',  'b',
  'e',  'É'
] [ 'f9', 'f10' ]
""",
    ),
    (
        """node -e 'const d=new Date(1709996400000);
console.log(d.toLocaleDateString(), d.toLocaleDateString("en-US",{weekday:"long",year:"numeric",month:"long",day:"numeric"}), d.toLocaleDateString("en-GB"), d.toLocaleString("en-GB",{timeZone:"Asia/Tokyo"}), d.toLocaleString())'""",
        "3/9/2024 Saturday, March 9, 2024 09/03/2024 10/03/2024, 00:00:00 3/9/2024, 3:00:00 PM\n",
    ),
    (
        """TZ=America/New_York node -p 'new Date(1720000000000).getHours() + " " + new Date(2024,0,1).toISOString()'""",
        "5 2024-01-01T05:00:00.000Z\n",
    ),
)
def test_locale(shell, script, output):
    assert shell(script) == output


@cases(
    (
        """node -p '1+1'; node -pe '"a"'; node -p -e '[1]'; echo 'console.log(7)' | node; echo 'console.log(process.argv.slice(1))' | node - a; node --bogus; echo $?; echo 'x = = 1' > b.js; node -c b.js; echo $?; node none.js; echo $?""",
        """2
a
[ 1 ]
7
[ '-', 'a' ]
9
1
1
""",
    ),
    (
        r"""node --input-type=module -e 'import {EOL} from "os"; console.log(JSON.stringify(EOL), await 1)'; node -e 'console.log(path.sep, typeof fs.readFileSync)'; printf '#!/usr/bin/env node\nconsole.log(1)' > s; chmod +x s; ./s; echo A=1 > e; node --env-file=e -p process.env.A""",
        r""""\n" 1
/ function
1
1
""",
    ),
)
def test_command_line(shell, script, output):
    assert shell(script) == output


@cases(
    (
        """node -e 'process.on("exit", c => console.log("exit", c)); process.exitCode = 3'; echo $?; node -e 'throw new Error("x")'; echo $?; node -e 'Promise.reject(1)'; echo $?; node -e 'setTimeout(()=>{null.x},1); process.on("uncaughtException", e=>console.log(e.message))'; echo 'await new Promise(()=>{})' > a.mjs; node a.mjs; echo $?; echo 'throw 1' > b.mjs; node b.mjs; echo $?""",
        """exit 3
3
1
1
Cannot read properties of null (reading 'x')
13
1
""",
    ),
    (
        r"""node -e 'function f(){f()} try{f()}catch(e){console.log(e.name, e.message)};
const d=n=>n&&1+d(n-1);
console.log(d(8000));
console.log(new TypeError("a").stack.split("\n")[0])'""",
        """RangeError Maximum call stack size exceeded
8000
TypeError: a
""",
    ),
)
def test_exit(shell, script, output):
    assert shell(script) == output


@cases(
    (
        """node -e 'setImmediate(()=>{console.log("i");
setTimeout(()=>console.log("t"),0);
setImmediate(()=>console.log("j"))});
Promise.resolve().then(()=>console.log("p"));
process.nextTick(()=>console.log("n"));
queueMicrotask(()=>console.log("m"));
setTimeout(()=>console.log("never"),1e6).unref()' | head -5""",
        """n
p
m
i
j
""",
    ),
    (
        """node -e 'let n=0;
const t=setInterval(()=>{console.log(++n);
if(n==3) clearInterval(t)},2);
require("timers/promises").setTimeout(100,"v").then(console.log);
const c=new AbortController;
c.signal.onabort=()=>console.log(c.signal.reason.name);
c.abort()'""",
        """AbortError
1
2
3
v
""",
    ),
)
def test_event_loop(shell, script, output):
    assert shell(script) == output


@cases(
    (
        """mkdir -p node_modules/{a,b/lib}; echo 'exports.v=1' > node_modules/a/index.js; echo '{"exports":{".":{"import":"./lib/m.mjs","require":"./lib/c.js"}}}' > node_modules/b/package.json; echo 'export default "esm"' > node_modules/b/lib/m.mjs; echo 'module.exports="cjs"' > node_modules/b/lib/c.js; echo '{"k":1}' > d.json
echo 'import {v} from "a"; import b from "b"; import d from "./d.json" with {type:"json"}; import {createRequire} from "module"; import {fileURLToPath as f} from "url"; console.log(v,b,d,createRequire(import.meta.url)("b"), f(import.meta.url).endsWith("/m.mjs")); await import("./no.js").catch(e=>console.log(e.code))' > m.mjs; node m.mjs""",
        """1 esm { k: 1 } cjs true
ERR_MODULE_NOT_FOUND
""",
    ),
    (
        r"""echo '{"type":"module"}' > package.json; echo 'export const x=1' > u.js; echo 'import * as u from "./u.js"; console.log(u)' > m.js; node m.js; echo 'import("./u.js").then(m=>console.log(m.x)); try{require("left-pad")}catch(e){console.log(e.message.split("\n")[0])}' > c.cjs; node c.cjs""",
        """[Module: null prototype] { x: 1 }
Cannot find module 'left-pad'
1
""",
    ),
)
def test_modules(shell, script, output):
    assert shell(script) == output


@cases(
    (
        """node -e 'fs.mkdirSync("a/b",{recursive:true});
fs.writeFileSync("a/b/f","héllo",{mode:0o600});
fs.symlinkSync("b/f","a/l");
fs.cpSync("a/b","c",{recursive:true});
const s=fs.statSync("c/f");
console.log(fs.readdirSync("a",{recursive:true}), s.size, s.mode.toString(8), fs.lstatSync("a/l").isSymbolicLink(), fs.readlinkSync("a/l"));
fs.utimesSync("c/f",1,new Date(5000));
console.log(fs.statSync("c/f").mtime);
for (const f of [()=>fs.readFileSync("no"),()=>fs.renameSync("no","x"),()=>fs.rmdirSync("a"),()=>fs.readdirSync("c/f"),()=>fs.writeFileSync("x",1)]) try{f()}catch(e){console.log(e.code,e.message)}'""",
        """[ 'b', 'l', 'b/f' ] 6 100600 true b/f
1970-01-01T00:00:05.000Z
ENOENT ENOENT: no such file or directory, open 'no'
ENOENT ENOENT: no such file or directory, rename 'no' -> 'x'
ENOTEMPTY ENOTEMPTY: directory not empty, rmdir 'a'
ENOTDIR ENOTDIR: not a directory, scandir 'c/f'
ERR_INVALID_ARG_TYPE The "data" argument must be of type string or an instance of Buffer, TypedArray, or DataView. Received type number (1)
""",
    ),
    (
        """node -e 'const fd=fs.openSync("f","w+");
fs.writeSync(fd,"abcdef");
const b=Buffer.alloc(3);
console.log(fs.readSync(fd,b,0,3,2), b);
fs.closeSync(fd);
fs.readFile("f","utf8",(e,t)=>{console.log(e,t);
util.promisify(fs.stat)("no").catch(e=>console.log(e.errno))})'""",
        """3 <Buffer 63 64 65>
null abcdef
-2
""",
    ),
)
def test_fs(shell, script, output):
    assert shell(script) == output


@cases(
    (
        """seq 30000 > n; node -e 'stream.promises.pipeline(fs.createReadStream("n"), new stream.Transform({transform(c,e,d){d(null,String(c).replaceAll("1","x"))}}), fs.createWriteStream("o")).then(()=>console.log("done"))'; cksum o; node -e 'process.stdin.pipe(process.stdout)' < n | cksum; node -e 'fs.createReadStream("no").on("error",e=>console.log(e.code)); const w=fs.createWriteStream("w"); w.write("a"); w.end("b",()=>console.log(fs.readFileSync("w","utf8")))' | sort""",
        """done
279467487 168894 o
3957459851 168894
ENOENT
ab
""",
    ),
    (
        r"""printf 'é\nb' | node -e '(async()=>{let s=""; process.stdin.setEncoding("utf8"); for await (const c of process.stdin) s+=c; console.log([s]); for await (const x of stream.Readable.from([1,2])) console.log(x)})()'; echo hi | node -e 'process.stdin.on("readable",()=>{let c; while((c=process.stdin.read())!==null) console.log(c)}).on("end",()=>console.log("end"))'""",
        r"""[ 'é\nb' ]
1
2
<Buffer 68 69 0a>
end
""",
    ),
    (
        r"""printf 'a\r\nb\nc' > f; node -e 'readline.createInterface({input:process.stdin}).on("line",l=>console.log([l])).on("close",()=>console.log("closed"))' < f; node -e '(async()=>{for await (const l of readline.createInterface({input:fs.createReadStream("f"),crlfDelay:Infinity})) console.log(l)})()'; echo Ann | node -e 'const r=readline.createInterface(process.stdin,process.stdout); r.question("name? ",a=>{console.log(a); r.close()})'""",
        """[ 'a' ]
[ 'b' ]
[ 'c' ]
closed
a
b
c
name? Ann
""",
    ),
)
def test_streams(shell, script, output):
    assert shell(script) == output


@cases(
    (
        """node -e 'const c=child_process; console.log(c.execSync("echo a | tr a b").toString(), c.spawnSync("cat",{input:"x".repeat(3e5)}).stdout.length, c.spawnSync("nope").error.code, c.spawnSync("sleep",["5"],{timeout:30}).signal); try{c.execSync("echo o; exit 3",{encoding:"utf8"})}catch(e){console.log(e.status,e.stdout,e.message)}; c.execFileSync("echo",["in"],{stdio:"inherit"})'""",
        """b
 300000 ENOENT SIGTERM
3 o
 Command failed: echo o; exit 3
in
""",
    ),
    (
        r"""node -e '(async()=>{console.log(await util.promisify(child_process.exec)("echo o; echo e >&2")); const p=child_process.spawn("sort"); p.stdout.on("data",d=>console.log(String(d))); p.stdin.end("b\na\n"); console.log(await events.once(p,"close")); child_process.spawn("nope").on("error",e=>console.log(e.message))})()'""",
        r"""{ stdout: 'o\n', stderr: 'e\n' }
a
b

[ 0, null ]
spawn nope ENOENT
""",
    ),
)
def test_child_process(shell, script, output):
    assert shell(script) == output


@cases(
    (
        """node -e 'const c=require("crypto");
console.log(c.createHash("md5").update("a").digest("hex"), c.createHash("sha256").update("a").update(Buffer.from("b")).digest("base64"), c.createHmac("sha1","k").update("m").digest("hex"), c.pbkdf2Sync("p","s",3,40,"sha256").toString("hex"), c.randomUUID().length)'""",
        """0cc175b9c0f1b6a831c399e269772661 +44g/C5MPySMYMOb1lLzwTRymLuXe4tNWQO4UFViBgM= 772b71c8a2997e768be01d9711e4a4f34a24ef33 3c174b26bc748c193e403d2d198cf1a278daad183cc2342a2aaef3af44d55be27acbe613ec7dce3a 36
""",
    ),
)
def test_crypto(shell, script, output):
    assert shell(script) == output


@cases(
    (
        """node -e 'const b=Buffer.alloc(12);
b.writeUInt32BE(258);
b.writeDoubleLE(1.5,4);
console.log(b, b.readInt16LE(2), b.readUIntBE(1,3), b.slice(1,3) instanceof Buffer, JSON.stringify(b.subarray(0,2)), Buffer.from("a?>b").toString("base64url"), Buffer.from([0xff,0x41]).toString(), Buffer.from("abc").indexOf("bc"), Buffer.from("é","utf16le"), new TextDecoder().decode(new TextEncoder().encode("é😀")), btoa("a"), Buffer.from("").toString(), Buffer.alloc(3,"ab"))'""",
        """<Buffer 00 00 01 02 00 00 00 00 00 00 f8 3f> 513 258 true {"type":"Buffer","data":[0,0]} YT8-Yg �A 1 <Buffer e9 00> é😀 YQ==  <Buffer 61 62 61>
""",
    ),
)
def test_buffers(shell, script, output):
    assert shell(script) == output


@cases(
    (
        """node -e 'const u=new URL("../b c/./d?x=1&y=é+z#h","HTTPS://u:p@Example.org:443/a/e/");
u.searchParams.append("x","a&b");
u.port=8;
console.log(u);
console.log(URL.canParse("nope"), new URL("mailto:a@b").pathname, querystring.parse("a=1&a=2"), url.parse("/p?q=1",true).query, url.pathToFileURL("/a b#").href)'""",
        """URL {
  href: 'https://u:p@example.org:8/a/b%20c/d?x=1&y=%C3%A9+z&x=a%26b#h',
  origin: 'https://example.org:8',
  protocol: 'https:',
  username: 'u',
  password: 'p',
  host: 'example.org:8',
  hostname: 'example.org',
  port: '8',
  pathname: '/a/b%20c/d',
  search: '?x=1&y=%C3%A9+z&x=a%26b',
  searchParams: URLSearchParams { 'x' => '1', 'y' => 'é z', 'x' => 'a&b' },
  hash: '#h'
}
false a@b [Object: null prototype] { a: [ '1', '2' ] } [Object: null prototype] { q: '1' } file:///a%20b%23
""",
    ),
)
def test_urls(shell, script, output):
    assert shell(script) == output


@cases(
    (
        """node -e 'console.log(path.join("a","..","..","b/"), path.resolve("/a","b","../c"), path.relative("/a/b","/a/c/d"), path.parse("/x/y.tar.gz"), path.dirname("a"), path.dirname("/a/"), path.basename("/a/b.js",".js"), path.extname(".rc"), path.normalize(""), path.format({dir:"d",name:"n",ext:".e"}))'""",
        """../b/ /a/c ../c/d { root: '/', dir: '/x', base: 'y.tar.gz', ext: '.gz', name: 'y.tar' } . / b  . d/n.e
""",
    ),
)
def test_paths(shell, script, output):
    assert shell(script) == output


@cases(
    (
        """node -e 'for (const f of [()=>assert.strictEqual(1,2),()=>assert.deepStrictEqual({a:1,b:[2]},{a:1,b:[3]}),()=>assert.equal(1,2,"m"),()=>assert.throws(()=>{}),()=>assert.deepEqual([1],["1"]),()=>assert.throws(()=>{throw new RangeError("abc")},{name:"RangeError",message:/b/}),()=>assert.deepStrictEqual(new Set([{a:1}]),new Set([{a:1}]))]) try{f();console.log("ok")}catch(e){console.log(e.name,e.code,e.message)}'""",
        """AssertionError ERR_ASSERTION Expected values to be strictly equal:

1 !== 2

AssertionError ERR_ASSERTION Expected values to be strictly deep-equal:
+ actual - expected

  {
    a: 1,
    b: [
+     2
-     3
    ]
  }
AssertionError ERR_ASSERTION m
AssertionError ERR_ASSERTION Missing expected exception.
ok
ok
ok
""",
    ),
)
def test_assert(shell, script, output):
    assert shell(script) == output


@cases(
    (
        """node -e 'console.log(util.parseArgs({args:["-vn","3","--tag=a","f"],allowPositionals:true,options:{v:{type:"boolean",short:"v"},n:{type:"string",short:"n"},tag:{type:"string",multiple:true}}}), structuredClone({d:new Date(0),m:new Map([[1,[2]]])}), util.inspect("a"), util.types.isDate(new Date));
class E extends events{};
const e=new E;
e.once("x",console.log);
e.emit("x",1);
console.log(e.emit("x",2))'""",
        """{
  values: [Object: null prototype] { v: true, n: '3', tag: [ 'a' ] },
  positionals: [ 'f' ]
} { d: 1970-01-01T00:00:00.000Z, m: Map(1) { 1 => [ 2 ] } } 'a' true
1
false
""",
    ),
)
def test_util(shell, script, output):
    assert shell(script) == output


@cases(
    (
        """echo 'const {test,describe,it}=require("node:test"), a=require("assert"); test("one",()=>{}); describe("s",()=>{it("two",async()=>a.equal(1,2)); it.skip("three")})' > a.test.js; node --test | grep -E '^ *(not )?ok|^# (tests|pass|fail|skipped)'; node a.test.js >/dev/null; echo $?""",
        """ok 1 - one
    not ok 1 - two
    ok 2 - three # SKIP
not ok 2 - s
# tests 3
# pass 1
# fail 1
# skipped 1
1
""",
    ),
)
def test_test_runner(shell, script, output):
    assert shell(script) == output


def test_a_handler_catches_a_signal(shell):
    program = 'process.on("SIGTERM", () => process.exit(5)); setInterval(() => {}, 1000); console.log(process.pid)'
    assert shell(f"node -e '{program}' | {{ read pid; kill $pid; }}; echo ${{PIPESTATUS[0]}}") == "5\n"


def test_a_loop_that_prints_ends_with_its_reader(shell):
    assert shell("""node -e 'for (;;) console.log("y")' | head -1""") == "y\n"


def test_an_uncaught_error_shows_only_the_users_frames(session):
    session.fs.write("a.js", "function read() {\n  require('fs').readFileSync('no');\n}\nread();\n")
    result = session.exec("node a.js")
    assert result.exit_code == 1
    excerpt, _, stack = result.stderr.partition("\n\n")
    assert excerpt.startswith("/workspace/a.js:2\n  require('fs').readFileSync('no');\n ")
    assert stack.startswith("Error: ENOENT: no such file or directory, open 'no'\n    at read (/workspace/a.js:2:")
    assert "node:" not in result.stderr


@cases(
    ("node -e 'require(\"http2\").connect()'", "http2.connect is not available"),
    ("node -e 'import(\"lodash\")'", "Cannot find package 'lodash'"),
    ("node -e 'fetch(\"https://example.invalid\")'", "the network is off"),
    ("node -p '(1).toLocaleString(\"fr-FR\")'", "The locale fr-FR is not supported"),
    ("node --inspect", "--inspect is not available"),
)
def test_what_is_missing_is_named(session, script, output):
    result = session.exec(script)
    assert not result.ok
    assert output in result.stderr


def test_zlib_agrees_with_gzip(shell):
    assert shell("""node -e 'process.stdout.write(zlib.gzipSync("a\\n"))' | gunzip""") == "a\n"


def test_showing_an_iterator_does_not_use_it_up(shell):
    script = "node -e 'const keys = new Map([[1, 2]]).keys(); console.log(keys); console.log([...keys])'"
    assert shell(script) == "[Map Iterator] { 1 }\n[ 1 ]\n"


@cases(*((f"node -e 'process.stdout.write(\"é\\ud800\\0\"{rest})'", "é\ufffd\0") for rest in ("", ', "utf8"')))
def test_the_quick_way_to_write_equals_the_general_one(shell, script, output):
    assert shell(script) == output


@cases(
    (
        r"""node -e 'class E extends Error { constructor(m) { super(m); this.name = "Mine"; } }; const e = new E("m"); console.log(e.stack.split("\n")[0], Object.keys(e), new Error("circular reference").message); try { x; let x; } catch (e) { console.log(e.message); }'""",
        "Mine: m [ 'name' ] circular reference\nCannot access 'x' before initialization\n",
    ),
    (
        r"""printf '1;\nthrow new Error("x");\n' > a.js; node a.js 2>&1 | head -2; node none.js 2>&1 | grep '^Error'""",
        "/workspace/a.js:2\nthrow new Error(\"x\");\nError: Cannot find module '/workspace/none.js'\n",
    ),
    (
        r"""node --stack-size=900 -p 0""",
        "0\n",
    ),
    (
        r"""node -e 'const z = require("zlib"), d = z.deflateSync("hello"); console.log(d.toString("hex"), z.inflateSync(d) + "", z.inflateRawSync(z.deflateRawSync("a")) + "", z.unzipSync(z.gzipSync("b")) + ""); try { z.inflateSync("junk"); } catch (e) { console.log(e.code, e.message); }'""",
        "789ccb48cdc9c90700062c0215 hello a b\nZ_DATA_ERROR incorrect header check\n",
    ),
    (
        r"""node -e 'const { Readable } = require("stream"); Readable.from([1, 2, 3]).map(async (x) => x * 2).filter((x) => x > 2).reduce((a, b) => a + b).then(console.log)'""",
        "10\n",
    ),
    (
        r"""touch f; node -e 'const d = fs.opendirSync("."); console.log(d.readSync().name, d.readSync(), require("util/types").isDate(new Date()), JSON.stringify(util.styleText("red", "x"))); require("crypto").pbkdf2("a", "b", 2, 4, "sha1", (e, key) => console.log(e, key))'""",
        'f null true "x"\nnull <Buffer 98 b7 b1 fe>\n',
    ),
    (
        r"""node -e 'for (const l of ["en-US", "en-GB"]) for (const dateStyle of ["long", "medium", "short"]) console.log(new Date(1e12).toLocaleString(l, { timeZone: "UTC", dateStyle, timeStyle: "short" }).replace("Sept ", "Sep "))'""",
        "September 9, 2001 at 1:46 AM\nSep 9, 2001, 1:46 AM\n9/9/01, 1:46 AM\n9 September 2001 at 01:46\n9 Sep 2001, 01:46\n09/09/2001, 01:46\n",
    ),
    (
        """printf abc > f; node -e 'const s = fs.statSync("f", { bigint: true }); console.log(s.size, s.isFile(), typeof s.mtimeNs, fs.R_OK, Buffer.from("abcd").swap16() + "", events.listenerCount(process, "x")); readline.moveCursor(process.stdout, -1, 2)'""",
        "3n true bigint 4 badc 0\n\x1b[1D\x1b[2B",
    ),
)
def test_errors_streams_and_compression(shell, script, output):
    assert shell(script) == output
