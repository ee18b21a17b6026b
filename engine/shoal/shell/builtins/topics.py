"""What `help` and a usage error say of each builtin."""

_ACTIONS = (
    "[-o option] [-A action] [-G globpat] [-W wordlist] [-F function] [-C command] [-X filterpat] "
    "[-P prefix] [-S suffix]"
)
_MAPFILE = "[-d delim] [-n count] [-O origin] [-s count] [-t] [-u fd] [-C callback] [-c quantum] [array]"
_READ = "[-ers] [-a array] [-d delim] [-i text] [-n nchars] [-N nchars] [-p prompt] [-t timeout] [-u fd] [name ...]"
# Each builtin's arguments, and what it does.
TOPICS = {
    ".": ("filename [arguments]", "Run a file's commands in this shell."),
    ":": ("", "Do nothing, and succeed."),
    "[": ("arg... ]", "Check files and compare values, as test does."),
    "alias": ("[-p] [name[=value] ... ]", "Define or show aliases."),
    "bg": ("[job_spec ...]", "Let a stopped job go on in the background."),
    "bind": ("[keyseq:readline-function]", "Bind keys, which needs a terminal."),
    "break": ("[n]", "Leave n enclosing loops."),
    "builtin": ("[shell-builtin [arg ...]]", "Run a builtin, even if a function has its name."),
    "caller": ("[expr]", "Show where the running function was called from."),
    "cd": ("[-L|[-P [-e]] [-@]] [dir]", "Change the working directory."),
    "command": ("[-pVv] command [arg ...]", "Run a command without looking for a function, or describe it."),
    "compgen": (f"[-abcdefgjksuv] {_ACTIONS} [word]", "List the possible completions of a word."),
    "complete": (f"[-abcdefgjksuv] [-pr] [-DEI] {_ACTIONS} [name ...]", "Record how a command's arguments complete."),
    "compopt": ("[-o|+o option] [-DEI] [name ...]", "Change the options of a recorded completion."),
    "continue": ("[n]", "Start the next turn of the nth enclosing loop."),
    "declare": (
        "[-aAfFgiIlnrtux] [name[=value] ...] or declare -p [-aAfFilnrtux] [name ...]",
        "Set or show variables and their attributes.",
    ),
    "dirs": ("[-clpv] [+N] [-N]", "Show the directory stack."),
    "disown": ("[-h] [-ar] [jobspec ... | pid ...]", "Take jobs out of the job table."),
    "echo": ("[-neE] [arg ...]", "Print the arguments."),
    "enable": ("[-a] [-dnps] [-f filename] [name ...]", "Turn builtins on or off."),
    "eval": ("[arg ...]", "Run the arguments as a script."),
    "exec": (
        "[-cl] [-a name] [command [argument ...]] [redirection ...]",
        "Replace the shell with a command, or make redirections last.",
    ),
    "exit": ("[n]", "End the shell with status n."),
    "export": ("[-fn] [name[=value] ...] or export -p", "Pass variables or functions on to commands."),
    "false": ("", "Do nothing, and fail."),
    "fc": ("[-e ename] [-lnr] [first] [last] or fc -s [pat=rep] [command]", "List or rerun history entries."),
    "fg": ("[job_spec]", "Wait for a job in the foreground."),
    "getopts": ("optstring name [arg ...]", "Take the next option from the arguments."),
    "hash": ("[-lr] [-p pathname] [-dt] [name ...]", "Remember or show where programs are."),
    "help": ("[-dms] [pattern ...]", "Describe builtins."),
    "history": (
        "[-c] [-d offset] [n] or history -anrw [filename] or history -ps arg [arg...]",
        "Show or change the history list.",
    ),
    "jobs": ("[-lnprs] [jobspec ...] or jobs -x command [args]", "List jobs."),
    "kill": (
        "[-s sigspec | -n signum | -sigspec] pid | jobspec ... or kill -l [sigspec]",
        "Send a signal to processes or jobs.",
    ),
    "let": ("arg [arg ...]", "Evaluate arithmetic."),
    "local": ("[option] name[=value] ...", "Make variables that last as long as the function."),
    "logout": ("[n]", "End a login shell."),
    "mapfile": (_MAPFILE, "Read lines into an array."),
    "popd": ("[-n] [+N | -N]", "Take a directory off the stack."),
    "printf": ("[-v var] format [arguments]", "Print the arguments under the control of a format."),
    "pushd": ("[-n] [+N | -N | dir]", "Put a directory on the stack, and change to it."),
    "pwd": ("[-LP]", "Print the working directory."),
    "read": (_READ, "Read a line and split it into variables."),
    "readarray": (_MAPFILE, "Read lines into an array."),
    "readonly": ("[-aAf] [name[=value] ...] or readonly -p", "Forbid changes to variables or functions."),
    "return": ("[n]", "End a function or a sourced file with status n."),
    "set": ("[-abefhkmnptuvxBCEHPT] [-o option-name] [--] [-] [arg ...]", "Set options and positional parameters."),
    "shift": ("[n]", "Drop the first n positional parameters."),
    "shopt": ("[-pqsu] [-o] [optname ...]", "Set or show shell options."),
    "source": ("filename [arguments]", "Run a file's commands in this shell."),
    "suspend": ("[-f]", "Stop the shell, which needs job control."),
    "test": ("[expr]", "Check files and compare values."),
    "times": ("", "Show the time used."),
    "trap": ("[-lp] [[arg] signal_spec ...]", "Run commands on signals and other events."),
    "true": ("", "Do nothing, and succeed."),
    "type": ("[-afptP] name [name ...]", "Say what each name would run."),
    "typeset": (
        "[-aAfFgiIlnrtux] name[=value] ... or typeset -p [-aAfFilnrtux] [name ...]",
        "Set or show variables and their attributes.",
    ),
    "ulimit": ("[-SHabcdefiklmnpqrstuvxPRT] [limit]", "Record or show resource limits."),
    "umask": ("[-p] [-S] [mode]", "Set or show the permissions that new files lack."),
    "unalias": ("[-a] name [name ...]", "Remove aliases."),
    "unset": ("[-f] [-v] [-n] [name ...]", "Remove variables or functions."),
    "wait": ("[-fn] [-p var] [id ...]", "Wait for jobs to end."),
}


def synopsis(name: str) -> str:
    return f"{name} {TOPICS[name][0]}".rstrip()


def help_text(name: str) -> str:
    return f"{name}: {synopsis(name)}\n    {TOPICS[name][1]}\n"
