"""ScatterMean on the host. Begin with tiler.py."""
