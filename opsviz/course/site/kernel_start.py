"""The browser's Python runs this as it starts."""

import sys

from IPython import get_ipython

# It is a third of the download, and IPython completes names without it.
get_ipython().Completer.use_jedi = False
# Each look into the notebook's folder is a round trip to the page, so it comes last.
sys.path.sort(key=lambda folder: folder == "")
