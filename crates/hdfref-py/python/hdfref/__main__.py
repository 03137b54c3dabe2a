"""The `hdfref` command."""

import signal
import sys

from hdfref import _native


def main() -> int:
    # Python's own handler would wait for the command to return.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.command(["hdfref", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
