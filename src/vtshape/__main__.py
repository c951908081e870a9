"""`python -m vtshape` runs the `vtshape` command."""

import sys

from vtshape.cli import main

if __name__ == "__main__":
    sys.exit(main())
