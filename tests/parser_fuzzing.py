"""Each parser by itself, with no shell around it, so that a million inputs take minutes.

A parser may raise only its own refusal. Where it reads several words, the input has one on each line.
"""

import hashlib
import io
import re
import stat
import tarfile
import zipfile
import zlib
from contextlib import contextmanager, suppress
from datetime import UTC
from itertools import islice

from forgery import record, sealed
from pictures import GIF, JPEG, LOSSLESS_WEBP, WEBP, png
from shoal import Limits, Runtime, SnapshotError
from shoal.api.session import sandbox_of
from shoal.commands import registry
from shoal.commands.archives import codecs, tar_format, zip_format
from shoal.commands.awk import parser as awk_parser
from shoal.commands.awk import printf as awk_printf
from shoal.commands.awk import record as awk_record
from shoal.commands.bc import parser as bc_parser
from shoal.commands.compare.patch_file import PatchReader
from shoal.commands.files import dd, file, metadata
from shoal.commands.git import dates as git_dates
from shoal.commands.git.diffs import patch_reader
from shoal.commands.git.errors import Exit
from shoal.commands.git.history import mail
from shoal.commands.git.invocation import Git
from shoal.commands.git.remotes import smart_http
from shoal.commands.git.store import compression, config_format, index_format, objects, pack_writing, packs
from shoal.commands.guests.environments import LOCAL
from shoal.commands.kit import Failure, clock, dates, numbers
from shoal.commands.kit.inputs import Source
from shoal.commands.kit.locale import UTF8
from shoal.commands.network import curl, curl_bodies, curl_globs
from shoal.commands.packages.npm import lockfile, manifests, specs, versions
from shoal.commands.packages.npm.tree import Tree
from shoal.commands.packages.python import installing, native, pages, requirements, wheels
from shoal.commands.packages.python.settings import Settings
from shoal.commands.packages.repositories import Page
from shoal.commands.packages.unpacking import Member, unpack
from shoal.commands.patterns import compile_pattern
from shoal.commands.patterns.perl import PerlParser
from shoal.commands.posix import conditions, floats, printf
from shoal.commands.search import find, find_expression, find_format
from shoal.commands.sed import parser as sed_parser
from shoal.commands.system import expr, getopt, xargs
from shoal.commands.text import base, cut, hexdump, numfmt, od, sort_keys, sums, tabs, tr, xxd
from shoal.kernel import Stopped
from shoal.kernel.accounts import Accounts
from shoal.kernel.filesystem import ROOT
from shoal.kernel.process import host_process
from shoal.kernel.urls import Prefix
from shoal.kernel.walk import Visit
from shoal.policy import Allowlist
from shoal.shell.builtins import getopts, read
from shoal.shell.builtins.arguments import parse_options
from shoal.shell.control import BuiltinMisuse
from shoal.shell.expansion import braces, prompts
from shoal.shell.expansion.fields import Separators
from shoal.shell.toplevel import new_shell
from shoal.state import archive
from shoal.state.writeback import git_config, journal
from shoal.text import directives, escapes, globs, ignore_rules
from shoal.text.codec import decode, encode
from shoal.tool import image_formats
from shoal_grammar import ParseError, parse
from shoal_grammar.arithmetic import ExpressionError, parse_expression
from shoal_grammar.escapes import decode_ansi_c
from wheels import ELF, sdist, wheel, zipped

PARSERS = {}
_SESSION = Runtime(limits=Limits(memory_bytes=64 << 20)).session(files={"/f": "x"})
_SANDBOX = sandbox_of(_SESSION)
_KERNEL = _SANDBOX.kernel
_SESSION_RECORD = b'S{"cwd":"/","root":"/","umask":0,"shell":{"variables":{%s},"functions":{%s},"aliases":{},"options":[],"directories":[]}}'
_OPTION_PARSERS = [registry.load(name).parser for name in ("head", "grep", "sort", "ls")]
_NOW = 1_700_000_000 * 10**9


