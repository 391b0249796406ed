"""The JupyterLab extension. It is in `static`, and `requests` is what it asks of the kernel."""
