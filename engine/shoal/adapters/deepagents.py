"""LangChain's Deep Agents."""

from __future__ import annotations

import errno

from shoal import Session
from shoal.adapters.backends.programs import INDEPENDENT, Files, Interleaved
from shoal.extras import needs

with needs("deepagents"):
    from deepagents.backends.protocol import ExecuteResponse, FileDownloadResponse, FileUploadResponse
    from deepagents.backends.sandbox import BaseSandbox

__all__ = ["ShoalSandbox"]

_ERRORS = {
    errno.ENOENT: "file_not_found",
    errno.EACCES: "permission_denied",
    errno.EPERM: "permission_denied",
    errno.EROFS: "permission_denied",
    errno.EISDIR: "is_directory",
    errno.ENOTDIR: "invalid_path",
    errno.EINVAL: "invalid_path",
}


class ShoalSandbox(BaseSandbox):
    """A `backend` for `create_deep_agent`."""

    def __init__(self, session: Session) -> None:
        self.session, self._files = session, Files(session)

    @property
    def id(self) -> str:
        return self.session.id

    def execute(self, command: str, *, timeout: int | None = None) -> ExecuteResponse:
        result = self.session.exec(command, timeout=timeout or None, on_output=(output := Interleaved()), **INDEPENDENT)
        return ExecuteResponse(str(output), result.exit_code, result.truncated)

    async def aexecute(self, command: str, *, timeout: int | None = None) -> ExecuteResponse:
        output = Interleaved()
        result = await self.session.aexec(command, timeout=timeout or None, on_output=output, **INDEPENDENT)
        return ExecuteResponse(str(output), result.exit_code, result.truncated)

    def upload_files(self, files: list[tuple[str, bytes]]) -> list[FileUploadResponse]:
        responses = [FileUploadResponse(path) for path, _ in files]
        for response, (path, data) in zip(responses, files, strict=True):
            try:
                self._files.write(_absolute(path), data)
            except OSError as problem:
                response.error = _ERRORS.get(problem.errno or 0, problem.strerror)
        return responses

    def download_files(self, paths: list[str]) -> list[FileDownloadResponse]:
        responses = [FileDownloadResponse(path) for path in paths]
        for response in responses:
            try:
                response.content = self._files.read(_absolute(response.path))
            except OSError as problem:
                response.error = _ERRORS.get(problem.errno or 0, problem.strerror)
        return responses


def _absolute(path: str) -> str:
    if not path.startswith("/"):
        raise OSError(errno.EINVAL, "Not an absolute path", path)
    return path