class Parser:
    """Has what a target_*.py has."""

    def __init__(self, read, refusals, seeds):
        self.read, self.refusals = read, (refusals, Stopped)
        self.binary = isinstance(seeds[0], bytes)
        self.SEEDS = [seed if self.binary else encode(seed) for seed in seeds]

    def run(self, data):
        with suppress(self.refusals):
            self.read(data if self.binary else decode(data.replace(b"\0", b"")))


def parser(refusals, *seeds):
    """The function is given bytes if its seeds are, and else text that an argument could hold."""

    def register(read):
        PARSERS[read.__name__.strip("_")] = Parser(read, refusals, seeds)

    return register


def _process():
    return host_process(_KERNEL, ROOT, _SANDBOX.context.user, 1)


@contextmanager
def _source(data):
    process = _process()
    process.fs.write_bytes("/f", data)
    source = Source(process, "/f")
    with source.stream:
        yield source


def _shell():
    return new_shell(_process(), _SANDBOX.services.loader, _SANDBOX.context.shell, "bash")


class _Discarded(io.BytesIO):
    def write(self, data):
        return len(data)


def _ignore(*_):
    pass


@parser(
    ParseError,
    "x=(a [1]=b) \"${x:-$(a `b`)}\" ${x/a/&} $'\\x41' 2>&1",
    "f() { ! a && b | c & }; (a) <(b) # c",
    "for ((;;)) do case $i in 0|1) :;;& esac; done",
    "while [[ $a =~ (x|y) && ! -f @(a) ]]; do :; done",
    "if a <<-E; then $((1)); else time b; fi\n\t$b\n\tE\n",
)
def _bash_grammar(text):
    try:
        parse(text, extglob=len(text) % 2 == 1)
    except ParseError as error:
        assert "cannot parse" not in error.message, "the lexer passed what tree-sitter refused"


@parser(ExpressionError, "i ** 2 ? a[i]++ : 16#f", "x <<= -(0x1f % ~010), !y || --z")
def _arithmetic(text):
    parse_expression(text)


@parser(
    Failure,
    'NR==1,/b+/{$3=$1*2^NF;print>"o";next}',
    "function f(a){for(k in a)return n?1:-.1e3}",
    'BEGIN{while("c"|getline l<f)delete a[1][2]}',
    'END{do i++;while(!x);printf("\\t%d",(1,2)in z)}',
    "{switch(l){case /a/:break;default:if(a~b);else exit}}",
)
def _awk_grammar(text):
    awk_parser.Parser(text, "cmd. line", UTF8).program()


@parser(Failure, "%-5s|%*d|%c", "%+.2f%%%#x %5.*e")
def _awk_formats(text):
    awk_printf.Formatter(str, UTF8, _process().afford)(text, 3.0, "é", -65.0, 1e30, float("nan"))


@parser(
    (Failure, sed_parser.SplitsCharacters),
    r"/a/I,+2{s/\(a\)/\U\1&\n/2gp};0~2 =",
    "s|[/]\\x41|\\l|Mw o\n$c\\\n a\\\nb",
    r":a;y/ab/\tx/;ta;\,b,!l 9;3q2;R f",
)
def _sed_grammar(text):
    sed_parser.Parser((("", text),), sed_parser.Dialect(len(text) % 2 == 1, len(text) % 5 == 0), "\n", UTF8).parse()


@parser(
    (bc_parser.ParseError, bc_parser.Incomplete, bc_parser.Quit),
    "x = 2^-3*(.5%F); sqrt(x++) > l(b[]) || !e\n",
    "define f(n,*a[]){auto i;for(;;)return(i)}\n",
    'if(1)print "a",. else while(0)break /*c*/ #d\n',
)
def _bc_grammar(text):
    list(bc_parser.Parser(text).statements())


@parser(
    (Failure, OSError),
    "(\n-name\n*[a]\n-o\n!\n-type\nd,l\n)\n-size\n-2k",
    "-maxdepth\n2\n-prune\n,\n-perm\n/u+w\n-printf\n%-5p\\n",
    "-mtime\n-1.5\n-exec\na\n{}\n+\n-links\n+0\n-user\nroot",
)
def _find_expressions(text):
    if "-f" not in text:  # -fprint and its kin would fill the shared session with files.
        find_expression.ExpressionParser(text.split("\n"), find.Finder(_process(), ["."], "never").primary).parse()


