"""UpsampleNearest2dGrad on the host. Begin with tiler.py."""
