"""The embedded game server."""
