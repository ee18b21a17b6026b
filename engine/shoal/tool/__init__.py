"""The bash tool for an agent's harness: approvals, background tasks, bounded output and self-healing."""

from shoal.tool.approvals import ApprovalRequest
from shoal.tool.backend import Backend, Capabilities, Exit, Launch, Running
from shoal.tool.bash_tool import BashTool
from shoal.tool.environment import merge_env
from shoal.tool.keys import encode_hex, encode_keys, encode_paste
from shoal.tool.local import LocalBackend
from shoal.tool.read_state import ReadStateTracker
from shoal.tool.results import Image, ToolResult
from shoal.tool.sandbox import SandboxBackend
from shoal.tool.scripts import find_leaked_variables, read_script
from shoal.tool.sed_edits import SedPreview, apply_sed_preview, preview_sed_edit
from shoal.tool.store import OutputLimits, OutputStore

__all__ = [
    "ApprovalRequest",
    "Backend",
    "BashTool",
    "Capabilities",
    "Exit",
    "Image",
    "Launch",
    "LocalBackend",
    "OutputLimits",
    "OutputStore",
    "ReadStateTracker",
    "Running",
    "SandboxBackend",
    "SedPreview",
    "ToolResult",
    "apply_sed_preview",
    "encode_hex",
    "encode_keys",
    "encode_paste",
    "find_leaked_variables",
    "merge_env",
    "preview_sed_edit",
    "read_script",
]
