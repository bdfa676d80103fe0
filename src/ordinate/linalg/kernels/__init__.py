"""The loops that NumPy cannot fuse. numba is slow to load, so import them only where long work begins."""
