import subprocess
import sys


def sparring_server(*arguments, **options):
    command = [sys.executable, "-m", "server_stub", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=150, **options)
