"""Whole runs in simulated time: the real Locust, robots, sockets and verdict, on a clock that skips waits."""
