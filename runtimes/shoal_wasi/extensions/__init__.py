"""Python's extension modules: side modules, from zig or Emscripten, that run in the guest's own memory."""
