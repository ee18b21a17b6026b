"""curl and wget, under the policy's `Network`."""

PROGRAMS = {"curl": "shoal.commands.network.curl:curl", "wget": "shoal.commands.network.wget:wget"}
