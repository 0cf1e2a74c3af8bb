"""A dead man's switch: it ends this process when no Python has run for too long, as inside a long C call.

Nothing written in Python can act then. So an alarm has faulthandler write the stack to a shell. Unless a
sign of life follows, the shell sends SIGQUIT. Its handler is C's `_exit`, so the exit code is its number: 3.

The stack is written by the thread that owns it. Faulthandler's own timer reads it from another thread, which
crashes if Python is running, as it is when a stopped process resumes.
"""

import ctypes
import faulthandler
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from robots.system import children

# A process that was stopped trips the timer as it resumes, and then has the second of these to show life.
_TRIPS_AFTER_S, _ENDS_AFTER_S = 5, 10
_SHELL = f"""
while IFS= read -r line; do
  if [ "$line" = alive ]; then
    [ -z "$timer" ] || kill "$timer"
    timer= stacks=
  else
    stacks="$stacks$line
"
    [ -n "$timer" ] || {{ (sleep {_ENDS_AFTER_S}; kill -s QUIT "$PPID") >/dev/null 2>&1 & timer=$!; }}
  fi
done
[ -z "$timer" ] || printf '%s\\n%s' "$0" "$stacks"
"""


@contextmanager
def dead_mans_switch(message: str) -> Iterator[Callable[[], None]]:
    """Gives the function to call about once a second. `message` goes before the stacks. POSIX only."""
    if sys.platform == "win32":
        yield lambda: None
        return
    with ExitStack() as cleanup:
        reader, writer = os.pipe()
        cleanup.callback(os.close, writer)
        shell = subprocess.Popen(["/bin/sh", "-c", _SHELL, message], stdin=reader, start_new_session=True)
        os.close(reader)
        cleanup.callback(shell.wait)
        cleanup.callback(children.signal_group, shell.pid, signal.SIGKILL)
        cleanup.callback(signal.signal, signal.SIGQUIT, signal.getsignal(signal.SIGQUIT))
        libc = ctypes.CDLL(None)
        libc.signal(signal.SIGQUIT, libc._exit)
        faulthandler.register(signal.SIGALRM, file=writer, all_threads=False)
        cleanup.callback(faulthandler.unregister, signal.SIGALRM)
        cleanup.callback(signal.alarm, 0)

        def show_life() -> None:
            with suppress(OSError):
                os.write(writer, b"alive\n")
            signal.alarm(_TRIPS_AFTER_S)

        show_life()
        yield show_life
