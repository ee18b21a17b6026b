"""`shoal speculate`: a table of the outcomes, and the winner's diff."""

from __future__ import annotations

import json
import os

from shoal.cli.script import keep, read_script, show_hints, show_patch, write
from shoal.cli.settings import Settings, report
from shoal.kernel.limits import Ceilings
from shoal.text.printable import printable
from shoal.trials.speculation import Candidate, table

_MOST_LINES, _LONGEST_LINE = 3, 300


def _explain(candidate: Candidate) -> None:
    if (result := candidate.result if candidate.check is None else candidate.check) is None:
        return
    subject = f"{'candidate' if candidate.check is None else 'the check of'} {candidate.index}"
    for line in result.stderr.rstrip("\n").split("\n")[-_MOST_LINES:] if result.stderr else ():
        report(f"{subject}: {printable(line[:_LONGEST_LINE])}")
    show_hints(result)


def run(settings: Settings) -> int:
    with settings.runtime() as runtime:
        session, most = settings.session(runtime), Ceilings(settings.given_limits()).script_bytes
        scripts = [read_script(word, most) if os.path.isfile(word) else word for word in settings.words]
        selection, before = settings.selection(session), session.snapshot()
        outcome = session.speculate(scripts, check=settings.check, pick=settings.pick)
        if outcome.winner is None:
            patch = ""
        elif settings.apply:
            patch = selection.review(session, settings.mounts, before).patch()
        else:
            patch = selection.changes(session, before).patch()
        if settings.json:
            write(1, json.dumps(outcome.to_dict() | {"patch": patch}).encode() + b"\n")
        else:
            write(1, table(outcome, settings.words).encode() + b"\n" + (b"\n" if patch else b""))
            show_patch(patch)
            for candidate in outcome.candidates if outcome.winner is None else ():
                _explain(candidate)
        return keep(settings, session, 0 if outcome.winner else 1)
