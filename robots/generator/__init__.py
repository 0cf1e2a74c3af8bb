"""The robots of one load process, and that process's own health."""
