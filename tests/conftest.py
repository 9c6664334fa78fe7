import os

import pytest

from tests.cohorts import npgene_command

os.environ["MPLBACKEND"] = "agg"


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The folder of a finished run of the example."""
    folder = tmp_path_factory.mktemp("demo")
    npgene_command(folder, "demo", ".")
    return folder
