"""The installers. They resolve and unpack on the host, and run a package's own code only in the guests."""
