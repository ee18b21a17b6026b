"""Print a call's OpenTelemetry spans. It needs the `otel` extra."""

from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor

from shoal import Runtime
from shoal.adapters.opentelemetry import telemetry

provider = TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter()))

with Runtime(**telemetry(tracer_provider=provider)) as runtime:
    runtime.session().exec("seq 3 | sort -r > numbers")
