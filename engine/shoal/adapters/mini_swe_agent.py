"""mini-swe-agent."""

from __future__ import annotations

from typing import Any

from shoal import Session
from shoal.adapters.backends.programs import INDEPENDENT, Interleaved, checked, own_runtime, timed_out
from shoal.extras import needs

with needs("mini-swe-agent"):
    from minisweagent.exceptions import Submitted
    from pydantic import BaseModel

__all__ = ["ShoalEnvironment"]

_FINISHED = "COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"


class _Config(BaseModel, extra="forbid"):
    cwd: str = ""
    env: dict[str, str] = {}
    timeout: float = 30


class ShoalEnvironment:
    """An `Environment`, with the settings `cwd`, `env` and `timeout`. Without a session it makes an empty one."""

    def __init__(self, session: Session | None = None, **settings: Any) -> None:
        self.config = _Config(**settings)
        self.session = own_runtime().session(cwd=self.config.cwd or None) if session is None else checked(session)

    def execute(self, action: dict[str, Any], cwd: str = "", *, timeout: float | None = None) -> dict[str, Any]:
        config, output, seconds = self.config, Interleaved(), timeout or self.config.timeout
        options = {"cwd": cwd or config.cwd or None, "env": config.env, "timeout": seconds, **INDEPENDENT}
        try:
            result = self.session.exec(action.get("command", ""), on_output=output, **options)
        except ValueError as problem:  # as when the agent has removed its folder
            return _unfinished("", problem)
        if timed_out(result):
            return _unfinished(str(output), TimeoutError(f"it timed out after {seconds:g} seconds"))
        first, _, submission = str(output).lstrip().partition("\n")
        if result.ok and first.strip() == _FINISHED:
            extra = {"exit_status": "Submitted", "submission": submission}
            raise Submitted({"role": "exit", "content": submission, "extra": extra})
        return {"output": str(output), "returncode": result.exit_code, "exception_info": ""}

    def get_template_vars(self, **more: Any) -> dict[str, Any]:
        """The prompts name the system, which is the sandbox's. Nothing of the host's is offered to them."""
        uname = self.session.exec("for part in s n r v m; do uname -$part; done", **INDEPENDENT)
        system = dict(zip(("system", "node", "release", "version", "machine"), uname.stdout.splitlines(), strict=False))
        return self.config.model_dump() | {"cwd": self.config.cwd or uname.cwd} | system | more

    def serialize(self) -> dict[str, Any]:
        kind = f"{type(self).__module__}.{type(self).__name__}"
        return {"info": {"config": {"environment": self.config.model_dump(mode="json"), "environment_type": kind}}}


def _unfinished(output: str, problem: Exception) -> dict[str, Any]:
    extra = {"exception_type": type(problem).__name__, "exception": str(problem)}
    return {
        "output": output,
        "returncode": -1,
        "exception_info": f"The command did not finish: {problem}",
        "extra": extra,
    }
