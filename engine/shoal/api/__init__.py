"""`Runtime` and `Session`: what a program calls."""
