"""Shell arithmetic: 64-bit, wrapping, and with C's operators."""
