"""What the workers of test_workers.py run."""

import itertools
import os
import time
from pathlib import Path

from tocai.errors import QueryError


class Handler:
    def __init__(self, greeting):
        self.greeting = greeting

    def greet(self, name):
        print("noise on standard output")
        return f"{self.greeting} {name}"

    def pid(self):
        return os.getpid()

    def environment(self):
        return dict(os.environ)

    def refuse(self):
        raise QueryError("no", 3, 4)

    def spin(self, marker):
        Path(marker).write_text(str(os.getpid()))
        return sum(itertools.count())  # holds the GIL, as Saxon does

    def hoard(self):
        held = []
        while True:
            held.append(b"x" * 5_000_000)
            time.sleep(0.005)
