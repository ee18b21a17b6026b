"""The options of `set` and `shopt`. A shell keeps the names of those that are on in one frozen set."""

SET_LETTERS = {
    "a": "allexport",
    "b": "notify",
    "e": "errexit",
    "f": "noglob",
    "h": "hashall",
    "k": "keyword",
    "m": "monitor",
    "n": "noexec",
    "p": "privileged",
    "t": "onecmd",
    "u": "nounset",
    "v": "verbose",
    "x": "xtrace",
    "B": "braceexpand",
    "C": "noclobber",
    "E": "errtrace",
    "H": "histexpand",
    "P": "physical",
    "T": "functrace",
}
SET_OPTIONS = sorted(
    [*SET_LETTERS.values(), "emacs", "history", "ignoreeof", "interactive-comments", "nolog", "pipefail", "posix", "vi"]
)
# In the order that bash lists them.
SHOPT_OPTIONS = """
    autocd assoc_expand_once cdable_vars cdspell checkhash checkjobs checkwinsize cmdhist compat31 compat32 compat40
    compat41 compat42 compat43 compat44 complete_fullquote direxpand dirspell dotglob execfail expand_aliases extdebug
    extglob extquote failglob force_fignore globasciiranges globskipdots globstar gnu_errfmt histappend histreedit
    histverify hostcomplete huponexit inherit_errexit interactive_comments lastpipe lithist localvar_inherit
    localvar_unset login_shell mailwarn no_empty_cmd_completion nocaseglob nocasematch noexpand_translation nullglob
    patsub_replacement progcomp progcomp_alias promptvars restricted_shell shift_verbose sourcepath varredir_close
    xpg_echo
""".split()
SHOPT_NAMES = frozenset(SHOPT_OPTIONS)

DEFAULT_SET = frozenset(["braceexpand", "hashall", "interactive-comments"])
DEFAULTS = DEFAULT_SET | frozenset(
    """
    checkwinsize cmdhist complete_fullquote extquote force_fignore globasciiranges globskipdots hostcomplete
    interactive_comments patsub_replacement progcomp promptvars sourcepath
    """.split()
)
# While any of these is on, each command takes its slow path.
WATCHING = frozenset(["xtrace", "noexec", "keyword", "posix", "verbose", "onecmd", "allexport", "localvar_inherit"])


def switched(options: frozenset[str], name: str, on: bool) -> frozenset[str]:
    """The options with one turned on or off, and with it those that bash ties to it."""
    if name == "posix":
        tied = {name, "expand_aliases", "shift_verbose"}
        return options | tied | {"inherit_errexit"} if on else options - tied if name in options else options
    if name == "extdebug":
        tied = {name, "functrace", "errtrace"}
        return options | tied if on else options - tied
    if on and name in ("vi", "emacs"):
        options -= {"vi", "emacs"}
    return options | {name} if on else options - {name}
