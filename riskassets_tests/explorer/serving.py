import re
import subprocess
from contextlib import contextmanager

from riskassets_tests.running import COMMAND


@contextmanager
def exploring(warehouse):
    """The address of `riskassets explore`, in a process of its own."""
    command = [COMMAND, "explore", "--port", "0", "--warehouse", warehouse]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]
        finally:
            server.terminate()
