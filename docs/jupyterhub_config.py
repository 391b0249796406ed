"""A class on one Linux server. classroom.md explains how to use it."""

import os
import sys
from pathlib import Path

c = get_config()  # noqa: F821 (JupyterHub defines it)

# Learners log in with their own Unix accounts, and each server runs as its learner.
c.JupyterHub.authenticator_class = "pam"
c.Authenticator.allowed_groups = {"opsviz"}
c.JupyterHub.spawner_class = "localprocess"

# Passwords must not cross a network in the clear, so put HTTPS or an SSH tunnel in front.
c.JupyterHub.bind_url = "http://127.0.0.1:8000"
c.ConfigurableHTTPProxy.command = [str(Path(sys.executable).with_name("configurable-http-proxy"))]

# This runs as the learner, never as root. Each start of a server updates its learner's folder.
START = """
from pathlib import Path
from jupyterhub.singleuser import main
from opsviz.course.lab import prepared
with prepared(Path.home() / "opsviz-course"):
    main()
"""
c.Spawner.cmd = [sys.executable, "-c", START]
c.Spawner.notebook_dir = "~/opsviz-course"
c.Spawner.default_url = "/lab/tree/00_start_here.ipynb"
# Any local user could listen to a kernel's TCP ports. Socket files lie in a private folder.
c.Spawner.args = ["--KernelManager.transport=ipc"]
c.Spawner.environment = {"OPENBLAS_NUM_THREADS": "1"}
c.Spawner.http_timeout = c.Spawner.start_timeout = 180

os.umask(0o077)
