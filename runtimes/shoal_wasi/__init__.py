"""A WASI host, and the guests that run on it. It knows no shell: `system.System` is all that it needs of a kernel."""
