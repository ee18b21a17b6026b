"""The programs that are shell builtins too, and the logic that both forms share."""

PROGRAMS = {
    "[": "shoal.commands.posix.programs:bracket",
    "echo": "shoal.commands.posix.programs:echo",
    "false": "shoal.commands.posix.programs:false",
    "kill": "shoal.commands.posix.programs:kill",
    "printf": "shoal.commands.posix.programs:printf",
    "pwd": "shoal.commands.posix.programs:pwd",
    "test": "shoal.commands.posix.programs:test",
    "true": "shoal.commands.posix.programs:true",
}
