"""Compression and archives, on the standard library's codecs."""
