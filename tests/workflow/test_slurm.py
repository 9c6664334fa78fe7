import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.cohorts import tables, write_config

HERE = Path(__file__).parent


@pytest.mark.slurm
def test_the_example_gives_the_same_tables_on_slurm(demo, tmp_path):
    assert shutil.which("slurmctld"), "Install Debian's slurm-wlm, munge and iproute2; run as root."
    folder = tmp_path / "my run"
    shutil.copytree(demo / "config", folder / "config")
    config = yaml.safe_load((folder / "config/config.yaml").read_text())
    config["contrasts"]["luminal b's"] = config["contrasts"].pop("luminal_b")
    write_config(folder, config)
    command = [
        *("unshare", "--net", "bash", HERE / "slurm.sh", tmp_path / "slurm"),
        *(
            HERE.parents[1] / ".venv-slurm/bin/npgene",
            "run",
            "config.yaml",
            "--slurm",
            "--retries=0",
        ),
        *("--default-resources", "mem_mb_per_cpu=100"),
        # Without an accounting database only squeue reports that a job has ended.
        *("--slurm-status-command", "squeue", "--slurm-no-account"),
        *("--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1"),
    ]
    subprocess.run(command, cwd=folder, check=True, timeout=1200)
    assert (tmp_path / "slurm/jobs.txt").read_text().count("JobState=COMPLETED") == 29
    assert tables(folder / "results/basal") == tables(demo / "results/basal")
    assert tables(folder / "results/luminal b_s") == tables(demo / "results/luminal_b")
