"""From the socket to the handlers: the gate, its links, and one agent for each player."""
