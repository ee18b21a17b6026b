"""These need the `dev-frameworks` extra, and are skipped without it. Nothing in them may leave the machine."""

import os
import tempfile

_HOME = tempfile.TemporaryDirectory(prefix="shoal-frameworks-")
_QUIET = {
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MSWEA_SILENT_STARTUP": "1",
    "MSWEA_GLOBAL_CONFIG_DIR": _HOME.name,
    "INSPECT_TRACE_FILE": f"{_HOME.name}/trace.log",
}
os.environ.update(_QUIET)
