"""pip and uv, on one installer: requirements, finder, resolving, building, and installing, in that order."""
