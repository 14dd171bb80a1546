import os
from pathlib import Path

import pytest

from bigcomm.engine.run import start_run


@pytest.fixture(scope="session")
def shared_data():
    """The folder that holds `networks/` and `wild/`."""
    if "BIGCOMM_DATA" not in os.environ:
        pytest.skip("BIGCOMM_DATA does not name the folder of public networks")
    return Path(os.environ["BIGCOMM_DATA"])


@pytest.fixture
def run():
    with start_run(threads=2) as started:
        yield started
