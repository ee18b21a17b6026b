"""openssl, as far as digests, random bytes, base64 and symmetric ciphers."""
