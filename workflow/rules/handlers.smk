import fcntl
import os
import shlex
import sys
import time

from snakemake.settings.types import SharedFSUsage

STARTED = time.time()
LOCKS = []


def lock_outdir():
    """Unlike Snakemake's own lock, this one ends with the process, however that ends."""
    try:
        WORK.mkdir(parents=True, exist_ok=True)
        LOCKS.append((WORK / "lock").open("w"))
    except OSError as error:
        raise WorkflowError(f"Cannot write to `outdir` {OUT}: {error.strerror}.") from None
    try:
        fcntl.flock(LOCKS[-1], fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise WorkflowError(f"Another run writes to {OUT}. Wait, or change `outdir`.") from None
    except OSError:
        pass  # this file system has no locks


def show_errors():
    """Bring the messages of failed jobs to the terminal, from whichever node they ran on."""
    logs = [log for log in sorted(LOGS.rglob("*.log")) if log.stat().st_mtime > STARTED - 1]
    lines = [line for log in logs for line in log.read_text(encoding="utf-8").splitlines()]
    for message in dict.fromkeys(line for line in lines if line.startswith("error: ")):
        print(f"\nnpgene: {message}\n", file=sys.stderr)


def work_in_place():
    """A storage plugin would stage each job's files, and so part the results from their records.

    Marking files `local` is no way out: a staging profile then runs every job on the login node.
    """
    if workflow.modifier.base_snakefile is not None:
        raise WorkflowError(
            "npgene works on its inputs and `outdir` in place. Leave out "
            "--default-storage-provider, and mark your own rules' files with `storage()`."
        )
    logger.info("npgene works on its inputs and `outdir` in place, without the storage provider.")
    workflow.storage_settings.default_storage_provider = None
    workflow.storage_settings.shared_fs_usage = SharedFSUsage.all()


if workflow.storage_settings.default_storage_provider:
    work_in_place()


# The process and its handlers belong to the main workflow, so as a module ours leaves them alone.
if workflow.modifier.base_snakefile is None:
    # Snakemake puts the interpreter's path into shell commands as it is, spaces and all. This
    # cannot wait for `onstart`, which a job on a cluster's node does not run.
    if Path(sys.executable).exists():
        sys.executable = shlex.quote(sys.executable)

    onstart:
        lock_outdir()
        os.environ.update(NPGENE_SHOWS_LOGS="1")  # jobs leave their errors to `show_errors`

    onerror:
        show_errors()
