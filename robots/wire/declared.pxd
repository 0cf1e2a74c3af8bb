# Compiled for the functions that it returns. They need no types.
