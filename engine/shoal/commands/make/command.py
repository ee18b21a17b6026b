"""The `make` command: its start, reading and remaking the makefiles, and then the goals."""

import copy
from contextlib import suppress

from shoal.commands.kit import Failure, Operands, command, decode, natural, reason, say
from shoal.commands.make import defaults
from shoal.commands.make.assigning import assign, define, name_of, undefine
from shoal.commands.make.console import Console, Fatal
from shoal.commands.make.database import Database
from shoal.commands.make.expansion import Expander
from shoal.commands.make.files import Disk, plain_name
from shoal.commands.make.flags import Flags, attach_numbers, escaped, spelled, split_flags
from shoal.commands.make.functions import FUNCTIONS
from shoal.commands.make.jobs import FAILURE, Jobs, Slots
from shoal.commands.make.listing import listing
from shoal.commands.make.reader import read_file, read_text
from shoal.commands.make.syntax import plain_assignment
from shoal.commands.make.update import Goal, Updater
from shoal.commands.make.variables import Origin, Variable
from shoal.commands.make.words import words_of
from shoal.kernel import Process

_USUAL_NAMES = ("GNUmakefile", "makefile", "Makefile")
_VERSION = "GNU Make 4.3\nThis is shoal's own make, which is compatible with it."
_LONGEST_FLAGS = 1 << 17


@command(
    "make gmake",
    "Bring targets up to date by the rules of a makefile, as GNU make 4.3 does.",
    "[OPTION]... [NAME=VALUE]... [TARGET]...",
    effect="interprets",
    trouble=2,
    rewrite=attach_numbers,
    short="h",
    inert="-b -m",
)
def make(process: Process, operands: Operands, options: Flags) -> int:
    if options.version:
        say(process, _VERSION)
        return 0
    try:
        level = natural(process.env.get("MAKELEVEL", "0"))
    except ValueError:
        level = 0
    console = Console(process, level)
    try:
        status = _start(console, level, operands, options)
    except Fatal as fatal:
        console.report(fatal)
        status = FAILURE
    console.leave()
    return status


def _absorb(process: Process, flags: Flags, text: str) -> list[str]:
    """Add the options of a MAKEFLAGS, passing over any that is not understood. Returns its assignments."""
    if len(text) > _LONGEST_FLAGS:
        raise Fatal(f"MAKEFLAGS may have at most {_LONGEST_FLAGS} characters")
    assignments = []
    words = split_flags(text)[::-1]
    while words:
        word = [words.pop()]
        if word[0] in ("-I", "--include-dir") and words:
            word.append(words.pop())
        with suppress(Failure):
            values, operands = make.parser.parse(word, process.tick)
            assignments += [operand for operand in operands if "=" in operand]
            for name, value in values.items():
                if name in ("include_folders", "statements"):
                    value = list(dict.fromkeys([*getattr(flags, name), *value]))
                if name not in ("directories", "makefiles", "old_files", "new_files"):
                    setattr(flags, name, value)
    return assignments


def _start(console: Console, level: int, operands: list[str], given: Flags) -> int:
    process = console.process
    flags = Flags()
    for name in ("GNUMAKEFLAGS", "MAKEFLAGS"):
        operands = _absorb(process, flags, process.env.get(name, "").replace("$$", "$")) + operands
    if given.jobs and flags.jobserver:
        console.warn(f"warning: -j{given.jobs} forced in submake: resetting jobserver mode.")
        flags.jobserver = ""
    for name, value in vars(given).items():
        setattr(flags, name, [*getattr(flags, name), *value] if isinstance(value, list) else value)
    if flags.debug:
        say(process, _VERSION)
    program = process.argv[0]
    if "/" in program and not program.startswith("/"):
        program = f"{process.cwd}/{program}"
    for folder in flags.directories:
        try:
            process.fs.chdir(folder)
        except OSError as error:
            raise Fatal(f"{folder}: {reason(error)}") from None
    if (flags.directories or level) and not flags.silent:
        flags.print_directory = True
    piped = decode(process.stdin.read_all()) if "-" in flags.makefiles else ""
    process.reserve(len(piped))
    restarts = 0
    while True:
        reserved = process.reserved
        status = _Run(console, copy.copy(flags), level, restarts).perform(program, operands, piped)
        if status is not None:
            return status
        process.release(process.reserved - reserved)
        restarts += 1
        if restarts > process.call.ceilings.loop_iterations:
            raise process.call.exceeded("loop_iterations")


