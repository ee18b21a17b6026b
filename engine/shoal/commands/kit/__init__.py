"""What commands share: options and --help, inputs, error wording, sizes, locales and walking trees."""

from shoal.commands.kit.commands import Command, Operands, command
from shoal.commands.kit.errors import (
    Failure,
    UsageError,
    check_operands,
    curly,
    decode,
    encode,
    quote,
    quote_if_needed,
    reason,
    say,
    tell,
    warn,
)
from shoal.commands.kit.inputs import (
    Inputs,
    Source,
    open_source,
    read_names,
    regrouped,
    split_lines,
    write_lines,
    write_pieces,
)
from shoal.commands.kit.locale import Charset, charset_of, display_width
from shoal.commands.kit.numbers import duration, human, size
from shoal.commands.kit.options import Option, Options, choose, natural, positive
from shoal.commands.kit.walk import Entry, base_name, inside, parent_of, sized, walk

__all__ = [
    "Charset",
    "Command",
    "Entry",
    "Failure",
    "Inputs",
    "Operands",
    "Option",
    "Options",
    "Source",
    "UsageError",
    "base_name",
    "charset_of",
    "check_operands",
    "choose",
    "command",
    "curly",
    "decode",
    "display_width",
    "duration",
    "encode",
    "human",
    "inside",
    "natural",
    "open_source",
    "parent_of",
    "positive",
    "quote",
    "quote_if_needed",
    "read_names",
    "reason",
    "regrouped",
    "say",
    "size",
    "sized",
    "split_lines",
    "tell",
    "walk",
    "warn",
    "write_lines",
    "write_pieces",
]
