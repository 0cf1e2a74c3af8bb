"""Writing what was learned as a project."""
