"""A fork server, which loads the libraries and kernels once for all of a run's local jobs.

Loading takes longer than most steps do, so each job hands its work to a fork of that process.
"""

import multiprocessing
import os
import socket
import struct
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Client, Connection, wait
from typing import Any

_NAME = "NPGENE_WARM"  # the environment variable with the server's socket and its Python's prefix
_ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")}


def hand_over(load: Callable[[], object], work: Callable[[], Any]) -> Any:
    """The result of `work`. If there is a server, it calls `load` and then forks for that."""
    name, _, prefix = os.environ.get(_NAME, "").partition(" ")
    server = None
    if prefix == sys.prefix:
        with suppress(ConnectionRefusedError):  # as on another machine
            server = Client(f"\0{name}")
    if server is None:
        return work()
    server.send((load, work, dict(os.environ), os.path.realpath(os.curdir)))
    try:
        return server.recv()
    except EOFError, OSError:
        raise SystemExit("npgene: error: A job was killed. It may have lacked memory.") from None


@contextmanager
def serving() -> Iterator[None]:
    """Run the server during this context. Call it on Linux only, before any thread has started."""
    os.environ.update(_ONE_THREAD)
    import pandas  # noqa: F401, since Snakemake and the jobs both load it, and can share that

    name = f"npgene-{os.urandom(16).hex()}"
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"\0{name}")
        listener.listen(socket.SOMAXCONN)
        server = multiprocessing.get_context("fork").Process(target=_serve, args=(listener,))
        server.start()
    os.environ[_NAME] = f"{name} {sys.prefix}"
    try:
        yield
    finally:
        server.terminate()
        server.join()


def _serve(listener: socket.socket) -> None:
    """Fork for each job of this user's that connects, until the parent process ends."""
    parent = multiprocessing.parent_process()
    forking = multiprocessing.get_context("fork")
    assert parent is not None
    with suppress(KeyboardInterrupt):
        while parent.sentinel not in wait([listener, parent.sentinel]):
            caller = listener.accept()[0]
            credentials = caller.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
            _pid, user, _group = struct.unpack("3I", credentials)
            with Connection(caller.detach()) as job, suppress(EOFError):
                if user == os.geteuid():
                    load, *task = job.recv()
                    load()
                    forking.Process(target=_work, args=(job, *task)).start()


def _work(
    job: Connection, work: Callable[[], Any], environment: dict[str, str], folder: str
) -> None:
    def end_with_the_job() -> None:
        wait([job])
        os._exit(1)

    threading.Thread(target=end_with_the_job, daemon=True).start()
    os.environ.update(environment)
    os.chdir(folder)
    with suppress(KeyboardInterrupt):
        job.send(work())