@parser(Failure, r"^\(a*\)\{1,2\}[^]b-d[:digit:]]\1\|\<", r"(a|b)+[[.a.][=b=]]?\w{2,}$")
def _posix_regex(text):
    compile_pattern(text, ("basic", "extended", "awk", "emacs")[len(text) % 4])


@parser(
    Failure, r"(?<n>\d+?)(?=x)\K[^\W\x{e9}\p{Lu}]++", r"\k<n>(?:\Q.\E|(?-i:\h))(?<!b)", "(?x) a{1,2} #b\n(?>(?1))\\z"
)
def _perl_regex(text):
    PerlParser(text).parse()


@parser((), "*.[!a-c[:upper:]]?\\*", "@(a|*(b)|!(c))+([]x])")
def _globs(text):
    globs.compile_glob(text, extglob=True, ignore_case=len(text) % 2 == 1).matches("ab.c")


@parser((), "!/a/**/b?[c]/", "\\#*.{c,h}\\  ")
def _gitignore(text):
    if rule := ignore_rules.parse_rule(text, braces=len(text) % 2 == 1):
        ignore_rules.last_match([rule], ["a", "b.c"], False)


@parser((), "a%-05.3d%%", "%*.*s %'#+ 9")
def _directives(text):
    pieces = directives.scan(text, ".", _ignore, stars=len(text) % 2 == 1)
    assert "".join(each if isinstance(each, str) else each.text for each in pieces) == text


@parser((), "%-5s%05d%#x\\n\na\n-12\n0xf", "%*.2Q%b%c\n3\na b\n\\0101\\c", "%u %(%F)T %n\n'a\n9\nv")
def _printf_formats(text):
    template, *arguments = text.split("\n")
    printf.Printer(_process(), encode, encode).run(template, arguments)


@parser((), "-2.675e10", "0x1.8p-3", " inf", "nan(1)")
def _floats(text):
    number, _ = floats.parse_float(text)
    floats.format_float(number, "gaef"[len(text) % 4], None, False)


@parser((), r"\0101\x41\u00e9\U0001F600", r"a\t\101\cA\e\'")
def _escapes(text):
    encode(decode_ansi_c(text))
    encode(escapes.decode_escapes(text, (escapes.ECHO, escapes.ARGUMENT, escapes.FORMAT)[len(text) % 3], _ignore)[0])


@parser(
    Failure,
    b"--- a\t2020\n+++ b\n@@ -3,2 +3 @@\n \n-a\n\\ No\n",
    b"*** a\n--- b\n********\n*** 1,2 ****\n! a\n  b\n--- 1 ----\n  b\n",
    b"Index: f\n1c1\n< a\n---\n> x\n",
    b'diff --git a/f "b/\\303"\nrename to x\nnew mode 120000\n',
)
def _patch_files(data):
    list(PatchReader(io.BytesIO(data).readlines()))


@parser(
    SnapshotError,
    _SESSION_RECORD % (b'"a":["a",{"0":"1"}],"b":["x","c"]', b""),
    _SESSION_RECORD % (b"", b'"f":["","","f(){ :;}"]'),
    b'E{"path":"/a","kind":"file","mode":4,"mtime":1,"atime":1,"links":2,"size":2,"chunks":[]}\n'
    b'E{"path":"/b","kind":"link","target":"/a"}\nE{"path":"/c","kind":"gone","was":"x","from":"/a"}',
)
def _snapshot_records(data):
    """A record on each line, so that their lengths are always right."""
    lines = data.split(b"\n") if data[:1] == b"S" else [_SESSION_RECORD % (b"", b""), *data.split(b"\n")]
    archive.unpack(sealed(b"".join(record(line[:1] or b"C", line[1:]) for line in lines)), _KERNEL.ceilings)


