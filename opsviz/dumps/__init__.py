"""Anyone's tiling data, from a test's dump and a pasted header. Begin with reader.py."""
