"""Starting the workflow, and setting up a folder for it."""

import os
import re
import shutil
import sys
import tempfile
import threading
from contextlib import nullcontext
from pathlib import Path

import platformdirs

from npgene.errors import InputError
from npgene.io.yaml_file import read_yaml
from npgene.pipeline.config import resolved, shared
from npgene.pipeline.process import bundled
from npgene.pipeline.terminal import quietly, show_findings
from npgene.pipeline.warm import serving

_ELSEWHERE = ("--slurm", "--executor", "-e", "--profile", "--workflow-profile")
_HERE = ("--cores", "-c", "--jobs", "-j")
# Options for which Snakemake's own output is the answer, and those that leave results unmade.
_ASKS = re.compile(
    r"-[A-Za-z]*n[A-Za-z]*$|-[hSDl]$|--(dry|report|summary|detailed|dag|d3dag|rulegraph|filegraph|list|lint"
    r"|unlock|help|version|delete|cleanup|touch|containerize|archive)"
)
_PARTIAL = re.compile(r"--$|-[UO]$|--(until|omit-from|allowed-rules)|[^-].*\.(tsv|html|json)$")
_CHANGE_CONFIG = ("--config", "-C", "--directory", "-d")


def run_workflow(config: Path, arguments: list[str]) -> None:
    """Run Snakemake's own command line in this process, and exit with its status."""
    content, verbose = read_yaml(config), "--verbose" in arguments
    arguments = [argument for argument in arguments if argument != "--verbose"]
    settings = None if any(a.startswith(_CHANGE_CONFIG) for a in arguments) else resolved(content)
    command = ["--configfile", str(config.absolute())]
    command += ["--snakefile", str(bundled("workflow/Snakefile")), "--scheduler", "greedy"]
    # The workflow locks its outdir itself, with a lock that a killed run does not leave behind.
    command += ["--nolock", "--rerun-incomplete"]
    remote = "SNAKEMAKE_PROFILE" in os.environ or any(a.startswith(_ELSEWHERE) for a in arguments)
    if "--slurm" in arguments:
        arguments = [argument for argument in arguments if argument != "--slurm"]
        command += ["--workflow-profile", str(bundled("workflow/profiles/slurm"))]
    elif not remote and not any(argument.startswith(_HERE) for argument in arguments):
        command += ["--cores", "all"]
    _do_without_home(remote)

    def run() -> int:
        from snakemake.cli import main

        sys.argv = ["snakemake", *command, *arguments]
        try:
            main(sys.argv[1:])
        except SystemExit as stop:
            return int(bool(stop.code))
        finally:  # its scheduler leaves timers behind, which would hold up the exit
            for thread in threading.enumerate():
                if isinstance(thread, threading.Timer):
                    thread.cancel()
        return 0

    asks = any(map(_ASKS.match, arguments))
    with serving() if sys.platform == "linux" and not (remote or asks) else nullcontext():
        if status := run() if verbose or asks else quietly(run):
            raise SystemExit(status)
    if settings and not asks and not any(map(_PARTIAL.match, arguments)):
        show_findings(Path(settings["outdir"]), [*map(shared().folder_of, settings["contrasts"])])


def _do_without_home(remote: bool) -> None:
    """Snakemake fails without a cache folder, and a compute node may lack the home that is here."""
    os.environ.setdefault("NUMBA_CACHE_DIR", platformdirs.user_cache_dir())  # kernels can fall back
    usual = {"CACHE": platformdirs.user_cache_path(), "CONFIG": platformdirs.user_config_path()}
    for name, folder in usual.items():
        if (remote and name == "CACHE") or not _is_writable(folder):
            os.environ[f"XDG_{name}_HOME"] = str(Path(".snakemake/home").absolute())


def _is_writable(folder: Path) -> bool:
    if not folder.is_absolute():  # as where no home is known
        return False
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


def copy_example(folder: Path) -> Path:
    """Copy the example, but over no file that is there; return its config's path in `folder`."""
    source, config = bundled("config"), Path("config/config.yaml")
    if (folder / config).exists() and not (folder / "config/example").exists():
        raise InputError(f"{folder / config} exists and is not the example's. Name another folder.")
    for file in source.rglob("*"):
        target = folder / "config" / file.relative_to(source)
        if file.is_file() and not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)
    return config


def write_template(folder: Path) -> Path:
    target = folder / "config.yaml"
    if target.exists():
        raise InputError(f"{target} exists. Edit it, or name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(bundled("config/template.yaml"), target)
    return target
