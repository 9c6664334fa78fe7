"""The configuration, and one function per workflow step."""
