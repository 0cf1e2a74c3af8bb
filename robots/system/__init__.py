"""The one seam to the operating system: signals, process groups, limits, ports and seeds."""
