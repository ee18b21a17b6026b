"""curl and wget, under the policy's `Network`."""