@parser((), "2020-01-02T03:04:05.6+01:00", "3pm next fri 2 weeks ago", "@-1.5", "Jan 2, 99 UTC", "202001020304.05")
def _dates(text):
    dates.parse_date(text, _NOW, UTC)
    dates.parse_stamp(text, _NOW, UTC)


@parser(Failure, "%-d %^b %:z %3N", "%_10s%EY%c%%")
def _date_formats(text):
    clock.strftime(text, _NOW, UTC)


@parser((), "EST5EDT,M3.2.0/2,J300", "<+03>-3:30", ":Europe/Paris")
def _time_zones(text):
    clock.moment_at(_NOW, clock.zone_named(text[:100])).utcoffset()


@parser(conditions.Malformed, "!\n(\n1\n-lt\n 2\n)\n-a\n-f\nf", "a\n=\nb\n-o\nf\n-nt\n/\n-a\n-t\n1")
def _test_expressions(text):
    conditions.Expression(_process(), text.split("\n"), None).evaluate()


@parser(Failure, "(\n1\n+\n-2\n)\n%\n3\n|\na\n<=\nb", "substr\nabc\n1\nlength\n+\na\n&\nindex\na\nb")
def _expr(text):
    expr._Evaluator(_process(), text.split("\n")).binary(0, True)


@parser(Failure, "0-n5\n-qc\n-1K\n--ze\n--\n-f", "1-iA2\n--color=al\n-3\n-e\nx", "2-k1\nf\n--sort=n", "3-lw9")
def _options(text):
    _OPTION_PARSERS[ord(text[:1] or "0") % 4].parse(text[1:].split("\n"))


@parser(BuiltinMisuse, "-rd:\n+a\n-n\n1\n--\nx")
def _builtin_options(text):
    parse_options(["read", *text.split("\n")], "rad:n:", plus=True)


@parser(Failure, "+ab:c::\n-ab\n1\n--lo=2\n-cx\n--\ny")
def _getopt(text):
    shorts, *words = text.split("\n")
    options = getopt.GetoptOptions()
    options.long_options, options.alternative = ["long:,lot::,x"], len(text) % 2 == 1
    getopt._Normaliser(_process(), shorts, options).run(words)


@parser((), "a:b\n-ab\n1\n-x\n--\ny", ":a:\n-a")
def _getopts(text):
    accepted, *words = text.split("\n")
    shell = _shell()
    for _ in range(2):
        getopts.getopts(shell, ["getopts", "--", accepted, "o", *words])


@parser(ParseError, "a{b,{1..3..2}}'{'", "{a..c}{-01..1}\\,{}")
def _braces(text):
    if not re.search(r"\d{3}", text):  # A long sequence is only more of the same.
        braces._Expander(_shell(), text).expand(0, len(text), 0)


@parser((), r"\u@\h:\W\$ \101", r"\[\D{%F}\]\\\t")
def _prompts(text):
    shell = _shell()
    shell.options = frozenset()  # Without promptvars, nothing in it is run.
    prompts.expand_prompt(shell, text)


@parser((), ": \n a: b::c ", ",\na,b,")
def _field_splitting(text):
    separators, _, line = text.partition("\n")
    count = 1 + len(text) % 3
    assert len(read.split_line(Separators(separators), line, count)) == count


@parser(Failure, '2 1:3 *\na,"b""c",')
def _awk_fields(text):
    widths, _, line = text.partition("\n")
    awk_record.split_csv(_process(), line)
    awk_record.width_splitter(_process(), widths)(line)


@parser(Failure, "%-5p%#m\\n", "%TY%A@%.2s\\c")
def _find_formats(text):
    process = _process()
    find_format.formatter(process, text)(Visit("/f", "f", process.fs.stat("/f"), 0))


@parser((Failure, OSError), b"00000002: 6162 0a  ab.\n1 ff")
def _hex_dumps(data):
    with _source(data) as source:
        xxd._revert(source, _Discarded(), xxd.DumpOptions())


@parser(Failure, "2.3bn,4.5r\n -1.5K x", "1V\na-1.2~rc.tar", "1,1g\n0x1p3", "2h\na 2G")
def _sort_keys(text):
    key, _, line = text.partition("\n")
    sort_keys.sort_values(sort_keys.parse_key(key), [encode(line)], None, b"")


