"""curl and wget. Requests go to servers that these tests start, or to a fake resolver and transport."""

import gzip
import time
from urllib.parse import unquote

import httpx
import pytest

from loopback import serving
from shoal import Limits, Network, Policy, Runtime
from shoal.kernel.http import outside as client


def answer(method, path, headers, body):
    route, _, query = path.removeprefix("/api/").partition("?")
    if route == "slow":
        time.sleep(2)
    return {
        "go": (302, {"Location": unquote(query)}, b""),
        "loop": (302, {"Location": "loop"}, b""),
        "missing": (404, {}, b"gone\n"),
        "headers": (200, {}, str(headers).encode()),
        "big": (200, {}, bytes(5000)),
        "bomb": (200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(1 << 20))),
    }.get(
        route,
        (
            200,
            {"Content-Type": "text/plain"},
            f"{method} {path} {headers.get('content-type')} ".encode() + body + b"\n",
        ),
    )


@pytest.fixture
def site():
    with serving(answer) as served:
        yield served


def online(runtime, url, limits=None, **network):
    policy = Policy(network=Network(**{"allow": [f"{url}/api/"], **network}))
    return runtime.session(env={"U": f"{url}/api", "ROOT": url}, policy=policy, limits=limits)


@pytest.mark.parametrize(
    ("script", "output"),
    [
        ("curl -s $U/a", "GET /api/a None \n"),
        ("curl -d a=1 --data-urlencode 'b=x y&' $U/a", "POST /api/a application/x-www-form-urlencoded a=1&b=x+y%26\n"),
        ("echo '{}' | curl -X PUT --json @- $U/a", "PUT /api/a application/json {}\n\n"),
        ("curl -G -d q=1 $U/a", "GET /api/a?q=1 None \n"),
        ("echo hi > f; curl -F up=@f $U/a | grep -c -e 'filename=\"f\"' -e ^hi", "2\n"),
        ("curl -sI $U/a | head -1", "HTTP/1.0 200 OK\r\n"),
        ("curl -so /dev/null -w '%{http_code}\\n' $U/missing; curl -sf $U/missing; echo $?", "404\n22\n"),
        ("curl -s $U/go?a; curl -sL -d x $U/go?a; curl -sL --max-redirs 3 $U/loop; echo $?", "GET /api/a None \n47\n"),
        ("curl -O $U/name; curl --create-dirs -o d/e $U/a; cat name d/e", "GET /api/name None \nGET /api/a None \n"),
        (
            "curl -u me:pw -A bot -H 'Accept:' $U/headers | grep -e Auth -e Agent -e Accept",
            "Authorization: Basic bWU6cHc=\nUser-Agent: bot\n",
        ),
        ("curl --compressed $U/bomb | wc -c", "1048576\n"),
        ("curl -sm 0.1 $U/slow; echo $?", "28\n"),
        ("curl -x proxy $U/a 2>&1 | head -1", "curl: invalid option -- 'x'\n"),
        (
            "wget -q $U/a $U/a; wget -qnc 2> /dev/null; wget -q -nc $U/a; ls; wget -qO- --post-data x $U/go?b",
            "a\na.1\nGET /api/b None \n",
        ),
        ("wget -q $U/missing; echo $?; wget -q --spider $U/a; echo $?; ls", "8\n0\n"),
    ],
)
def test_flags(runtime, site, script, output):
    assert online(runtime, site[0], methods=["GET", "HEAD", "POST", "PUT"]).exec(script).stdout == output


def test_the_network_is_off_by_default(session, site):
    result = session.exec("curl -s http://example.test/a; wget -q http://example.test/a")
    assert (result.exit_code, result.denied, result.stderr.count("Policy.network")) == (126, True, 2)


def test_the_hosts_loopback_is_not_the_sessions(session, site):
    assert (session.exec(f"curl -s {site[0]}/api/a").exit_code, site[1]) == (7, [])


