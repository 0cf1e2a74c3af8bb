"""Record what robots measure, merge it across processes, and store it."""
