"""node's loaders, options and errors. Each output was recorded from Node 20."""

from tables import cases


@cases(
    (
        """echo 'export const a = 1' > a.mjs; mkdir bin; echo 'new Function("m", "return import(m)")("../a.mjs").then(console.log)' > bin/c.cjs; node bin/c.cjs""",
        "[Module: null prototype] { a: 1 }\n",
    ),
    (
        """echo 'console.log(1)' > a.mjs; echo 'console.log(2); exports.x = 3' > b.cjs; echo 'import "./a.mjs"; import { x } from "./b.cjs"; console.log(x)' > m.mjs; node m.mjs""",
        "1\n2\n3\n",
    ),
    (
        """echo 'export const a = 1' > a.mjs; echo 'import { b } from "./a.mjs"' > m.mjs; node -e 'import("./m.mjs").catch(e => console.log(e.name, e.message))'""",
        "SyntaxError The requested module './a.mjs' does not provide an export named 'b'\n",
    ),
    (
        """echo 'import { b } from "./b.mjs"; export const a = 1; console.log(b())' > a.mjs; echo 'import { a } from "./a.mjs"; export const b = () => a' > b.mjs; node -p 'require("./a.mjs").a'""",
        "1\n1\n",
    ),
    (
        """echo 'throw new Error("once")' > a.mjs; node -e 'for (const n of [1, 2]) try { require("./a.mjs") } catch (e) { console.log(e.message) }'""",
        "once\nonce\n",
    ),
    (
        """mkdir d; touch d/index.js a.js; echo 1 > j.json; node -e '(async () => { for (const s of ["./d", "./a", "./j.json", "node:no", "x:y"]) await import(s).catch(e => console.log(e.code)) })()'""",
        "ERR_UNSUPPORTED_DIR_IMPORT\nERR_MODULE_NOT_FOUND\nERR_IMPORT_ASSERTION_TYPE_MISSING\nERR_UNKNOWN_BUILTIN_MODULE\nERR_UNSUPPORTED_ESM_URL_SCHEME\n",
    ),
    (
        """echo '{"a": 1}' > j.json; node --no-warnings --input-type=module -e 'import j from "./j.json" with { type: "json" }; console.log(j, import.meta.resolve("./no.js"))'""",
        "{ a: 1 } file:///workspace/no.js\n",
    ),
    (
        """echo 'export async function load(url, context, next) { return url.endsWith(".txt") ? { format: "module", source: "export default 7", shortCircuit: true } : next(url) }' > h.mjs; touch a.txt; echo 'import n from "./a.txt"; console.log(n)' > m.mjs; node --import 'data:text/javascript,import { register } from "node:module"; import { pathToFileURL } from "node:url"; register("./h.mjs", pathToFileURL("./"))' m.mjs""",
        "7\n",
    ),
)
def test_es_modules(shell, script, output):
    assert shell(script) == output


@cases(
    (
        """mkdir -p node_modules/p; cd node_modules/p; echo '{"exports": {".": {"dev": "./d.js", "default": "./a.js"}, "./x/*": "./*.js", "./x/d": null}}' > package.json; echo 'module.exports = "a"' > a.js; echo 'module.exports = "d"' > d.js; cd ../..; node -p 'require("p") + require("p/x/a")'; node -C dev -p 'require("p")'; node -e 'try { require("p/x/d") } catch (e) { console.log(e.code) }'""",
        "aa\nd\nERR_PACKAGE_PATH_NOT_EXPORTED\n",
    ),
    (
        """echo '{"name": "me", "exports": "./a.js", "imports": {"#a": "./a.js"}}' > package.json; echo 'module.exports = 1' > a.js; echo 'console.log(require("me") + require("#a"))' > m.js; node m.js""",
        "2\n",
    ),
    (
        """echo 'hello' > a.txt; node -p 'require.extensions[".txt"] = (m, f) => m._compile(`module.exports = "${fs.readFileSync(f, "utf8").trim()}"`, f); require("./a")'""",
        "hello\n",
    ),
    (
        """node -p 'const M = require("module"), load = M._load; M._load = (r, ...a) => r === "x" ? 5 : load(r, ...a); require("x")'""",
        "5\n",
    ),
    (
        """node -p 'try { require("./late") } catch {} fs.writeFileSync("late.js", "module.exports = 2"); require("./late")'""",
        "2\n",
    ),
    (
        """mkdir real node_modules; echo 'module.exports = __dirname' > real/index.js; ln -s ../real node_modules/p; node -p 'require("p") + " " + require.resolve.paths("p")[0]'""",
        "/workspace/real /workspace/node_modules\n",
    ),
)
def test_packages(shell, script, output):
    assert shell(script) == output