@parser(Failure, "1,3-5 7-", "-2,2-9")
def _cut_lists(text):
    cut.parse_ranges(text, True, len(text) % 2 == 1)


@parser(Failure, "a-z[:digit:]\\n\n[x*3][y*]", "[=a=]\\101-\\377\n[:upper:]")
def _tr_sets(text):
    tr._plan(tuple(text.split("\n", 1)) * (1 if "\n" in text else 2), len(text) % 2 == 1, False, True, False)


@parser(Failure, '"%07.7_ax " 2/1 "%02x" "\\n"', '/2 "%-5d%%" 3 "%_p" "%_Ad"')
def _hexdump_formats(text):
    hexdump._parse(_process(), text)


@parser(Failure, "x1zd2", "acfDoL")
def _od_formats(text):
    od._formats([text], False)


@parser(Failure, "%'08.2f\n-1.5Ki", "a%-5f%%\n 12 3M")
def _numfmt(text):
    options = numfmt.NumberOptions()
    options.format, _, line = text.partition("\n")
    options.source, options.target = "auto", ("none", "si", "iec-i")[len(text) % 3]
    numfmt._Converter(_process(), options).line(line)


@parser(Failure, "2,4 +8", "3,/5")
def _tab_stops(text):
    tabs._Stops(_process(), [text]).after(5)


@parser(Failure, "u+x,go-w=rX", "a=u+st,+0644", "00755")
def _modes(text):
    assert 0 <= metadata.apply_mode(text, stat.S_IFDIR | 0o2750, 0o022) <= 0o7777


@parser((Failure, ValueError), "+10KiB", "2b", "1.5e1m")
def _sizes(text):
    with suppress(Failure):
        assert numbers.duration(text) >= 0
    assert 0 <= numbers.size(text) < 1 << 63


@parser(Failure, "bs=2x1K\nskip=3B\nconv=sync,ucase\nif=f")
def _dd_operands(text):
    dd._Copy(_process(), text.split("\n"))


@parser(Failure, "a\\ b 'c d'\t\"e\"f")
def _xargs_words(text):
    list(xargs._words(_QUIET, text, len(text) % 2 == 1))


@parser((), "\\" + "0f" * 16 + " *a\\n", "MD5 (a) = " + "0f" * 16)
def _checksum_lines(text):
    sums._entry(text, ("md5", "blake2b"))


@parser(ValueError, b'[a "b\\"c"]\n\tk = "v\\n" x\\\ny ;c\n', b"\xef\xbb\xbf[core.x]bare\r\n#c")
def _git_config(data):
    for setting in git_config.parse(data):
        assert setting.is_harmless in (True, False)


def _tar_seed(form):
    info = tarfile.TarInfo("é" if form == tarfile.PAX_FORMAT else "a")
    return info.tobuf(form)


@parser(Failure, _tar_seed(tarfile.GNU_FORMAT), _tar_seed(tarfile.PAX_FORMAT))
def _tar_headers(data):
    blocks = [data[at : at + 512].ljust(512, b"\0") for at in range(0, len(data), 512)]
    for at, block in enumerate(blocks):
        if block[257:259] == b"us":  # With a wrong checksum, nothing else would be read.
            blocks[at] = block[:148] + b"%06o\0 " % (256 + sum(block[:148] + block[156:])) + block[156:]
    with _source(b"".join(blocks)) as source:
        list(tar_format.read_members(source))


def _zip_seed(method):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as made:
        made.writestr(zipfile.ZipInfo("é"), "aaaa", method)
    return buffer.getvalue()


@parser(Failure, _zip_seed(zipfile.ZIP_STORED), _zip_seed(zipfile.ZIP_DEFLATED))
def _zip_headers(data):
    process = _process()
    process.fs.write_bytes("/f", data)
    opened = zip_format.open_zip(process, "/f")
    for info in opened.infolist():
        zip_format.mode_of(info)
        list(zip_format.content_of(process, opened, info))


