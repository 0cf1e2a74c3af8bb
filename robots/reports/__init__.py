"""Show a judged run to people and to programs."""
