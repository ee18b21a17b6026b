"""openssl."""

from tables import cases


@cases(
    (
        "echo a > a; for d in md5 sha1 sha512-256 sha3-224 shake128 blake2s256; do openssl $d a; done; openssl dgst -r a; openssl dgst -md5 -c < a; openssl dgst -sha1 -binary a | od -An -tx1; openssl dgst -out o a; cat o",
        """\
MD5(a)= 60b725f10c9c85c70d97880dfe8191b3
SHA1(a)= 3f786850e387550fdab836ed7e6dc881de23001b
SHA2-512/256(a)= 32953806ce2fba7d0ab293a27d94e18342f1a687418279dc3804780ed566cb51
SHA3-224(a)= eb5205e588d00e4e9638f2a64632c0656cea1b4b2fc78e66625ae20c
SHAKE-128(a)= afb3014c959605477c6a55a59a3e8169
BLAKE2S-256(a)= 1e61fdb001508ebd3c559545024e7a58a67aeb124308a24bbd13f7ed09d9f2c7
87428fc522803d31065e7bce3cf03fe475096631e5e07bbd7a0fde60c4cf25c7 *a
MD5(stdin)= 60:b7:25:f1:0c:9c:85:c7:0d:97:88:0d:fe:81:91:b3
 3f 78 68 50 e3 87 55 0f da b8 36 ed 7e 6d c8 81
 de 23 00 1b
SHA256(a)= 87428fc522803d31065e7bce3cf03fe475096631e5e07bbd7a0fde60c4cf25c7
""",
    ),
    (
        "echo a > a; openssl dgst -hmac k a; openssl dgst -sha1 -hmac k < a; openssl sha256 -hmac k a; openssl dgst -sha256 -mac HMAC -macopt hexkey:00ff a; openssl dgst -hmac k < a",
        """\
HMAC-SHA256(a)= 1e8d148ef82584c386e967f44ada93431217605efb8f19468b234fd4b8873351
SHA1(stdin)= eff24f247f13082ba9be1436de327c83a9741680
HMAC-SHA2-256(a)= 1e8d148ef82584c386e967f44ada93431217605efb8f19468b234fd4b8873351
HMAC-SHA2-256(a)= 337685e69b75230a03be52db746ce9dc14303eb70d46fe416b90ea3dda667533
SHA256(stdin)= 1e8d148ef82584c386e967f44ada93431217605efb8f19468b234fd4b8873351
""",
    ),
    (
        "seq 30 | openssl base64; seq 30 | openssl enc -base64 -A; echo; seq 30 | openssl base64 | openssl base64 -d | wc -l; printf aGk= | openssl base64 -d -A; openssl base64 < /dev/null",
        """\
MQoyCjMKNAo1CjYKNwo4CjkKMTAKMTEKMTIKMTMKMTQKMTUKMTYKMTcKMTgKMTkK
MjAKMjEKMjIKMjMKMjQKMjUKMjYKMjcKMjgKMjkKMzAK
MQoyCjMKNAo1CjYKNwo4CjkKMTAKMTEKMTIKMTMKMTQKMTUKMTYKMTcKMTgKMTkKMjAKMjEKMjIKMjMKMjQKMjUKMjYKMjcKMjgKMjkKMzAK
30
hi""",
    ),
    (
        "openssl rand -hex 16 | grep -cE '^[0-9a-f]{32}$'; openssl rand -base64 60 | wc -lc; openssl rand -out r 300000; wc -c < r; openssl rand x",
        '1\n      2      82\n300000\nrand: Can\'t parse "x" as a number\nrand: Use -help for summary.\n',
    ),
    (
        "for c in aes-128-cbc aes-192-ecb aes-256-ctr aes-128-cfb aes-128-ofb aes256 chacha20; do seq 9 | openssl enc -$c -pbkdf2 -k p -S 0102030405060708 -a; done",
        """\
DUBJ1XEt8dorjxoZChomqy/4vcPrcEPxN1RC1gKCRKk=
Pj0vB2uY1twzCA8uRx8A4FC6EBPB4HA9g2kNqStvqfA=
2m7S4JqdxwtBHrTpNMK1qZ1m
7ZBbl9Fo5HicLOlN5m3JykcY
7ZBbl9Fo5HicLOlN5m3JyvSY
6DUdP851B2MSfmRfbZ9ci6g8kzl561TmymvBiRN66ic=
hU+JNHVH0R6FvVafPry0LI7U
""",
    ),
    (
        "echo p > f; export P=p; for o in '-k p -md md5' '-pass file:f -iter 7 -md sha3-256' '-pass env:P -pbkdf2 -md sha512' '-k p -nosalt -pbkdf2'; do openssl aes-256-cbc $o -S 01 -P; done",
        """\
hex string is too short, padding with zero bytes to length
*** WARNING : deprecated key derivation used.
Using -iter or -pbkdf2 would be better.
salt=0100000000000000
key=C7F8EDE4602AAA06DF7CE35D819A0F55C33A7044E5EAC7BC47AB0AB6C66B2AF2
iv =9C7A61FD8D1D3ED395808C879686049A
hex string is too short, padding with zero bytes to length
salt=0100000000000000
key=B629DF696EED6602C77A712E4AF7D2FA7EFE7C4127F394B377A6D49115DF3CAC
iv =4EF2344E733AC09864B38264A084D937
hex string is too short, padding with zero bytes to length
salt=0100000000000000
key=C31904B3FB72CD25630C29B86C94402307DC95DB3638EA1A871E6AD461D238BE
iv =B0F0F5C9CCB39C6BFF5C4972902B7AD4
key=56F6E8696DB4AB7CC5790CBAC1D96821EC65A7BF45DE136F747E07B730CEAD76
iv =80315BDA7F4355DAE43E04A9169FFD4D
""",
    ),
    (
        "seq 70000 > a; openssl enc -aes-256-cbc -salt -pbkdf2 -pass pass:s -in a -out e; head -c 8 e; openssl enc -d -aes-256-cbc -pbkdf2 -pass pass:s -in e | cmp - a; echo hi | openssl aes-128-cbc -a -iter 2 -k s | openssl aes-128-cbc -d -a -iter 2 -k s",
        "Salted__hi\n",
    ),
    (
        "k=000102030405060708090a0b0c0d0e0f; printf 0123456789abcdef | openssl enc -aes-128-cbc -K $k -iv $k -nopad -a; echo | openssl enc -aes-128-cbc -K $k; seq 20 | openssl enc -d -aes-128-cbc -k p; echo $?; echo YBOk+iqUPNgCUfD8tpD9eg== | openssl enc -d -a -aes-128-ecb -K $k 2>&1 | head -1",
        "oYSMQruLXhpGrNlYzP7FTw==\niv undefined\nbad magic number\n1\nbad decrypt\n",
    ),
    safe=True,
)
def test_openssl(shell, script, output):
    assert shell("exec 2>&1\n" + script) == output


def test_a_key_derivation_can_be_stopped(session):
    assert session.exec("openssl aes256 -k a -iter 999999999 < /dev/null", timeout=0.1).limit == "timeout"


def test_what_is_missing_is_named(session):
    result = session.exec("openssl req -x509")
    assert result.exit_code == 1 and "Invalid command 'req'" in result.stderr
