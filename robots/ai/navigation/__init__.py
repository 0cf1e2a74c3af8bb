"""Navigation meshes. Only `points` and `route` are light: the others import numpy and shapely."""
