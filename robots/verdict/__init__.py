"""Judge a recorded run. scipy loads only when a soak ends."""
