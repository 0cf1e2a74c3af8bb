# Compiled for the steps that its ops return. They need no types.
