"""What commands share: options and --help, inputs, error wording, sizes, locales and walking trees."""

from shoal.commands.kit.commands import Operands, Utility, command
from shoal.commands.kit.errors import (
    Failure,
    UsageError,
    check_operands,
    curly,
    failing_as,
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
    gathered,
    lines_of,
    open_source,
    read_names,
    read_patterns,
    regrouped,
    split_lines,
    write_lines,
    write_pieces,
)
from shoal.commands.kit.locale import Charset, charset_of, display_width
from shoal.commands.kit.numbers import duration, size
from shoal.commands.kit.options import Option, Options, choose, natural, positive
from shoal.kernel.walk import Visit, sized, walk
from shoal.text.codec import decode, encode
from shoal.text.paths import base_name, inside, parent_of
from shoal.text.sizes import human

__all__ = [
    "Charset",
    "Failure",
    "Inputs",
    "Operands",
    "Option",
    "Options",
    "Source",
    "UsageError",
    "Utility",
    "Visit",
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
    "failing_as",
    "gathered",
    "human",
    "inside",
    "lines_of",
    "natural",
    "open_source",
    "parent_of",
    "positive",
    "quote",
    "quote_if_needed",
    "read_names",
    "read_patterns",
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
