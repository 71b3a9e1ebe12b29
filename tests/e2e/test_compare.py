"""gputap compare on real runs. Its statistics are tested on synthetic timings, in unit/."""

import json
import re

import pytest
from harness import BUILD, gputap, gputap_json, record

WASTEFUL = BUILD / "tests" / "time" / "wasteful"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs to compare")
    (folder / "fast").mkdir()
    for name in "ab":
        record(folder / "fast" / name, WASTEFUL, "none", 40, 20_000)
    record(folder / "slow", WASTEFUL, "transfer", 50, 200_000)
    return folder


def test_a_slowdown_fails(runs):
    done = gputap("compare", "--json", "--fail-over", "5%", "fast/a", "slow", cwd=runs, status=1)
    result = json.loads(done.stdout)
    (kernel,) = result["kernels"]
    assert "grind" in result["failures"] and kernel["count"] == {"before": 40, "after": 50}
    assert 1 < kernel["change"]["low"] < kernel["change"]["estimate"] < kernel["change"]["high"]
    assert result["bytes"]["to_host"] == {"before": 16 << 20, "after": 51 * 16 << 20}
    text = gputap("compare", "fast", "slow", cwd=runs).stdout
    assert re.search(r"^grind +40 -> 50 .*% to .*% +slower$", text, re.M)


def test_the_same_or_faster_passes(runs):
    gputap("compare", "--fail-over", "0", "slow", "slow", cwd=runs)
    gputap("compare", "--fail-over", "5", "slow", "fast", cwd=runs)


def test_a_side_may_be_a_folder_or_a_list(runs):
    result = gputap_json("compare", runs / "fast", f"{runs}/fast/a,{runs}/fast/b")
    assert result["runs"] == {"before": 2, "after": 2}
    assert result["kernels"][0]["change"]["estimate"] == 0


def test_refusals(runs):
    for limit in ("0.05", "much", "nan%", "-3%"):
        done = gputap("compare", f"--fail-over={limit}", "slow", "slow", cwd=runs, status=2)
        assert "such as 5%" in done.stderr
    assert "does not exist" in gputap("compare", "slow", "missing", cwd=runs, status=2).stderr
    record(runs / "empty", "true")
    assert "no calls" in gputap("compare", "slow", "empty", cwd=runs, status=2).stderr
