"""node's requests to the outside, and what it cannot do."""

import httpx

from loopback import serving
from shoal import Network, Policy, Runtime
from shoal.kernel.http import outside
from tables import cases


def test_fetch_is_under_the_policy():
    with (
        serving(lambda *request: (200, {}, b"hello")) as (url, requests),
        Runtime(policy=Policy(network=Network([f"{url}/open/"]))) as runtime,
    ):
        script = f"""node -e 'for (const path of ["open", "shut"])
          await fetch(`{url}/${{path}}/a`).then(r => r.text(), e => e.cause.message).then(console.log)'"""
        allowed, refused = runtime.session().exec(script).stdout.splitlines()
    assert (allowed, [path for _, path, _, _ in requests]) == ("hello", ["/open/a"])
    assert "not under an allowed URL" in refused


def test_https_is_the_hosts_work(monkeypatch):
    """No socket is opened: the name and the transport are both stand-ins."""

    def handle(request):
        return httpx.Response(200, stream=httpx.ByteStream(f"{request.url.scheme} {request.url.path}\n".encode()))

    monkeypatch.setattr(outside, "resolve", lambda host, port: ["127.0.0.1"])
    monkeypatch.setattr(outside, "transport", lambda secure: httpx.MockTransport(handle))
    script = """node -e 'process.stdout.write(await (await fetch("https://site.invalid/a")).text());
      (await import("https")).get("https://site.invalid/b", response => response.pipe(process.stdout))'"""
    with Runtime(policy=Policy(network=Network(["https://site.invalid", "https://127.0.0.1"]))) as runtime:
        assert runtime.session().exec(script).stdout == "https /a\nhttps /b\n"


@cases(
    (
        """node -e 'new worker_threads.Worker("", { eval: true, workerData: new SharedArrayBuffer(1) })'""",
        "share no memory",
    ),
    ("""touch a.node; node -e 'require("./a.node")'""", "is a native addon"),
    ("node -e 'https.createServer()'", "TLS ends on the host"),
    ("node -e 'async_hooks.createHook({}).enable()'", "use AsyncLocalStorage"),
    ("""node -e 'require("crypto").createCipheriv()'""", "no ciphers"),
)
def test_a_refusal_says_why(session, script, output):
    assert output in session.exec(script).stderr


def test_every_module_and_global_loads(shell):
    script = """node -p 'for (const name of module.constructor.builtinModules) Object.values(require(name));
      Object.getOwnPropertyNames(globalThis).filter(name => globalThis[name] === undefined)'"""
    assert shell(script) == "[ 'undefined' ]\n"


def test_unrs_resolver_needs_no_native_part(shell):
    script = """mkdir -p node_modules/{unrs-resolver,p}; echo 'throw 1' > node_modules/unrs-resolver/index.js
      echo '{"exports": {"browser": "./b.js"}}' > node_modules/p/package.json; touch node_modules/p/b.js
      node -p 'new (require("unrs-resolver").ResolverFactory)({ conditionNames: ["browser"] }).sync(".", "p").path'"""
    assert shell(script) == "/workspace/node_modules/p/b.js\n"
