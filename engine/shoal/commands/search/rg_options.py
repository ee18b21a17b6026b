"""rg's command line, and the file types that it knows."""

from collections.abc import Sequence
from typing import Annotated

from shoal.commands.kit import Option, Options, size

TYPES = {
    "awk": "*.awk",
    "c": "*.[chH] *.[chH].in *.cats",
    "cmake": "*.cmake CMakeLists.txt",
    "config": "*.cfg *.conf *.config *.ini",
    "cpp": "*.[ChH] *.cc *.[ch]pp *.[ch]xx *.hh *.inl",
    "cs": "*.cs",
    "csharp": "*.cs",
    "css": "*.css *.scss",
    "csv": "*.csv",
    "dart": "*.dart",
    "diff": "*.diff *.patch",
    "docker": "*Dockerfile*",
    "elixir": "*.ex *.eex *.exs",
    "go": "*.go",
    "graphql": "*.graphql *.graphqls",
    "h": "*.h *.hpp",
    "haskell": "*.hs *.lhs",
    "html": "*.htm *.html *.ejs",
    "java": "*.java *.jsp *.jspx *.properties",
    "js": "*.js *.jsx *.vue *.cjs *.mjs",
    "json": "*.json composer.lock",
    "jsonl": "*.jsonl",
    "jupyter": "*.ipynb",
    "kotlin": "*.kt *.kts",
    "less": "*.less",
    "license": "COPYING COPYING[.-]* LICEN[CS]E LICEN[CS]E[.-]* NOTICE NOTICE[.-]*",
    "lock": "*.lock package-lock.json",
    "log": "*.log",
    "lua": "*.lua",
    "make": "[Mm]akefile GNUmakefile [Mm]akefile.am [Mm]akefile.in *.mk *.mak",
    "markdown": "*.markdown *.md *.mdown *.mkdn *.mdx",
    "md": "*.markdown *.md *.mdown *.mkdn *.mdx",
    "perl": "*.perl *.pl *.pm *.t",
    "php": "*.php *.phtml",
    "protobuf": "*.proto",
    "py": "*.py *.pyi",
    "python": "*.py *.pyi",
    "r": "*.R *.r *.Rmd",
    "readme": "README* *README",
    "rst": "*.rst",
    "ruby": "*.rb *.gemspec Gemfile Rakefile config.ru",
    "rust": "*.rs",
    "sass": "*.sass *.scss",
    "scala": "*.scala *.sbt",
    "sh": "*.sh *.bash *.zsh *.ksh *.bashrc .bashrc .bash_profile .profile .zshrc",
    "sql": "*.sql *.psql",
    "svelte": "*.svelte",
    "svg": "*.svg",
    "swift": "*.swift",
    "tex": "*.tex *.bib *.cls *.sty",
    "tf": "*.tf",
    "toml": "*.toml Cargo.lock",
    "ts": "*.ts *.tsx *.cts *.mts",
    "txt": "*.txt",
    "typescript": "*.ts *.tsx *.cts *.mts",
    "vue": "*.vue",
    "xml": "*.xml *.xsd *.xsl *.xslt *.dtd",
    "yaml": "*.yaml *.yml",
    "zig": "*.zig",
}
_ORDERS = ("none", "path", "modified", "accessed", "created")


