"""The browser edition: the same package and notebooks, in JupyterLite."""