@parser(Failure, *(b"".join(codecs.compressed(_process(), [b"a"], form, 1, b"n")) for form in ("gzip", "bzip2", "xz")))
def _compressed_streams(data):
    with _source(data) as source:
        list(codecs.Decompressed(source).chunks(1 << 16))


@parser(
    (), b"\x1f\x8b\x08\x08\0\0\0\0\0\3a\0", b"#!/bin/sh\r\n\xc3\xa9", b'{"a":[1]}', b"\x89PNG\r\n\x1a\n" + bytes(20)
)
def _file_magic(data):
    file.identify(data)


@parser(ValueError, "https://é.example:8/a%2f/\n/a%2f/b", "http://[::1]/a\n/a/%252e.;\\")
def _urls(text):
    url, _, path = text.partition("\n")
    prefix = Prefix.parse(url)
    if prefix.covers(*prefix[:3], path) and prefix.segments:
        assert ".." not in path.split("/")


@parser(image_formats.Damaged, png(), JPEG, GIF, WEBP, LOSSLESS_WEBP)
def _images(data):
    if media_type := image_formats.media_type_of(data):
        assert image_formats.shape_of(media_type, data).width > 0


@parser(ValueError, "git log *", "a 'b c' \\*", "! !")
def _allowlist_rules(text):
    Allowlist([text])


_QUIET = _process()
_QUIET.call.set_timeout(1e9)
_QUIET.install(1, _QUIET.fs.open_file("/dev/null", "w"))


@parser(Failure, b"YQ==YWI=YWJj", b"ME======MFRA====")
def _base_encodings(data):
    (base.BASE64 if len(data) % 2 else base.BASE32)._decode_block(_QUIET, data)


@parser((OSError, Failure), "a=b\nc=@/f;type=d\ne=</f", "A: b\nAccept:")
def _curl_fields(text):
    lines = [line for line in text.split("\n") if not re.search(r'[@<]"?-', line)]  # none waits for standard input
    list(curl._given_headers(_QUIET, lines))
    curl_bodies.multipart(_QUIET, [("field", line) for line in lines])


@parser(Failure, r"http://h/{a,b\,c}/[01-10:3]/[a-c]", "http://[::1]/[]")
def _curl_globs(text):
    for _, chosen in islice(curl_globs.expanded(text), 20):
        curl_globs.numbered(text, chosen)


@parser((), b'{"own":[1]}\n{"steps":[["move",[1]]]}\n{"rem', b"5\n")
def _journal(data):
    assert all(type(values) is list for values in journal.read_record(data.splitlines()).values())


@parser((), b"a:x:1:2:c:/h:/s\n#b\n\0g:x:2:a,b\n")
def _accounts(data):
    accounts = Accounts(*data.partition(b"\0")[::2])
    for user in accounts.users:
        assert accounts.credentials(user).uid == user.uid


@parser(
    (OSError, Failure),
    b"a[x]>=1,<2 ; os_name == 'nt' \\\n --hash=sha256:0 # c\n-e ./b[y]\n-f file:///d\nc @ https://h/c.whl#md5=0",
)
def _requirements_file(data):
    with _source(data) as source:
        requirements.Requirements(source.process, Settings()).read("/f")


@parser(
    Failure,
    b"<base href=/x/><a href='a-1.tar.gz#md5=0' data-yanked>",
    b'{"files":[{"filename":"a","url":"//[","size":1}]}',
)
def _index_page(data):
    for listed in pages.files_of(_process(), Page("http://h/", "json" * data.startswith(b"{"), data), None):
        assert "#" not in listed.url


@parser(Failure, *wheel("a", "1").values(), *sdist("a", "1").values())
def _package_archive(data):
    assert not any(path.startswith("/") or ".." in path.split("/") for path in unpack(_process(), "a", data))


