"""BatchNormGradV3 on the host. Begin with tiler.py."""
