"""Verdicts on jobs: each rank's own, on workers that were ended, and on traces that lack a part."""

import os
import shutil
import signal
import sys

import pytest
from harness import GPUTAP, PROGRAMS, SOURCES, gputap, make_calls, report, started
from scenes import answer

SCENES = [sys.executable, SOURCES / "job_scenes.py"]
CLEAN, NAN = [*SCENES, "adds", 1], [*SCENES, "adds", "nan"]


def rank(number, size=2):
    return {"PMI_RANK": str(number), "PMI_SIZE": str(size), "PMI_JOBID": "7"}


def reasons(*arguments):
    return "\n".join(gap["reason"] for gap in answer(*arguments, status=3)["unchecked"])


def test_a_rank_does_not_judge_a_peer_that_still_runs(trace):
    variables = [f"{name}={value}" for name, value in rank(1).items()]
    with started("env", *variables, GPUTAP, "check", "-o", trace, PROGRAMS / "waiting") as peer:
        make_calls(peer, 1)
        done = gputap("check", "-o", trace, "--", *CLEAN, env=rank(0))
        assert "covers only rank 0" in done.stderr
        assert "is still running" in reasons("check", trace)


@pytest.mark.parametrize("peer, status", [(NAN, 1), ([*SCENES, "gives_up"], 3), (["true"], 0)])
def test_the_trace_has_the_worst_verdict_of_its_ranks(trace, peer, status):
    gputap("check", "-o", trace, "--", *peer, env=rank(0), status=status)
    gputap("check", "-o", trace, "--", *CLEAN, env=rank(1))
    gputap("check", trace, status=status)


def test_the_last_rank_tells_if_none_launched(trace):
    gputap("check", "-o", trace, "--", "true", env=rank(0))
    gputap("check", "-o", trace, "--", "true", env=rank(1), status=2)


def test_an_idle_worker_that_its_parent_ended(trace):
    gputap("run", "--capture", "-o", trace, "--", *SCENES, "ends_worker", "SIGTERM")
    gputap("check", trace)
    gputap("diff", trace, trace)
    gputap("replay", trace, "--all")


def test_times_of_a_worker_that_its_parent_ended(trace):
    gputap("run", "-o", trace, "--", *SCENES, "ends_worker", "SIGTERM")
    gputap("compare", trace, trace)


@pytest.mark.parametrize("name", ["SIGKILL", "SIGSEGV"])
def test_a_worker_that_crashed(trace, name):
    assert f"killed by {name}" in reasons("check", "-o", trace, "--", *SCENES, "ends_worker", name)


def test_a_worker_that_never_got_its_pool_is_not_taken_for_idle(trace):
    programs = PROGRAMS / "long_run", PROGRAMS / "no_free_descriptor"
    script = '"$0" 10; "$1"; true'
    assert "no_free_descriptor" in reasons("check", "-o", trace, "sh", "-c", script, *programs)


def test_a_worker_that_was_ended_at_work(trace):
    gputap("run", "-o", trace, "--", *SCENES, "ends_worker", "SIGTERM", "busy")
    assert "killed by SIGTERM" in reasons("compare", trace, trace)
    assert signal.SIGTERM in [process["signal"] for process in report(trace)["processes"]]


@pytest.fixture(scope="module", params=[[], ["--job", "named"]])
def whole_job(request, tmp_path_factory):
    trace = tmp_path_factory.mktemp("job") / "a.gputap"
    for number in (0, 1):
        gputap("run", "--capture", *request.param, "-o", trace, "--", *CLEAN, env=rank(number))
    gputap("check", trace)
    return trace


@pytest.mark.parametrize("pattern", ["*", "*.calls", "*.c*s", "*.contents", "*.status"])
def test_a_job_that_lacks_files_of_a_rank(whole_job, trace, pattern):
    shutil.copytree(whole_job, trace)
    for file in trace.glob(f"*.{report(trace)['processes'][1]['pid']}.{pattern}"):
        file.unlink()
    gputap("check", trace, status=3)


def test_cut_contents(whole_job, trace):
    shutil.copytree(whole_job, trace)
    file = next(trace.glob("*.contents"))
    os.truncate(file, file.stat().st_size // 2)
    assert "cut short" in reasons("check", trace)
    assert "cut short" in reasons("diff", trace, whole_job)


def test_ranks_that_never_came(tmp_path):
    def record(*options):
        gputap("run", "--values", *options, "--", *CLEAN, env=rank(1, 3), cwd=tmp_path)

    record("-o", "all")
    assert "nothing of ranks 0, 2" in reasons("check", tmp_path / "all")
    record("-o", "chosen", "--ranks", 1)
    gputap("check", tmp_path / "chosen")
    record("-o", "own.%rank%")
    gputap("check", tmp_path / "own.1")