@parser(Failure, b"Name: a\nVersion: 1\nRequires-Dist: b; extra == 'x'\0[console_scripts]\nc = a:main [x]")
def _wheel_metadata(data):
    files = dict(zip(("a-1.dist-info/METADATA", "a-1.dist-info/entry_points.txt"), data.split(b"\0"), strict=False))
    read = wheels.read_wheel(
        process := _process(), "a-1-py3-none-any.whl", zipped({**files, "a-1.dist-info/WHEEL": ""})
    )
    read.metadata.requirements(process, ["x"])
    assert all(path.startswith("/usr/local/") for path in installing.layout(process, read, LOCAL, "python"))


@parser((), b"try:\n  from ..a import (b,\n c)\nexcept E:\n  raise\nif x:\n  import a._c as d")
def _imports_of_a_wheel(data):
    native.needed_file(_process(), {"a/__init__.py": Member(data), "a/_c.so": Member(ELF)}, ["a/_c.so"])


@parser((), b"^1.2.3-a.1 || 1.x - 2 >= v3+b\n1.2.3-a.2", b"~>0.0\n=0.0.1")
def _npm_range(data):
    wanted, _, version = data.decode(errors="replace").partition("\n")
    assert versions.is_range(wanted) or not versions.satisfies(version, wanted)


@parser(Failure, b"@a/b@npm:c@^1", b"../a.tgz", b"a@github:b/c#d")
def _npm_argument(data):
    name, wanted = specs.split_argument(data.decode(errors="replace"))
    assert not {"..", "."} & {*specs.parse_spec(name, wanted, "/").name.split("/")}


@parser(
    Failure,
    b'{"packages":{"node_modules/@a/b":{"version":"1.0.0","bin":"c","peerDependencies":{"d":"*"}},"node_modules/d":{"link":true}}}',
    b'{"dependencies":{"a":{"version":"npm:b@1.0.0","requires":{"c":"1"},"dependencies":{"c":{"bundled":true}}}}}',
)
def _npm_lock_file(data):
    tree = Tree(process := _process(), "/p", {}, "/", {})
    lockfile.load_lock(process, tree, manifests.JsonFile("/p/l", manifests.parse_object(process, data, "l")))
    assert all(location.startswith("node_modules/") for location in lockfile.lock_data(tree)["packages"] if location)


def _summed(data):
    """A wrong checksum would keep every mutation from the parser."""
    return data + hashlib.sha1(data).digest()


_BLOB_ID = objects.object_id("blob", b"hello")
_DELTA = b"\x05\x07\x90\x05\x02!!"
_PACK = b"PACK\0\0\0\2\0\0\0\3\x35%b\x67\x11%b\x77%b%b" % (
    zlib.compress(b"hello", 0),
    zlib.compress(_DELTA, 0),
    bytes.fromhex(_BLOB_ID),
    zlib.compress(_DELTA[:-1] + b"?", 0),
)
_PACK_ROWS = [row for row, _, _ in pack_writing.unpacked(Git(_QUIET), _summed(_PACK), None, [])]
_PACK_INDEX = pack_writing.index_bytes(Git(_QUIET), _PACK_ROWS, bytes(20))


def _read_pack(pack, index):
    process = _process()
    process.fs.write_bytes("/p.pack", pack)
    process.fs.write_bytes("/p.idx", index)
    opened = packs.Pack(process, "/p", packs.Cache(process, 1 << 20), packs.Cache(process, 1 << 20))
    for row in _PACK_ROWS:
        list(opened.starting_with(row.oid[:3]))
        with suppress(Exit):
            if (offset := opened.offset_of(row.oid)) is not None:
                kind, data = opened.read(offset)
                assert opened.describe(offset) == (kind, len(data))


@parser(Exit, _PACK)
def _git_pack(data):
    _read_pack(data, _PACK_INDEX)
    list(pack_writing.unpacked(Git(_process()), _summed(data), None, []))


@parser(Exit, _PACK_INDEX[1028:], _PACK_INDEX[1028:-52] + b"\x80\0\0\0" * 3 + bytes(7) + b"\x0c" + bytes(40))
def _git_pack_index(data):
    _read_pack(_PACK, _PACK_INDEX[:1028] + data)


