import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """Finds a real data set by name in $NNLAB_DATA, or skips the test."""
    folder = Path(os.environ.get("NNLAB_DATA", "data")).resolve()

    def find(name):
        path = folder / f"{name}.rdata"
        if not path.exists():
            pytest.skip(f"needs {path.name} in $NNLAB_DATA")
        return path

    return find
