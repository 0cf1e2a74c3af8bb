# Compiled as it is, with no types.
