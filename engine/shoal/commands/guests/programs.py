"""The commands that start each guest."""

from shoal.commands.declaration import declare
from shoal.kernel import Process
from shoal_wasi.catalog import GUESTS, GuestKind

ABILITIES = {name: kind.ability for name, kind in GUESTS.items()}


def _declare(kind: GuestKind) -> None:
    def program(process: Process) -> int:
        return process.kernel.services.guests.run(process, kind.name)

    program.__doc__ = kind.summary
    declare(f"{kind.name} {kind.aliases}", "reads" if kind.only_reads else "interprets")(program)


for _kind in GUESTS.values():
    _declare(_kind)
