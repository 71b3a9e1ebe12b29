import resource

import pytest
from export_traces import heat, tangled  # noqa: F401

resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
pytest.register_assert_rewrite("every_verb")


@pytest.fixture
def trace(tmp_path):
    """Where a test records its trace."""
    return tmp_path / "test.gputap"
