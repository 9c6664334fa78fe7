import subprocess
import sys

import pytest

from tests.io import downloads

PROGRAM = """
import sys
from npgene.io.expression.layouts import read_cohort

read_cohort(sys.argv[1])
assert "anndata" not in sys.modules
"""


@pytest.mark.parametrize("write", [downloads.cell_ranger, downloads.loom])
def test_other_hdf5_files_do_not_wait_for_anndata(tmp_path, write):
    subprocess.run([sys.executable, "-c", PROGRAM, write(tmp_path)], check=True)
