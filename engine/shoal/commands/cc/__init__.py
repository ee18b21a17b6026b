"""The commands of the cc pack: a driver with gcc's manners over clang and wasm-ld, and the binary tools."""
