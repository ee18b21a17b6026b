"""curl and wget, against what the real ones do with the same site."""

import shutil
import ssl
import subprocess

import httpx
import pytest
import trustme

from loopback import serving
from shoal import Network, Policy
from shoal.kernel.http import outside
from tables import cases
from web import site

ROWS = cases(
    ('curl -sO $U/a.gz; gzip -t a.gz; wget -qO- $U/a.gz | zcat', '0123456789\n'),
    ('curl -s --compressed $U/a.gz $U/deflate?15 $U/deflate?-15', '0123456789\n0123456789\n0123456789\n'),
    ("printf 'X-A: 1\\r\\nX-B: 2\\n' > h; curl -s -H @h -H 'X-C;' -H Accept: $U", 'GET /\nx-a: 1\nx-b: 2\nx-c: \n'),
    ("curl -s -F 'j={};type=application/json' $U | tail -n +5", '--BOUNDARY\r\nContent-Disposition: form-data; name="j"\r\nContent-Type: application/json\r\n\r\n{}\r\n--BOUNDARY--\r\n'),
    ("echo a > f; curl -s -F 'f=@f;filename=y.png' $U | tail -n +5", '--BOUNDARY\r\nContent-Disposition: form-data; name="f"; filename="y.png"\r\nContent-Type: image/png\r\n\r\na\n\r\n--BOUNDARY--\r\n'),
    ('echo a > f.txt; curl -s -T f.txt $U/dir/ | head -1', 'PUT /dir/f.txt\n'),
    ('curl -sm .2 $U/drip?1; echo " $?"', 'a 28\n'),
    ('curl -sL $U/go/302?/%C3%A9 | head -1', 'GET /%c3%a9\n'),
    ('curl -sL -X POST $U/go/302?/e | head -1; curl -sL -d a $U/go/302?/e | head -1; curl -sL -d a --post302 $U/go/302?/e | head -1', 'POST /e\nGET /e\nPOST /e\n'),
    ('curl -sf --retry 1 --retry-delay 0 $U/busy?1', '0123456789\n'),
    ('curl -sf --retry 1 --retry-max-time 1 $U/busy?5; echo $?', '22\n'),
    ('curl -s "$U/[09-10]{a,b}" | grep GET', 'GET /09a\nGET /09b\nGET /10a\nGET /10b\n'),
    ('curl -s "$U/[1-2]" -o \'f#1\'; ls', 'f1\nf2\n'),
    ('curl -s "$U/e?a[x]"; echo $?; curl -sg "$U/e?a[x]" | head -1', '3\nGET /e?a[x]\n'),
    ('curl -s $U/short; echo " $?"; curl -s $U/empty; echo $?', '0123 18\n52\n'),
    ('curl -sfI $U/status/404 | head -1', 'HTTP/1.1 404 Reason\r\n'),
    ('curl -so /dev/null -w \'%{redirect_url} %{method} %header{content-length}\' $U/go/302?/a | sed "s,$U,,"', '/a GET 6'),
    ("curl -s -b a=1 -b b=2 --oauth2-bearer t --url-query 'q=a b' $U", 'GET /?q=a+b\naccept: */*\nauthorization: Bearer t\ncookie: a=1;b=2\n'),
    ('curl -s "${U#http://}/p?u=http://x" | head -1', 'GET /p?u=http://x\n'),
    ('curl -sL -c jar "$U/set?a=1&b=2;Path=/x&c=3;Domain=other.test" | grep cookie; curl -s -b jar $U/x/y | grep cookie', 'cookie: a=1\ncookie: b=2; a=1\n'),
    ('printf 012 > f; curl -sC - -o f $U/file; cat f; printf 0 > g; curl -sC - -o g $U/whole; echo $?', '0123456789\n33\n'),
    ('curl -sOJ --output-dir d --create-dirs "$U/named?filename=../n.txt"; ls d', 'n.txt\n'),
    ('curl -sRo f $U/file; stat -c %Y f; curl -s -z f -o g $U/file; ls', '1577836800\nf\n'),
    ('curl -sk -4 -# --tlsv1.2 -L --max-redirs -1 $U/go/301?/file', '0123456789\n'),
    ('curl -s --proto =https $U/file; echo $?', '1\n'),
    ('wget -qO- -t1 -T .5 $U/drip?.2', 'abc\n'),
    ('wget -qO- "$U/set?a=1" | grep cookie', 'cookie: a=1\n'),
    ('wget -q "$U/d/a%20b%2Fc?q=1/2"; ls', 'a b%2Fc?q=1%2F2\n'),
    ('printf 012 > file; printf 012 > whole; wget -qc $U/file $U/whole; cat file whole', '0123456789\n0123456789\n'),
    ('wget -qO- --waitretry=0 $U/short', '0123456789\n'),
    ('wget -q $U/file; wget -qN $U/file; ls; stat -c %Y file', 'file\n1577836800\n'),
    ('wget -qO- --content-on-error --show-progress --no-check-certificate $U/status/404 2>/dev/null; echo $?', 'said\n8\n'),
    ('wget -qO- $U/private; echo $?; wget -qO- --user=a --password=b $U/private', '6\n0123456789\n'),
    ("printf '%s\\r\\n' $U/file > list; wget -qi list; cat file", '0123456789\n'),
    ('wget -q --content-disposition "$U/named?filename=../n.txt"; ls', 'n.txt\n'),
)  # fmt: skip


