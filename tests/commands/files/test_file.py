"""file, against what the real tools print."""

from tables import cases


@cases(
    ('printf \'a\\r\\nb\\n\' > a; printf x > b; printf \'abc\' > c; echo \'{"a":1}\' > d; printf \'a,b,c\\n1,2,3\\n4,5,6\\n\' > e; printf \'#!/usr/bin/env python3\\n\' > f; printf \'\\xef\\xbb\\xbfa\\n\' > g; echo \'<html></html>\' > h; printf \'#!/bin/sh\\n\' > i; tar cf j a; gzip -n < a > k; bzip2 < a > l; xz < a > m; zip -q n.zip a; printf \'import os\\ndef f():\\n  pass\\n\' > o; printf \'%0400d\\n\' 0 > p; file *; file -i a d e g k; file --mime-type -b f h j; file nope', "a:     ASCII text, with CRLF, LF line terminators\nb:     very short file (no magic)\nc:     ASCII text, with no line terminators\nd:     JSON text data\ne:     CSV text\nf:     Python script, ASCII text executable\ng:     Unicode text, UTF-8 (with BOM) text\nh:     HTML document, ASCII text\ni:     POSIX shell script, ASCII text executable\nj:     POSIX tar archive (GNU)\nk:     gzip compressed data, from Unix, original size modulo 2^32 5\nl:     bzip2 compressed data, block size = 900k\nm:     XZ compressed data, checksum CRC64\nn.zip: Zip archive data, at least v1.0 to extract, compression method=store\no:     Python script, ASCII text executable\np:     ASCII text, with very long lines (400)\na: text/plain; charset=us-ascii\nd: application/json; charset=us-ascii\ne: text/csv; charset=us-ascii\ng: text/plain; charset=utf-8\nk: application/gzip; charset=binary\ntext/x-script.python\ntext/html\napplication/x-tar\nnope: cannot open `nope' (No such file or directory)\n"),
    safe=True,
)  # fmt: skip
def test_file(shell, script, output):
    assert shell(script) == output


@cases(
    (
        "echo hi >$'a\\nb'; echo hi >c; file a* c; tree --noreport",
        "a\\012b: ASCII text\nc:      ASCII text\n.\n├── a\\012b\n└── c\n",
    ),
    safe=True,
)
def test_unprintable_names(shell, script, output):
    assert shell(script) == output
