"""The switch for the shell's fast paths, so that tests can hold each equal to the general path beside it.

It is read when code is compiled, and a runtime keeps what it has compiled. So use a new runtime for each setting.
"""

enabled = True
