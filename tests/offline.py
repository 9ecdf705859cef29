"""Run isfbench commands, each one argument, and end at once with status 99 if any reaches for the network."""

import os
import sys

from isfbench.cli.main import app


def refuse(event, details):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        print(f"{event}: {details}", file=sys.stderr, flush=True)
        os._exit(99)  # an exception could be swallowed by a background thread


if __name__ == "__main__":
    sys.addaudithook(refuse)
    for line in sys.argv[1:]:
        app(line.split(), standalone_mode=False)
