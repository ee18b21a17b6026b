"""The main session's files, as MCP resources."""

from __future__ import annotations

import asyncio
import mimetypes
from base64 import b64encode
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from urllib.parse import quote, unquote, urlsplit

from mcp import types
from mcp.shared.exceptions import MCPError

from shoal.api.review import first_cwd
from shoal.api.session import sandbox_of
from shoal.kernel.walk import walk
from shoal.mcp.tools import MOST_FILE_BYTES
from shoal.mcp.workspace import Workspace
from shoal.text.sendable import sendable
from shoal.tool.sandbox import read_file

_PAGE = 200
_COMPRESSED = {"gzip": "application/gzip", "bzip2": "application/x-bzip2", "xz": "application/x-xz"}
# Python's own table. The host's differs between machines, and takes .rs and .ts for what no programmer means.
_TYPES = mimetypes.MimeTypes()
for _ending, _kind in {
    ".md": "text/markdown",
    ".rs": "text/x-rust",
    ".ts": "text/x-typescript",
    ".webp": "image/webp",
}.items():
    _TYPES.add_type(_kind, _ending)


def _media_type(path: str) -> str | None:
    kind, compression = _TYPES.guess_type("/" + path.rpartition("/")[2])
    return _COMPRESSED.get(compression) if compression else kind


class Resources:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    async def listed(self, context: object, params: types.PaginatedRequestParams | None) -> types.ListResourcesResult:
        cursor = (params.cursor if params else None) or "0"
        if not cursor.isdecimal() or len(cursor) > 9:
            raise MCPError(types.INVALID_PARAMS, "That is not a cursor of this server's.")
        start = int(cursor)
        paths = await asyncio.to_thread(lambda: list(islice(self._files(), start, start + _PAGE + 1)))
        resources = [
            types.Resource(
                name=sendable(path), uri="file://" + quote(path, errors="surrogateescape"), mime_type=_media_type(path)
            )
            for path in paths[:_PAGE]
        ]
        return types.ListResourcesResult(
            resources=resources, next_cursor=str(start + _PAGE) if len(paths) > _PAGE else None
        )

    def _files(self) -> Iterator[str]:
        session = self._workspace.session
        self._workspace.refresh_if_idle()
        with sandbox_of(session).files() as files:
            for found in walk(files, first_cwd(session), lambda *problem: None, follow="top"):
                found.pruned = found.name in (".git", "node_modules")
                if found.inode.is_file:
                    yield found.path

    async def templates(self, context: object, params: object) -> types.ListResourceTemplatesResult:
        template = types.ResourceTemplate(
            name="file", uri_template="file:///{+path}", description="A file in the sandbox."
        )
        return types.ListResourceTemplatesResult(resource_templates=[template])

    async def read(self, context: object, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
        path = _path_of(params.uri)
        try:
            await asyncio.to_thread(self._workspace.refresh_if_idle)
            data = await asyncio.to_thread(read_file, self._workspace.session, path, MOST_FILE_BYTES)
        except OSError as problem:
            raise MCPError(types.INVALID_PARAMS, sendable(f"{path}: {problem.strerror}")) from None
        kind = _media_type(path)
        with suppress(UnicodeDecodeError):
            if b"\0" not in data:
                text = types.TextResourceContents(uri=params.uri, mime_type=kind or "text/plain", text=data.decode())
                return types.ReadResourceResult(contents=[text])
        blob = types.BlobResourceContents(uri=params.uri, mime_type=kind, blob=b64encode(data).decode())
        return types.ReadResourceResult(contents=[blob])


def _path_of(uri: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(uri)
        path = unquote(parts.path, errors="surrogateescape")
        if parts.scheme == "file" and not parts.netloc and "\0" not in path:
            return path
    raise MCPError(types.INVALID_PARAMS, "A resource is file:///PATH, with a path in the sandbox.")
