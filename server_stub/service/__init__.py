"""The battle services, and all that stands between them and the players' agents."""