@parser(Exit, _DELTA, b"\x05\x03\xff\1\0\0\0\3\0\0")
def _git_delta(data):
    with suppress(Exit):
        compression.apply_delta(_process(), b"hello", data)
    base, target = data * 4, data * 3 + data[1:]
    assert compression.apply_delta(_QUIET, base, compression.make_delta(_QUIET, base, target)) == target


def _index_seed(version):
    contents, item = index_format.Contents(version), objects.Item(objects.FILE, _BLOB_ID)
    contents.entries = {"d/a": index_format.make_entry("d/a", item, None, index_format.INTENT_TO_ADD)}
    contents.conflicts = contents.resolved = {"d/b": (objects.ABSENT, item, objects.ABSENT)}
    contents.folders, contents.trees = {"d": 2}, {"d": _BLOB_ID}
    return index_format.index_bytes(contents, ["d/a", "d/b"])[:-20]


@parser(Exit, _index_seed(3), _index_seed(4))
def _git_index(data):
    read = index_format.parse_index(_process(), _summed(data))
    again = index_format.parse_index(
        _process(), index_format.index_bytes(read, sorted([*read.entries, *read.conflicts], key=encode))
    )
    assert (again.entries, again.conflicts) == (read.entries, read.conflicts)


@parser(Exit, '[a]\n\tb = "c\\n" d \\\n e ; f\n[g "h\\"i"] j\n# k\n', "[a.B]\r\nb=\n[a]b=1", "[a][c]d\n")
def _git_settings(text):
    process = _process()

    def values(text):
        lines = list(config_format.parse_config(process, text, "f"))
        return lines, [(line.key, line.value) for line in lines if line.name and line.key != "a.b"]

    lines, others = values(text)
    old = [line for line in lines if line.key == "a.b"]
    edited = (
        config_format.with_replaced(text, lines, old, "a.b", text)
        if old
        else config_format.with_added(text, lines, "a.b", text)
    )
    assert [line.value for line in values(edited)[0] if line.key == "a.b"] == [text]
    assert values(edited)[1] == values(config_format.with_replaced(text, lines, old, "a.b", None))[1] == others


@parser(
    Exit,
    b"100644 a\0%b40000 b\0%b" % (bytes(20), bytes(20)),
    b"tree %b\nauthor A <a> 1 +0100\ncommitter <> 2 -1\n\nx\n\ny" % _BLOB_ID.encode(),
    b"object %b\ntype blob\ntag v\ntagger A <a> 1 +0100\n\nx" % _BLOB_ID.encode(),
)
def _git_objects(data):
    if data.startswith(b"tree"):
        commit = objects.Commit("", data)
        git_dates.show_date(Git(_QUIET), *commit.author[2:], "iso")
        assert "\n" not in commit.subject
    elif data.startswith(b"object"):
        str(objects.Tag("", data).tagger)
    else:
        objects.parse_tree(_QUIET, "", data)


@parser(
    Exit,
    b'diff --git a/f "b/\\303"\nrename from f\nold mode 100644\nindex 1..2\n--- a/f\n+++ b/g\n@@ -1,2 +1 @@\n a\n-b\n\\ x\n',
    b"diff --git a/f b/f\nGIT binary patch\nliteral 0\nHcmV?d00001\n\n",
    b"From: =?UTF-8?q?=C3=B6?= <a@b>\nSubject: [x] y\n z\nContent-Transfer-Encoding: base64\n\nLS0tCg==\n",
)
def _git_patches(data):
    mail.parse_mail(Git(_process()), data)
    for patch in patch_reader.PatchReader(_process(), data, 1, len(data) % 2 == 1).patches():
        patch.reverse()


@parser(Exit, "2024-03-05T10:00:00+01:00", "@1 +0100", "Tue Mar 5 10:00:00 2024 -0500", "two.weeks.ago")
def _git_dates(text):
    if moment := git_dates.exact_date(Git(_QUIET), text):
        git_dates.show_date(Git(_QUIET), *moment)
    git_dates.rough_date(Git(_QUIET), text)


@parser(Exit, b"0008NAK\n00000009\1PACK0009ERR x")
def _git_packets(data):
    list(smart_http.packets(_QUIET, data))
