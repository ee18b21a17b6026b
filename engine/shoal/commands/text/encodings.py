"""Converting character sets and line ends: iconv, dos2unix and unix2dos."""

import codecs
import unicodedata
from collections.abc import Iterator
from typing import Annotated

from shoal.commands.kit import (
    Failure,
    Inputs,
    Operands,
    Option,
    Options,
    Source,
    command,
    reason,
    say,
    warn,
    write_pieces,
)
from shoal.commands.kit.replacing import Replacement
from shoal.kernel import Process
from shoal.text.pacing import mapped

_CHARSETS = [
    *"ascii utf-8 utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be utf-7 koi8-r koi8-u mac-roman".split(),
    *"shift_jis euc_jp iso2022_jp euc_kr gb2312 gbk gb18030 big5 tis-620 cp037".split(),
    *(f"cp{page}" for page in (437, 500, 737, 775, 850, 852, 855, 857, 860, 862, 866, 874, 932, 949, 950)),
    *(f"cp{page}" for page in range(1250, 1259)),
    *(f"iso8859-{part}" for part in (*range(1, 12), *range(13, 17))),
]
_ALIASES = {"ucs-2": "utf-16-le", "ucs-2le": "utf-16-le", "ucs-2be": "utf-16-be", "ucs-4": "utf-32-be", "": "utf-8"}
_LOOKALIKES = dict(
    zip(
        "‘’‚“”„–—‐−…€£¥©®™«»•·×÷ßæÆœŒøØđĐłŁðÐþÞ→←≤≥≠¢",
        """' ' , " " ,, - -- - - ... EUR GBP JPY (C) (R) (TM) << >> o . x /
ss ae AE oe OE o O d D l L d D th TH -> <- <= >= != c""".split(),
        strict=True,
    )
)
_BOM = codecs.BOM_UTF8


def codec_named(name: str) -> str:
    """Only real character sets: Python's registry also holds codecs that decompress or unescape."""
    from encodings import normalize_encoding
    from encodings.aliases import aliases

    key = normalize_encoding(_ALIASES.get(name.lower(), name.lower()))
    key = {"latin_1": "iso8859_1"}.get(aliases.get(key, key), aliases.get(key, key))
    return next((known for known in _CHARSETS if known.replace("-", "_") == key), "")


def _transliterated(char: str, target: str) -> str:
    plain = _LOOKALIKES.get(char) or "".join(
        part for part in unicodedata.normalize("NFKD", char) if not unicodedata.combining(part)
    )
    return plain if plain.encode(target, "ignore").decode(target) == plain else "?"


def _converted(source: Source, origin: str, target: str, translit: bool, omit: bool) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(origin)("ignore" if omit else "strict")
    encoder = codecs.getincrementalencoder(target)("ignore" if omit else "strict")
    position, data = 0, b" "
    while data:
        data, problem = source.read(), ""
        try:
            text = decoder.decode(data, not data)
        except UnicodeDecodeError as error:
            text = error.object[: error.start].decode(origin, "ignore")
            where = position + len(data) - len(error.object) + error.start
            problem = (
                f"illegal input sequence at position {where}"
                if data
                else "incomplete character or shift sequence at end of buffer"
            )
        except UnicodeError:  # UTF-16 with no byte-order mark, which is taken to be little-endian
            decoder = codecs.getincrementaldecoder(origin + "-le")("replace")
            text = decoder.decode(data)
        if translit and not text.isascii():
            text = text.translate(
                {ord(char): _transliterated(char, target) for char in set(text) if not char.encode(target, "ignore")}
            )
        try:
            yield encoder.encode(text) if text else b""
        except UnicodeEncodeError as error:
            yield encoder.encode(text[: error.start])
            problem = f"illegal input sequence at position {position + len(text[: error.start].encode(origin))}"
        if problem:
            raise Failure(problem)
        position += len(data)


@command("iconv", "Convert text from one character set to another.", inert="-s,--silent", effect="depends")
def iconv(
    process: Process,
    files: Operands,
    origin: Annotated[str, Option("-f", "--from-code")] = "",
    target: Annotated[str, Option("-t", "--to-code", help="may end in //TRANSLIT or //IGNORE")] = "",
    omit_invalid: Annotated[bool, Option("-c")] = False,
    output: Annotated[str, Option("-o", "--output")] = "-",
    list_charsets: Annotated[bool, Option("-l", "--list")] = False,
) -> int:
    if list_charsets:
        say(process, "\n".join(name.upper() + "//" for name in sorted(_CHARSETS)))
        return 0
    decoding, encoding = codec_named(origin.partition("//")[0]), codec_named(target.partition("//")[0])
    if not decoding or not encoding:
        raise Failure(f"conversion {f'to `{target}' if decoding else f'from `{origin}'}' is not supported")
    inputs, suffixes = Inputs(process, files, "cannot open input file `{2}'"), target.upper().partition("//")[2]
    replacement = Replacement(process, output) if output in files else None
    stream = replacement.stream if replacement else process.stdout if output == "-" else process.fs.open(output, "w")
    for source in inputs:
        write_pieces(
            stream, _converted(source, decoding, encoding, "TRANSLIT" in suffixes, omit_invalid or "IGNORE" in suffixes)
        )
    if replacement:
        replacement.commit()
    return inputs.status