class _Run:
    """One reading of the makefiles, and what follows from it."""

    def __init__(self, console: Console, flags: Flags, level: int, restarts: int) -> None:
        self._console, self._flags, self._level, self._restarts = console, flags, level, restarts
        self._process = console.process
        self._database = Database(console)
        self._make = Expander(console, flags, Disk(console.process), FUNCTIONS, self._evaluate)

    def _evaluate(self, text: str) -> None:
        read_text(self._make, self._database, text)

    def _explain(self, stage: str) -> None:
        if self._flags.debug:
            self._console.print(stage)

    def _set(self, name: str, value: str, origin: Origin = Origin.FILE, recursive: bool = False) -> Variable:
        return define(self._make, self._make.globals, name, Variable(value, origin, recursive))

    def perform(self, program: str, operands: list[str], piped: str) -> int | None:
        """`None` if a makefile has been remade, so that all must start again."""
        database, flags = self._database, self._flags
        self._define_variables(program)
        goals = self._take_operands(operands)
        self._publish_flags(whole=False)
        self._explain("Reading makefiles...")
        self._read(piped)
        self._settle()
        slots = Slots.for_make(self._process, flags.jobs or 1, inherit=bool(flags.jobserver))
        jobs = Jobs(self._make, database, slots, self._level)
        updater = Updater(self._make, database, jobs)
        try:
            self._explain("Updating makefiles....")
            status = self._remake_makefiles(updater, goals)
            if status is not None:
                self._explain("Updating goal targets....")
                goals = goals or self._default_goal(bool(piped))
                status = max(status, updater.update([Goal(updater.nodes[name]) for name in goals]))
        except Fatal as fatal:
            self._console.report(fatal)
            jobs.finish()
            status = FAILURE
        if updater.nodes.saw_the_future and status is not None:
            self._console.warn("warning:  Clock skew detected.  Your build may be incomplete.")
        updater.remove_intermediates(goals)
        if flags.print_database and status is not None:
            for line in listing(self._make, database):
                self._console.print(line)
        return status

    def _define_variables(self, program: str) -> None:
        flags, variables = self._flags, self._make.globals.variables
        flags.no_builtin_rules |= flags.no_builtin_variables
        builtin = defaults.ESSENTIAL if flags.no_builtin_variables else defaults.ESSENTIAL | defaults.VARIABLES
        for name, value in builtin.items():
            variables[name] = Variable(value, Origin.DEFAULT, recursive=True)
        for name, value in defaults.AUTOMATIC.items():
            variables[name] = Variable(value, Origin.AUTOMATIC, recursive=True)
        suffixes = "" if flags.no_builtin_rules else defaults.SUFFIXES
        self._database.suffixes = suffixes.split()
        self._set("SUFFIXES", suffixes, Origin.DEFAULT)
        self._set("MAKE_COMMAND", program, Origin.DEFAULT)
        for name, value in self._process.env.items():
            if name not in ("SHELL", "MAKEFLAGS", "MFLAGS", "MAKE_RESTARTS", "MAKEFILE_LIST", "MAKEOVERRIDES"):
                self._set(name, value, Origin.ENVIRONMENT, recursive=True).exported = True
        shell = self._set("SHELL", "/bin/sh", Origin.FILE if "SHELL" in self._process.env else Origin.DEFAULT)
        shell.exported = False if "SHELL" in self._process.env else None
        self._set("MAKELEVEL", str(self._level), Origin.ENVIRONMENT)
        self._set("CURDIR", self._process.cwd)
        self._set("MAKEFILE_LIST", "")
        self._set(".DEFAULT_GOAL", "")
        if self._restarts:
            self._set("MAKE_RESTARTS", str(self._restarts), Origin.ENVIRONMENT).exported = False

    def _take_operands(self, operands: list[str]) -> list[str]:
        """Carry out the assignments among them, and return the goals."""
        make = self._make
        goals = []
        overrides: dict[str, str] = {}
        for operand in operands:
            if assignment := plain_assignment(self._process, operand):
                name = name_of(make, assignment.name)
                variable = assign(make, make.globals, name, assignment.operator, assignment.value, Origin.COMMAND_LINE)
                overrides[name] = escaped(f"{name}{'=' if variable.recursive else ':='}{variable.value}")
            elif not operand:
                raise Fatal("empty string invalid as file name")
            else:
                goals.append(self._database.target(plain_name(operand)).name)
        if overrides:
            self._set("MAKEOVERRIDES", " ".join(reversed(overrides.values())), Origin.DEFAULT)
        if goals:
            self._set("MAKECMDGOALS", " ".join(goals), Origin.DEFAULT)
        return goals

    def _publish_flags(self, *, whole: bool) -> None:
        flags, variables = self._flags, self._make.globals.variables
        flags.print_directory &= not flags.no_print_directory
        self._console.folder = self._process.cwd if flags.print_directory else ""
        text = spelled(flags, whole=whole)
        dashed = (text.lstrip() if text[:1] in " " else "-" + text).partition("--eval=")[0].rstrip()
        if whole and self._make.setting("MAKEOVERRIDES"):
            text += " -- $(MAKEOVERRIDES)"
        for name, value in (("MAKEFLAGS", text), ("MFLAGS", dashed)):
            exported = name not in variables or variables[name].exported is not False
            variables[name] = Variable(value, Origin.FILE, recursive=True, exported=exported)

    def _read(self, piped: str) -> None:
        make, database = self._make, self._database
        for statement in self._flags.statements:
            self._evaluate(statement)
        for name in words_of(self._process, make.setting("MAKEFILES")):
            read_file(make, database, name, optional=True, search=True)
            self._set(".DEFAULT_GOAL", "")
        for name in self._flags.makefiles or list(filter(make.disk.exists, _USUAL_NAMES))[:1]:
            if name == "-":
                read_text(make, database, piped, "-")
                continue
            count = len(database.makefiles)
            read_file(make, database, name)
            if problem := database.makefiles[count].problem:
                self._console.warn(f"{name}: {problem}")

    def _settle(self) -> None:
        """Take in what the makefiles have said about make itself."""
        make, database, flags = self._make, self._database, self._flags
        had_rules, jobs = not flags.no_builtin_rules, flags.jobs
        if assignments := _absorb(self._process, flags, make.setting("MAKEFLAGS")):
            self._take_operands(assignments)
        flags.jobs = jobs or flags.jobs
        if flags.no_builtin_variables:
            for name in defaults.VARIABLES:
                undefine(make, name, Origin.DEFAULT)
        if had_rules and flags.no_builtin_rules and database.suffixes == defaults.SUFFIXES.split():
            database.suffixes = []
        self._publish_flags(whole=True)
        make.exports_all |= database.declares(".EXPORT_ALL_VARIABLES")
        database.mark_special_targets()
        defaults.add_implicit_rules(self._process, database, builtin=not flags.no_builtin_rules)
        database.closed = True

    def _remake_makefiles(self, updater: Updater, goals: list[str]) -> int | None:
        """They are really made, even under -n, -q and -t, unless they are goals too."""
        flags = self._flags
        asked = flags.dry_run, flags.question, flags.touch, flags.always
        wanted = []
        for makefile in reversed(self._database.makefiles):
            node = updater.nodes[makefile.name]
            endless = node.target.double_colon and any(not rule.prerequisites for rule in node.target.rules)
            if not endless and not (makefile.name in goals and any(asked[:3])):
                wanted.append(Goal(node, makefile))
        disk = self._make.disk
        before = [disk.time(goal.node.path) for goal in wanted]
        flags.dry_run = flags.question = flags.touch = False
        flags.always &= not self._restarts
        self._publish_flags(whole=True)
        status = updater.update(wanted)
        flags.dry_run, flags.question, flags.touch, flags.always = asked
        self._publish_flags(whole=True)
        for goal, time in zip(wanted, before, strict=True):
            if goal.node.status and not goal.optional:
                self._console.warn(f"Failed to remake makefile '{goal.node.path}'.")
            elif not goal.node.status and not goal.node.target.phony and disk.time(goal.node.path) != time:
                return None
        updater.nodes.forget_failures()
        return status

    def _default_goal(self, piped: bool) -> list[str]:
        text = self._make.setting(".DEFAULT_GOAL")
        goals = [text] if text in self._database.targets else self._make.disk.names(text)
        if len(goals) > 1:
            raise Fatal(".DEFAULT_GOAL contains more than one target")
        if not goals:
            found = piped or self._database.makefiles
            raise Fatal("No targets" if found else "No targets specified and no makefile found")
        return goals
