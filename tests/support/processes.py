"""Real Callboard processes."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, str(ROOT / "manage.py")]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(check, seconds=30):
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.03)
    return found


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def environment(home=None, **variables):
    """With a home of its own, a process also has its own SQLite database."""
    own = {"CALLBOARD_HOME": str(home), "DATABASE_URL": ""} if home else {}
    return {**os.environ, **own, **variables}


def callboard(*words, stdin="", env=None, seconds=600, command=COMMAND):
    return subprocess.run(
        [*command, *map(str, words)], input=stdin, env=env, capture_output=True, text=True, timeout=seconds, check=False
    )


def done(*words, **options):
    """The output of a command that has to succeed."""
    result = callboard(*words, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@cache
def build_the_sandbox():
    """Once, so that each short-lived server does not begin the build and lose it."""
    subprocess.run([sys.executable, "-m", "tools.sandbox"], cwd=ROOT, stdout=subprocess.DEVNULL, check=True)


class Server:
    def __init__(self, *flags, env=None, command=COMMAND):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.flags, self.env, self.command, self.workers = flags, env, command, []

    def __enter__(self):
        """Entering it again starts it again, at the same address."""
        self._log = tempfile.NamedTemporaryFile("ab")
        build_the_sandbox()
        self.process = self._spawn("serve", "--port", str(self.port), *self.flags)
        eventually(lambda: "Ctrl-C" in self.log or self.process.poll() is not None, 90)
        assert self.process.poll() is None, self.log
        return self

    def __exit__(self, *_):
        for process in [*self.workers, self.process]:
            process.terminate()
            process.wait(20)
        print(self.log)
        self._log.close()

    @property
    def log(self):
        return Path(self._log.name).read_text()

    def _spawn(self, *words):
        return subprocess.Popen([*self.command, *words], env=self.env, stdout=self._log, stderr=self._log)

    def start_worker(self):
        self.workers.append(self._spawn("worker"))

    @contextmanager
    def doomed_workers(self):
        """Runs doomed_worker.py, and ends it together with the worker that it has forked."""
        command = [sys.executable, "-m", "tests.support.doomed_worker"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self._log, "bufsize": 0}
        with subprocess.Popen(command, cwd=ROOT, env=self.env, process_group=0, **pipes) as parent:
            try:
                yield parent
            finally:
                os.killpg(parent.pid, signal.SIGKILL)

    def replace_worker(self, how):
        worker = self.workers.pop()
        worker.send_signal(how)
        worker.wait(20)
        self.start_worker()

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def child(self, *words):
        """The live child whose command line holds one of the words."""
        alive = (each for each in self.children() if is_alive(each))
        return next((each for each in alive if any(word in " ".join(each.cmdline()) for word in words)), None)

    def new_key(self, role):
        return callboard("key", "create", role, "--role", role, env=self.env, command=self.command).stdout.strip()
