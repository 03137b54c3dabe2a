"""The `hdfref` command."""

import signal
import sys

from hdfref import _native


def main() -> int:
    # Python's own handler would wait for the command to return.
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.command(["hdfref", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
