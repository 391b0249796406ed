import sys

from opsviz.course.cli import main

sys.exit(main())
