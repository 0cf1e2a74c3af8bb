"""The load processes of a run: this one alone, or a master and its workers."""
