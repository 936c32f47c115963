"""`python -m lazyt`."""

import sys

from lazyt.cli import main

if __name__ == "__main__":
    sys.exit(main())
