"""A `sed -i` as a reviewed edit: what is applied is exactly what was shown."""

from __future__ import annotations

from dataclasses import dataclass

from shoal.api.session import Session, sandbox_of
from shoal.calls.execution import Execution
from shoal.calls.request import Request
from shoal.errors import ConflictError, ShoalError
from shoal.policy import analyze
from shoal.text.codec import decode
from shoal.tool.read_state import digest
from shoal.trials.preview import Preview
from shoal.trials.trial import tried


@dataclass(frozen=True, slots=True)
class SedPreview:
    command: str
    path: str
    old_sha256: str
    new_sha256: str
    new_text: str
    diff: str


def preview_sed_edit(session: Session, command: str) -> SedPreview:
    """Run one `sed -i` on one file in a fork. Anything else, or an edit that changes nothing, raises `ShoalError`."""
    return _tried(session, command)[0]


def _tried(session: Session, command: str) -> tuple[SedPreview, Preview]:
    analysis = analyze(command)
    if analysis.kind != "sed" or len(analysis.commands) != 1:
        raise ShoalError(f"expected one plain `sed -i`. {analysis.risk_text}")
    sandbox = sandbox_of(session)
    preview = Preview(sandbox, trial := tried(sandbox, Execution(Request(command))))
    changes = preview.changes
    if not preview.result.ok:
        raise ShoalError(f"sed failed: {preview.result.stderr.strip()}")
    if len(changes.modified) != 1 or changes.added or changes.deleted:
        raise ShoalError(f"the edit must change exactly one file, and gave {changes!r}")
    path = changes.modified[0]
    with Session(sandbox.fork(trial.base)) as before, Session(sandbox.fork(trial.outcome)) as after:
        old, new = before.fs.read_bytes(path), after.fs.read_bytes(path)
    text = decode(new)
    return SedPreview(command, path, digest(old), digest(new), text, changes.patch()), preview


def apply_sed_preview(session: Session, preview: SedPreview) -> None:
    """Raises `ConflictError` if the file has changed since, and `ShoalError` if the preview has been altered."""
    if not session.fs.exists(preview.path) or digest(session.fs.read_bytes(preview.path)) != preview.old_sha256:
        raise ConflictError(f"{preview.path} has changed since the preview, which is stale", [preview.path])
    again, trial = _tried(session, preview.command)
    if again != preview:
        raise ShoalError("the preview has been altered: it is not what its command does")
    trial.accept()