class RgOptions(Options):
    patterns: Annotated[Sequence[str], Option("-e", "--regexp")] = ()
    pattern_files: Annotated[Sequence[str], Option("-f", "--file")] = ()
    fixed_strings: Annotated[bool, Option("-F", "--fixed-strings"), Option("--no-fixed-strings", const=False)] = False
    case: Annotated[
        str,
        Option("-i", "--ignore-case", const="ignore"),
        Option("-s", "--case-sensitive", const="sensitive"),
        Option("-S", "--smart-case", const="smart"),
    ] = "sensitive"
    extent: Annotated[str, Option("-w", "--word-regexp", const="word"), Option("-x", "--line-regexp", const="line")] = (
        ""
    )
    invert_match: Annotated[bool, Option("-v", "--invert-match")] = False
    multiline: Annotated[bool, Option("-U", "--multiline"), Option("--no-multiline", const=False)] = False
    multiline_dotall: Annotated[bool, Option("--multiline-dotall"), Option("--no-multiline-dotall", const=False)] = (
        False
    )
    max_count: Annotated[int | None, Option("-m", "--max-count")] = None
    search_binary: Annotated[
        str,
        Option("-a", "--text", const="as text"),
        Option("--binary", const="report"),
        Option("--no-text", "--no-binary", const=""),
    ] = ""
    crlf: Annotated[
        bool, Option("--crlf", help="let $ match before a carriage return"), Option("--no-crlf", const=False)
    ] = False
    encoding: Annotated[str, Option("-E", "--encoding"), Option("--no-encoding", const="auto")] = "auto"
    search_compressed: Annotated[bool, Option("-z", "--search-zip"), Option("--no-search-zip", const=False)] = False
    preprocessor: Annotated[
        str, Option("--pre", help="search what this command prints for each file"), Option("--no-pre", const="")
    ] = ""
    pre_globs: Annotated[Sequence[str], Option("--pre-glob", help="give only these files to --pre")] = ()
    engine: Annotated[
        str,
        Option("--engine", choices=("default", "pcre2", "auto")),
        Option("-P", "--pcre2", const="pcre2"),
        Option("--no-pcre2", const="default"),
    ] = "default"
    unicode: Annotated[
        bool, Option("--unicode", "--pcre2-unicode"), Option("--no-unicode", "--no-pcre2-unicode", const=False)
    ] = True
    # What to print
    report: Annotated[
        str,
        Option("-l", "--files-with-matches", const="files with matches"),
        Option("--files-without-match", const="files without matches"),
        Option("-c", "--count", const="count of lines"),
        Option("--count-matches", const="count of matches"),
        Option("--json", const="json"),
    ] = "lines"
    list_files: Annotated[bool, Option("--files", help="list the files that would be searched")] = False
    list_types: Annotated[bool, Option("--type-list")] = False
    quiet: Annotated[bool, Option("-q", "--quiet")] = False
    include_zero: Annotated[bool, Option("--include-zero")] = False
    stats: Annotated[bool, Option("--stats"), Option("--no-stats", const=False)] = False
    only_matching: Annotated[bool, Option("-o", "--only-matching")] = False
    replacement: Annotated[
        str | None, Option("-r", "--replace", help="show this for each match; $1 and $name are groups")
    ] = None
    passthru: Annotated[bool, Option("--passthru", "--passthrough", help="also print the lines that do not match")] = (
        False
    )
    before_context: Annotated[int, Option("-B", "--before-context"), Option("-C", "--context")] = 0
    after_context: Annotated[int, Option("-A", "--after-context"), Option("-C", "--context")] = 0
    context_separator: Annotated[
        str | None, Option("--context-separator"), Option("--no-context-separator", const=None, help="none")
    ] = "--"
    line_number: Annotated[
        bool | None,
        Option("-n", "--line-number"),
        Option("-N", "--no-line-number", const=False),
        Option("-p", "--pretty"),
    ] = None
    file_names: Annotated[bool | None, Option("-H", "--with-filename"), Option("-I", "--no-filename", const=False)] = (
        None
    )
    heading: Annotated[bool, Option("--heading"), Option("--no-heading", const=False), Option("-p", "--pretty")] = False
    column: Annotated[bool, Option("--column"), Option("--no-column", const=False), Option("--vimgrep")] = False
    line_per_match: Annotated[bool, Option("--vimgrep")] = False
    match_mark: Annotated[str, Option("--field-match-separator")] = ":"
    context_mark: Annotated[str, Option("--field-context-separator")] = "-"
    byte_offset: Annotated[bool, Option("-b", "--byte-offset")] = False
    name_end: Annotated[str, Option("-0", "--null", const="\0", help="put NUL after file names")] = ""
    max_columns: Annotated[int, Option("-M", "--max-columns")] = 0
    max_columns_preview: Annotated[
        bool, Option("--max-columns-preview"), Option("--no-max-columns-preview", const=False)
    ] = False
    trim: Annotated[bool, Option("--trim"), Option("--no-trim", const=False)] = False
    colour: Annotated[
        str, Option("--color", choices=("always", "ansi", "never", "auto")), Option("-p", "--pretty", const="always")
    ] = "never"
    no_messages: Annotated[bool, Option("--no-messages"), Option("--messages", const=False)] = False
    # Which files
    globs: Annotated[
        Sequence[tuple[str, bool]],
        Option(
            "-g", "--glob", parse=lambda glob: (glob, False), help="only files that match, or with !, all but those"
        ),
        Option("--iglob", parse=lambda glob: (glob, True), help="as --glob, ignoring case"),
    ] = ()
    globs_ignore_case: Annotated[
        bool, Option("--glob-case-insensitive"), Option("--no-glob-case-insensitive", const=False)
    ] = False
    types: Annotated[Sequence[str], Option("-t", "--type")] = ()
    types_not: Annotated[Sequence[str], Option("-T", "--type-not")] = ()
    added_types: Annotated[Sequence[str], Option("--type-add", help="NAME:GLOB")] = ()
    cleared_types: Annotated[Sequence[str], Option("--type-clear")] = ()
    hidden: Annotated[bool, Option("-.", "--hidden"), Option("--no-hidden", const=False)] = False
    no_ignore: Annotated[bool, Option("--no-ignore"), Option("--ignore", const=False)] = False
    no_ignore_vcs: Annotated[bool, Option("--no-ignore-vcs"), Option("--ignore-vcs", const=False)] = False
    no_ignore_dot: Annotated[bool, Option("--no-ignore-dot"), Option("--ignore-dot", const=False)] = False
    no_ignore_exclude: Annotated[bool, Option("--no-ignore-exclude", help="pass over .git/info/exclude")] = False
    no_ignore_files: Annotated[bool, Option("--no-ignore-files", help="pass over --ignore-file")] = False
    no_ignore_parent: Annotated[bool, Option("--no-ignore-parent"), Option("--ignore-parent", const=False)] = False
    no_require_git: Annotated[bool, Option("--no-require-git"), Option("--require-git", const=False)] = False
    ignore_files: Annotated[Sequence[str], Option("--ignore-file")] = ()
    unrestricted: Annotated[
        int, Option("-u", "--unrestricted", counted=True, help="--no-ignore; twice, --hidden; thrice, --binary")
    ] = 0
    one_file_system: Annotated[
        bool, Option("--one-file-system", help="do not go into mounts"), Option("--no-one-file-system", const=False)
    ] = False
    follow_symlinks: Annotated[bool, Option("-L", "--follow"), Option("--no-follow", const=False)] = False
    max_depth: Annotated[int, Option("-d", "--max-depth", "--maxdepth")] = 1 << 30
    max_filesize: Annotated[int | None, Option("--max-filesize", parse=size)] = None
    sort: Annotated[
        str, Option("--sort", choices=_ORDERS), Option("--sortr", choices=_ORDERS), Option("--sort-files", const="path")
    ] = "none"
    reverse: Annotated[bool, Option("--sortr")] = False
