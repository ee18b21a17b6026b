"""The programs of the sandbox, loaded one module at a time through `registry`."""
