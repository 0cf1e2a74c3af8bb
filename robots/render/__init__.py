"""Pages, charts, graphs, sheets and terminal output. Whatever text goes in stays text."""
