"""OpenTelemetry: a span for each call, a child span for each command, and a log of each call's life."""

from __future__ import annotations

from collections import deque
from typing import Any, Literal, cast

from shoal import __version__
from shoal.extras import needs
from shoal.kernel.trace import KEPT_EVENTS, Event
from shoal.text.sendable import sendable

with needs("otel"):
    from opentelemetry import trace as tracing
    from opentelemetry._logs import LoggerProvider, SeverityNumber, get_logger

__all__ = ["telemetry"]

# A span keeps only its last events, 128 by default. So these wait for the call's end, and the gravest go last.
_HELD_BACK = ("network.request", "policy.denied", "limit.hit")


class _Call:
    def __init__(self, span: tracing.Span) -> None:
        self.span = span
        self.commands: dict[int | None, list[tracing.Span]] = {}  # by pid, innermost last
        self.started = 0
        self.held = {kind: deque[Event](maxlen=KEPT_EVENTS) for kind in _HELD_BACK}

    def add(self, event: Event) -> None:
        fields = {f"shoal.{name}": value for name in ("path", "action", "subject") if (value := getattr(event, name))}
        self.span.add_event(event.kind, sendable(fields), int(event.at * 1e9))


class _Exporter:
    def __init__(self, tracers: tracing.TracerProvider | None, loggers: LoggerProvider | None) -> None:
        self._tracer = tracing.get_tracer("shoal", __version__, tracers)
        self._logger = get_logger("shoal", __version__, loggers)
        self._calls: dict[str, _Call] = {}

    def on_log(self, record: dict[str, Any]) -> None:
        key, kind = record["execution_id"], record["kind"]
        attributes = {f"shoal.{name}": sendable(value) for name, value in record.items() if value is not None}
        del attributes["shoal.kind"], attributes["shoal.at"]
        if kind == "start":
            self._calls[key] = _Call(self._tracer.start_span("shoal.exec", attributes=attributes))
        call, failed = self._calls[key], bool(record.get("exit_code"))
        self._logger.emit(
            body=f"shoal.exec {kind}",
            severity_number=SeverityNumber.DEBUG
            if kind == "output"
            else SeverityNumber.WARN
            if failed
            else SeverityNumber.INFO,
            context=tracing.set_span_in_context(call.span),
            attributes=attributes,
        )
        if kind == "end":
            del self._calls[key]
            for span in (span for spans in call.commands.values() for span in spans):  # of jobs that outlive the call
                span.end()
            for event in (event for events in call.held.values() for event in events):
                call.add(event)
            call.span.set_attributes(attributes)
            _end(call.span, record["exit_code"])

    def on_event(self, event: Event) -> None:
        if (call := self._calls.get(event.execution_id)) is None:
            return
        spans = call.commands.get(event.pid, [])
        if event.kind == "command.start" and event.argv:
            call.started += 1
            span: tracing.Span = tracing.INVALID_SPAN  # a long loop would otherwise make millions
            if call.started <= KEPT_EVENTS:
                parent = tracing.set_span_in_context(spans[-1] if spans else call.span)
                argv = sendable(event.argv)
                name = argv[0].rpartition("/")[2]
                known = {"process.command_args": argv, "process.executable.name": name, "process.pid": event.pid or 0}
                span = self._tracer.start_span(name, parent, attributes=cast(Any, known))
            call.commands[event.pid] = [*spans, span]
        elif event.kind == "command.exit" and spans:
            _end(spans.pop(), event.exit_code or 0)
            if not spans:
                del call.commands[event.pid]
        elif event.kind in call.held:
            call.held[event.kind].append(event)
        else:
            call.add(event)


def _end(span: tracing.Span, status: int) -> None:
    span.set_attribute("process.exit.code", status)
    if status:
        span.set_attribute("error.type", str(status))
        span.set_status(tracing.StatusCode.ERROR, f"exit code {status}")
    span.end()


def telemetry(
    *,
    tracer_provider: tracing.TracerProvider | None = None,
    logger_provider: LoggerProvider | None = None,
    trace: Literal["redacted", "raw"] = "redacted",
) -> dict[str, Any]:
    """The arguments that make a runtime report: `Runtime(**telemetry())`. The global providers are the default."""
    exporter = _Exporter(tracer_provider, logger_provider)
    return {"trace": trace, "on_event": exporter.on_event, "on_log": exporter.on_log}
