"""The name by which the scripts of an environment that the host made reach pip."""