class LineEndOptions(Options):
    new_file: Annotated[
        bool,
        Option("-n", "--newfile", help="the operands are pairs of input and output"),
        Option("-o", "--oldfile", const=False),
    ] = False
    keep_date: Annotated[bool, Option("-k", "--keepdate")] = False
    quiet: Annotated[bool, Option("-q", "--quiet")] = False
    force: Annotated[bool, Option("-f", "--force", help="convert binary files too")] = False
    byte_order_mark: Annotated[
        str,
        Option("-b", "--keep-bom", const="keep"),
        Option("-m", "--add-bom", const="add"),
        Option("-r", "--remove-bom", const="remove"),
    ] = ""
    info: Annotated[bool, Option("-i", "--info", help="count DOS, Unix and Mac line ends")] = False


def _line_ends(process: Process, data: bytes, dos: bool, mark: str) -> bytes:
    if data[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        data = _BOM + data.decode("utf-16", "replace").encode()
    marked = {"add": True, "remove": False, "keep": data.startswith(_BOM)}[mark or ("keep" if dos else "remove")]
    data = data.removeprefix(_BOM).replace(b"\r\n", b"\n")
    return _BOM * marked + (mapped(process, data, lambda part: part.replace(b"\n", b"\r\n")) if dos else data)


def _is_binary(data: bytes) -> bool:
    return data[:2] not in (b"\xff\xfe", b"\xfe\xff") and bool(
        data.translate(None, b"\t\n\f\r" + bytes(range(32, 256)))
    )


def _convert_file(process: Process, name: str, output: str, dos: bool, options: LineEndOptions) -> str:
    """Returns what to tell the user."""
    inode = process.fs.lstat(name)
    if not inode.is_file:
        return f"Skipping symbolic link {name}." if inode.is_symlink else f"Skipping {name}, not a regular file."
    data = process.fs.read_bytes(name)
    process.afford(4 * len(data))
    if options.info:
        both = data.count(b"\r\n")
        counts = "".join(f"{count:8}" for count in (both, data.count(b"\n") - both, data.count(b"\r") - both))
        mark, kind = "UTF-8" if data.startswith(_BOM) else "no_bom", "binary" if _is_binary(data) else "text"
        say(process, f"{counts}  {mark:8}  {kind:6}  {name}")
        return ""
    if _is_binary(data) and not options.force:
        return f"Skipping binary file {name}"
    replacement = Replacement(process, output)
    replacement.stream.write(_line_ends(process, data, dos, options.byte_order_mark))
    replacement.commit(mode=inode.mode)
    if options.keep_date:
        process.fs.utime(output, inode.atime_ns, inode.mtime_ns)
    style = "DOS" if dos else "Unix"
    return f"converting file {name} to {f'file {output} in ' * options.new_file}{style} format..."


def _convert_line_ends(process: Process, files: list[str], dos: bool, options: LineEndOptions) -> int:
    if not files:
        for index, block in enumerate(Source(process, "-").blocks()):
            process.stdout.write(_line_ends(process, block, dos, "keep" if index else options.byte_order_mark))
    if options.new_file and len(files) % 2:
        raise Failure(f"target of file {files[-1]} not specified in new-file mode")
    status = 0
    for name, output in (
        zip(files[::2], files[1::2], strict=True) if options.new_file else zip(files, files, strict=True)
    ):
        try:
            message = _convert_file(process, name, output, dos, options)
        except OSError as error:
            message, status = f"{name}: {reason(error)}", error.errno or 1
        if message and not options.quiet:
            warn(process, message)
    return status


@command("dos2unix", "Turn CRLF line ends into LF, in place.", effect="writes")
def dos2unix(process: Process, files: Operands, options: LineEndOptions) -> int:
    return _convert_line_ends(process, files, False, options)


@command("unix2dos", "Turn LF line ends into CRLF, in place.", effect="writes")
def unix2dos(process: Process, files: Operands, options: LineEndOptions) -> int:
    return _convert_line_ends(process, files, True, options)
