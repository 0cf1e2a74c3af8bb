"""A robot's connections: matching, deadlines, heartbeats, transports and the outcome of each request."""
