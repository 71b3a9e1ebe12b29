"""Replays each input that has ever broken a fuzz target. scripts/fuzz finds them."""

import pytest
from harness import BUILD, ROOT, execute

FINDINGS = sorted((ROOT / "tests" / "fuzz" / "findings").glob("*/*"))


@pytest.mark.parametrize("path", FINDINGS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_finding(path):
    (target,) = BUILD.glob(f"**/fuzz/fuzz_{path.parent.name}")
    execute(target, path, timeout=60)
