"""Lines from standard input, for a loop that cannot wait for them."""

import queue
import sys
import threading


def typed_lines() -> "queue.SimpleQueue[str]":
    """A queue that fills as lines are typed."""
    typed = queue.SimpleQueue[str]()

    def read() -> None:
        # Unbuffered, since a daemon thread that holds a buffer's lock aborts the exit.
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as keyboard:
            for line in keyboard:
                typed.put(line.decode(errors="replace"))

    threading.Thread(target=read, daemon=True).start()
    return typed
