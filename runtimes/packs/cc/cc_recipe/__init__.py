"""The steps that build the cc pack."""
