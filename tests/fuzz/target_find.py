"""find expressions, with an argument on each line."""

from command_fuzzing import run_on

SEEDS = [
    b"(\n-name\n*.t[a-z]t\n-o\n!\n-type\nd,l\n)\n-size\n-2k\n-printf\n%-5p %m %TY %P %.2s\\n",
    b"-maxdepth\n2\n-regextype\negrep\n-iregex\n.*(d|e)+\n-prune\n,\n-perm\n/u+w\n-ls",
    b"-newermt\n2020-01-02 3pm +1 week ago\n-mtime\n-1.5\n-exec\necho\n{}\n+\n-links\n+0\n-empty\n-delete",
]


def run(data):
    run_on('mapfile -t words < input; find . "${words[@]}"', data)
