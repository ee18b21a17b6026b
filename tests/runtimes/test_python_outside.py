"""HTTP libraries in the guest, unchanged, against servers that these tests start on the host's loopback."""

import gzip
import ssl

import pytest
import trustme

from loopback import serving
from shoal import Limits, Network, Policy, Runtime
from shoal.kernel.http import outside

CLIENTS = {
    "urllib": "import urllib.request as u\ndef send(method, url, body): return u.urlopen(u.Request(url, body, method=method)).read()",
    "requests": "import requests\ns = requests.Session()\ndef send(method, url, body): return s.request(method, url, data=body and iter([body])).content",
    "httpx": "import httpx\nc = httpx.Client()\ndef send(method, url, body): return c.request(method, url, content=body).content",
    "httpx, async": "import asyncio, httpx\nasync def go(*a, **k):\n async with httpx.AsyncClient() as c: return (await c.request(*a, **k)).content\n"
    "def send(method, url, body): return asyncio.run(go(method, url, content=body))",
    "aiohttp": "import asyncio, aiohttp\nasync def go(*a, **k):\n async with aiohttp.request(*a, **k) as r: return await r.read()\n"
    "def send(method, url, body): return asyncio.run(go(method, url, data=body))",
}
PROGRAM = """
import sys
for method, path, body in ("GET", "api/a?b", None), ("POST", "api/c", b"data"), ("GET", "other", None), ("PUT", "api/a", b"x"):
    try: print(send(method, f"{sys.argv[1]}/{path}", body).decode())
    except Exception: print("refused")
"""


def answer(method, path, headers, body):
    text = f"{method} {path} {body.decode()} {headers['Authorization']}".encode()
    return (
        (200, {"Content-Encoding": "gzip"}, gzip.compress(text))
        if "gzip" in headers["Accept-Encoding"]
        else (200, {}, text)
    )


@pytest.fixture(scope="module")
def runtime():
    with Runtime(python_packages=["requests", "httpx", "aiohttp"], trace="raw") as runtime:
        yield runtime


@pytest.fixture
def certificate(monkeypatch):
    """For the server, from an authority that the host trusts."""
    authority, client, server = trustme.CA(), ssl.create_default_context(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.configure_trust(client)
    authority.issue_cert("127.0.0.1", "site.test").configure_cert(server)
    monkeypatch.setattr(outside, "_certificates", lambda: client)
    monkeypatch.setattr(outside, "resolve", lambda host, port: ["127.0.0.1"])
    return server


def online(runtime, *urls, **options):
    secrets = {url: {"Authorization": "Bearer hidden"} for url in urls}
    network = Network(allow=[f"{url}/api/" for url in urls], methods=["GET", "POST"], headers=secrets)
    return runtime.session(policy=Policy(network=network), **options)


@pytest.mark.parametrize("client", CLIENTS)
def test_a_library_has_curls_checks_credentials_and_trace(runtime, certificate, client):
    with serving(answer) as (plain, seen), serving(answer, certificate) as (secure, seen_securely):
        named = secure.replace("127.0.0.1", "site.test")
        session = online(runtime, plain, secure, named, files={"main.py": CLIENTS[client] + PROGRAM})
        for url in (plain, named):
            result = session.exec(f"python main.py {url}")
            assert result.stdout == "GET /api/a?b  Bearer ******\nPOST /api/c data Bearer ******\nrefused\nrefused\n"
            assert "Network.allow" in result.stderr and "Network.methods" in result.stderr
            sent = [event.subject for event in result.events if event.kind == "network.request"]
            assert (sent, result.denied) == ([f"{url}/api/a?b", f"{url}/api/c"], True)
        assert [headers["Authorization"] for _, _, headers, _ in seen + seen_securely] == ["Bearer hidden"] * 4


def test_a_script_cannot_turn_the_check_of_certificates_off(runtime, certificate):
    with serving(answer, certificate) as (url, seen):
        wrong = url.replace("127.0.0.1", "other.test")
        result = online(runtime, url, wrong).exec(
            f"""python -c 'import requests; requests.get("{wrong}/api/", verify=False)'"""
        )
        assert "CERTIFICATE_VERIFY_FAILED" in result.stderr and not seen


def test_a_trial_cannot_post(runtime):
    with serving(answer) as (url, seen):
        preview = online(runtime, url).preview(
            f"""python -c 'import urllib.request as u; u.urlopen("{url}/api/", b"x")'"""
        )
        assert "a trial sends only GET and HEAD" in preview.result.stderr and not seen


def test_a_response_is_held_to_the_limit(runtime):
    with serving(lambda *request: (200, {}, bytes(5000))) as (url, _):
        session = online(runtime, url, limits=Limits(network_bytes=1000))
        assert (
            session.exec(f"""python -c 'import urllib.request as u; u.urlopen("{url}/api/")'""").limit
            == "network_bytes"
        )


def test_more_requests_than_workers_wait_their_turn(runtime):
    program = """import asyncio, aiohttp, sys
async def main():
    async with aiohttp.ClientSession() as s:
        print({r.status for r in await asyncio.gather(*(s.get(sys.argv[1]) for _ in range(50)))})
asyncio.run(main())"""
    with serving(answer) as (url, seen):
        result = online(runtime, url, files={"main.py": program}).exec(f"python main.py {url}/api/")
        assert (result.stdout, len(seen)) == ("{200}\n", 50)