@cases(
    (
        """echo 'console.log("first")' > a.mjs; echo 'console.log("pre")' > b.cjs; NODE_OPTIONS='--require "./b.cjs"' node --import ./a.mjs -e 'console.log(process.execArgv.length)'""",
        "pre\nfirst\n4\n",
    ),
    (
        "for mode in strict warn none warn-with-error-code; do node --unhandled-rejections=$mode -e 'Promise.reject(1)' 2> /dev/null; echo $?; done",
        "1\n0\n0\n1\n",
    ),
    (
        r"""printf 'throw new Error()\n//# sourceMappingURL=a.map' > a.js; echo '{"version": 3, "sources": ["a.ts"], "mappings": "AAIE"}' > a.map; node --enable-source-maps -e 'try { require("./a") } catch (e) { console.log(/a\.ts:\d+:\d+/.exec(e.stack)[0]) }'""",
        "a.ts:5:3\n",
    ),
    (
        """node --no-warnings -e 'process.on("warning", w => console.log(w.name, w.code)); process.emitWarning("w", "Kind", "C1")' 2>&1""",
        "Kind C1\n",
    ),
)
def test_options(shell, script, output):
    assert shell(script) == output


@cases(
    (
        r"""node -p 'const e = new Error("a"); e.message = "b"; [e.stack.split("\n")[0], Object.getOwnPropertyNames(e)].join()'""",
        "Error: b,stack,message\n",
    ),
    (
        "node -p 'Error.prepareStackTrace = (e, sites) => sites[0]; function F() { this.s = new Error().stack } const { s } = new F(); [s.getFunctionName(), s.isConstructor(), s.isEval(), s.getLineNumber()]'",
        "[ 'F', true, false, 1 ]\n",
    ),
    (
        "node -e 'const o = { p: {} }; for (const f of [() => o.p.no(1), () => { let g; g() }]) try { f() } catch (e) { console.log(e.message) }'",
        "o.p.no is not a function\ng is not a function\n",
    ),
    (
        r"""node -p 'class E extends Error {} function make() { return new E() } make().stack.split("\n")[1].split(" (")[0]'""",
        "    at make\n",
    ),
)
def test_errors(shell, script, output):
    assert shell(script) == output


@cases(
    (
        "node -e 'const f = () => new Error().stack.match(/(?<=at )\\S+/g).slice(0, 3); class K { m() { return f() } static s() { return new K().m() } } console.log(K.s())'",
        "[ 'f', 'K.m', 'K.s' ]\n",
    ),
    (
        """echo 'process.nextTick(console.log, "tick"); Promise.resolve("promise").then(console.log); require' > a.mjs; node a.mjs 2>&1 | grep ^Ref; sed -i 's/require//' a.mjs; node a.mjs""",
        "ReferenceError: require is not defined in ES module scope, you can use import instead\npromise\ntick\n",
    ),
    (
        r"""printf '%s\n' 'const o = { at: () => (console.log(new Error().stack.split("\n")[2].match(/\d+:\d+/)[0]), o) }' 'o' '  .at({' '    a: o })' '  .at(...[o])' > a.js; node a.js""",
        "3:4\n5:4\n",
    ),
)
def test_places(shell, script, output):
    assert shell(script) == output
