import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture
def real_corpus():
    """Find a corpus by name under $SPEECHADA_DATA, or skip the test."""

    def find(name):
        root = os.environ.get("SPEECHADA_DATA")
        if not root or not (Path(root) / name).is_dir():
            pytest.skip(f"needs the real corpus in $SPEECHADA_DATA/{name}")
        return Path(root) / name

    return find
