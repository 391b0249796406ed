import sys

from opsviz.cli import main

sys.exit(main())
