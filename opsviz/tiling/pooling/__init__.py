"""AvgPoolGrad on the host. Begin with tiler.py."""