@pytest.mark.parametrize(
    "arguments",
    [
        "$ROOT/other",
        "$ROOT/apix",
        "$U/../other",
        "$U/%2e%2e/other",
        "$U/..%2fother",
        "$U/%252e%252e/other",
        "$U/..\\;/other",
        "file:///etc/passwd",
        "-d x $U/a",
        "-X DELETE $U/a",
        "-H 'Host: other' $U/a",
        "-H 'X-HTTP-Method-Override: DELETE' $U/a",
    ],
)
def test_what_is_not_allowed_is_not_sent(runtime, site, arguments):
    result = online(runtime, site[0]).exec(f"curl -s {arguments}")
    assert (result.exit_code, result.denied, site[1]) == (126, True, [])


def test_each_redirect_is_checked_again(runtime, site):
    assert online(runtime, site[0]).exec("curl -L $U/go?/other").denied
    assert [path for _, path, _, _ in site[1]] == ["/api/go?/other"]


def test_credentials_reach_only_their_origin_and_never_the_script(site):
    with serving(answer) as (other, seen), Runtime(trace="raw") as runtime:
        headers = {site[0]: {"Authorization": "Bearer hunter2222"}}
        session = online(runtime, site[0], allow=[site[0], other], headers=headers)
        result = session.exec(f"curl -v $U/headers; curl -L -b own=1 $U/go?{other}/api/a; env")
    assert [request[2]["authorization"] for request in site[1] + seen] == ["Bearer hunter2222"] * 2 + [None]
    assert seen[0][2]["cookie"] is None
    assert "hunter2222" not in str(result.to_dict()) + repr(session._sandbox.kernel.policy)
    assert [event.action for event in result.events if event.kind == "network.request"] == ["GET"] * 3


def test_a_trial_sends_only_get_and_head(runtime, site):
    result = online(runtime, site[0], methods=["GET", "POST"]).preview("curl $U/a; curl -d x $U/a").result
    assert (result.exit_code, [method for method, *_ in site[1]]) == (126, ["GET"])


@pytest.mark.parametrize("route", ["big", "bomb"])
def test_a_long_response_fails(runtime, site, route):
    result = online(runtime, site[0], Limits(network_bytes=4000)).exec(f"curl --compressed $U/{route}; echo $?")
    assert (result.stdout, result.limit, result.usage.network_bytes > 0) == ("63\n", "network_bytes", True)


def test_the_timeout_ends_a_slow_request(runtime, site):
    assert online(runtime, site[0]).exec("curl $U/slow", timeout=0.2).limit == "timeout"


@pytest.fixture
def fake(monkeypatch):
    """No socket is opened: names resolve to `fake.addresses`, and requests end up in `fake.sent`."""

    def handle(request):
        fake.sent.append(request)
        return httpx.Response(200, stream=httpx.ByteStream(b"ok"))

    def fake(host, port):
        return fake.addresses.pop(0)

    fake.sent = []
    monkeypatch.setattr(client, "resolve", fake)
    monkeypatch.setattr(client, "transport", lambda secure: httpx.MockTransport(handle))
    return fake


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "10.0.0.1",
        "192.168.1.1",
        "169.254.1.1",
        "100.64.0.1",
        "0.0.0.0",
        "::1",
        "fe80::1",
        "fd00::1",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
    ],
)
def test_a_name_that_resolves_to_a_private_address_is_refused(runtime, fake, address):
    fake.addresses = [[address]]
    result = online(runtime, "https://example.test").exec("curl $U/a")
    assert (result.denied, fake.sent) == (True, [])


def test_the_connection_goes_to_the_address_that_was_checked(runtime, fake):
    fake.addresses = [["10.0.0.1", "93.184.216.34"], ["10.0.0.1"]]
    assert online(runtime, "https://example.test").exec("curl $U/a").stdout == "ok"
    assert (
        online(runtime, "https://example.test", allow=["https://example.test", "https://10.0.0.1"]).exec("curl $U/a").ok
    )
    assert [(each.url.host, each.headers["host"], each.extensions["sni_hostname"]) for each in fake.sent] == [
        (address, "example.test", "example.test") for address in ("93.184.216.34", "10.0.0.1")
    ]


@pytest.mark.parametrize(
    "url",
    [
        "https://example.test.evil.test/api/",
        "https://example.test@evil.test/api/",
        "http://example.test/api/",
        "https://example.test:444/api/",
    ],
)
def test_origins_are_compared_as_parsed(runtime, fake, url):
    assert (online(runtime, "https://example.test").exec(f"curl {url}").denied, fake.sent) == (True, [])