@pytest.fixture
def url():
    with site() as served:
        yield served


def online(runtime, url, **network):
    network = Network(allow=[url], methods=["GET", "HEAD", "POST", "PUT"], **network)
    return runtime.session(env={"U": url}, policy=Policy(network=network))


@ROWS
def test_clients(runtime, url, script, output):
    assert online(runtime, url).exec(script).stdout == output


@pytest.mark.safe
@pytest.mark.skipif(not (shutil.which("curl") and shutil.which("wget")), reason="needs curl and wget")
@ROWS
def test_the_real_ones_agree(request, url, tmp_path, script, output):
    if not request.config.getoption("--replay"):
        pytest.skip("only with --replay")
    env = {"U": url, "PATH": "/usr/bin:/bin"}
    assert subprocess.run(["bash", "-c", script], cwd=tmp_path, env=env, capture_output=True).stdout.decode() == output


@cases(
    ("curl -s $U/secret | zcat", "Bearer **********"),
    ("wget -qO- $U/secret | zcat", "Bearer **********"),
    ("curl -s $U/half", "Bearer"),
    ("curl -s -H 'Accept-Encoding: br' $U | grep encoding", "accept-encoding: identity\n"),
    ("curl -s $U/a.gz | zcat", "0123456789\n"),
)
def test_a_credential_is_not_echoed_in_a_packed_or_partial_body(runtime, url, script, output):
    assert online(runtime, url, headers={"Authorization": "Bearer hunter2222"}).exec(script).stdout == output


@pytest.mark.parametrize(("command", "status"), [("curl -k", 60), ("wget --no-check-certificate", 5)])
def test_a_script_cannot_turn_off_the_check_of_certificates(runtime, command, status):
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(server)
    with serving(lambda *request: (200, {}, b""), server) as (url, seen):
        result = online(runtime, url, headers={"Authorization": "Bearer hunter2222"}).exec(f"{command} $U")
    assert (result.exit_code, seen) == (status, [])
    assert f"{command.split()[1]} is refused" in result.stderr


def test_the_next_address_is_tried_when_one_does_not_answer(runtime, monkeypatch):
    def handle(request):
        if request.url.host == "93.184.216.34":
            assert request.extensions["timeout"]["connect"] <= 1
            raise httpx.ConnectTimeout("no answer")
        return httpx.Response(200, stream=httpx.ByteStream(b"ok"))

    monkeypatch.setattr(outside, "resolve", lambda host, port: ["93.184.216.34", "93.184.216.35"])
    monkeypatch.setattr(outside, "transport", lambda secure: httpx.MockTransport(handle))
    assert online(runtime, "https://example.test").exec("curl --connect-timeout 2 $U").stdout == "ok"


def test_what_has_come_from_a_server_of_the_session_is_kept(shell):
    reply = r"printf 'HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nabc'"
    fetch = "until curl -s localhost:8000; s=$?; [ $s != 7 ]; do sleep .01; done"
    assert shell(f"{reply} | nc -lN 8000 > /dev/null & {fetch}; echo $s") == "abc18\n"
