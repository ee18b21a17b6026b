"""bc: a parser, fixed-point arithmetic and an interpreter."""
