"""Other repositories, in the session or over HTTP."""
