"""The ranks of a job make one trace, and the report compares them."""

import os
import re
import resource
import shutil
import signal
import subprocess

import pytest
from harness import GPUTAP, PROGRAMS, SANITIZED, SOURCES, execute, gputap, report, wait_until

CHILD = [PROGRAMS / "children", "child"]  # It makes one call.
MPIRUN = "mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none -n 4".split()
needs_mpi = pytest.mark.skipif(
    not (shutil.which("mpirun.openmpi") and shutil.which("mpicc.openmpi")), reason="needs Open MPI"
)

LAUNCHERS = {
    "mpich": ("PMI_RANK", {"PMI_SIZE": 8}),
    "slurm": ("SLURM_PROCID", {"SLURM_JOB_ID": 7, "SLURM_STEP_ID": 0, "SLURM_STEP_NUM_TASKS": 8}),
    "torchrun": ("RANK", {"WORLD_SIZE": 8, "TORCHELASTIC_RUN_ID": "none", "SLURM_PROCID": 0}),
}


def ranks(trace):
    return sorted(process["rank"] for process in report(trace)["processes"])


def launch(launcher, *arguments, count=8, env=None, **options):
    """Starts all ranks at once, as that launcher would. Returns their statuses."""
    rank_name, shared = LAUNCHERS[launcher]
    jobs = []
    for rank in range(count):
        variables = {**os.environ, **shared, **(env or {}), rank_name: rank}
        variables = {name: str(value) for name, value in variables.items()}
        jobs.append(subprocess.Popen([GPUTAP, "run", "-q", *arguments], env=variables, **options))
    return {job.wait(60) for job in jobs}


@needs_mpi
def test_gputap_inside_mpirun(tmp_path):
    for _ in range(2):
        done = execute(*MPIRUN, GPUTAP, "run", *CHILD, cwd=tmp_path)
    assert done.stderr.count("gputap:") == 1 and "report children-2.gputap" in done.stderr
    assert [ranks(trace) for trace in tmp_path.iterdir()] == [[0, 1, 2, 3]] * 2


@needs_mpi
def test_ranks_that_talk_and_one_that_aborts(tmp_path, trace):
    program = tmp_path / "mpi_abort"
    source = [SOURCES / "mpi_abort.c", "-DCL_TARGET_OPENCL_VERSION=300", "-lOpenCL"]
    execute("mpicc.openmpi", *source, "-o", program)
    done = gputap("run", "-o", trace, "--launcher", "_abort$", *MPIRUN, program, status=None)
    assert done.returncode == 128 + signal.SIGABRT
    wait_until(lambda: not any(each["running"] for each in report(trace)["processes"]))
    summary = report(trace)
    assert [rank["calls"] for rank in summary["ranks"]] == [1, 2, 3, 4]
    assert summary["ranks"][1]["died"] and summary["lost_events"] == 0


@needs_mpi
def test_gputap_outside_mpirun(tmp_path, trace):
    (tmp_path / "settings").write_text('ranks = "1-3"\nlauncher = "child.en$"')
    env = {"GPUTAP_CONFIG": "settings"}
    done = gputap("run", "-o", trace, "--", *MPIRUN, *CHILD, env=env, cwd=tmp_path)
    assert ranks(trace) == [1, 2, 3] and done.stderr.count("3 calls") == 1
    refusal = gputap("run", "-o", trace, *MPIRUN, *CHILD, env=env, cwd=tmp_path, status=2)
    assert refusal.stderr.count("--overwrite") == 1


def test_launcher_itself_is_untraced(trace):
    command = ["sh", "-c", 'echo "<$LD_PRELOAD>"; "$@"', "-", *CHILD]
    assert gputap("run", "-o", trace, "--launcher", "children", *command).stdout == "<>\n"
    assert len(report(trace)["processes"]) == 1


def test_launcher_without_a_match(tmp_path):
    done = gputap("run", "--launcher", "app", "mpirun", "-n", "2", "a b", status=2, cwd=tmp_path)
    assert "mpirun -n 2 'a b'" in done.stderr and not os.listdir(tmp_path)
    assert "--launcher (" in gputap("run", "--launcher", "(", "true", status=2).stderr


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_ranks_join_and_later_jobs_do_not(tmp_path, trace, launcher):
    """The later jobs have the very same variables."""
    assert launch(launcher, "-o", trace, *CHILD) == {0}
    first = report(trace)
    assert launch(launcher, "-o", trace, *CHILD, stderr=subprocess.DEVNULL) == {2}
    assert report(trace) == first and ranks(trace) == list(range(8))
    (trace / "notes.txt").write_text("mine")
    for _ in range(3):
        assert launch(launcher, "-o", trace, "--overwrite", *CHILD) == {0}
        assert ranks(trace) == list(range(8)) and report(trace) != first
    assert (trace / "notes.txt").exists()
    shutil.rmtree(trace)
    for _ in range(2):
        launch(launcher, *CHILD, cwd=tmp_path)
    assert [ranks(each) for each in tmp_path.iterdir()] == [list(range(8))] * 2


def test_rank_does_not_join_a_trace_that_is_being_replaced(trace):
    """The overwriting rank has removed the old claims, and has yet to put its manifest in place."""
    launch("mpich", "-o", trace, *CHILD, count=1)
    old = (trace / "gputap.json").read_text()
    launch("mpich", "-o", trace, "--overwrite", "true", count=1)
    new = (trace / "gputap.json").read_text()
    (trace / "gputap.json").write_text(old)
    gputap("run", "-o", trace, "--overwrite", *CHILD, env={"PMI_RANK": 1, "PMI_SIZE": 8})
    assert (trace / "gputap.json").read_text() == new and ranks(trace) == [1]


def test_another_jobs_rank_does_not_fill_a_gap(trace):
    launch("slurm", "-o", trace, *CHILD, count=1)
    later = {**LAUNCHERS["slurm"][1], "SLURM_STEP_ID": 1, "SLURM_PROCID": 1}
    assert "already holds" in gputap("run", "-o", trace, *CHILD, env=later, status=2).stderr


@pytest.mark.parametrize(
    "name, others",
    [
        ("RANK", {}),
        ("RANK", {"WORLD_SIZE": 8}),
        ("RANK", {"MASTER_ADDR": "head", "SLURM_JOB_ID": 7, "SLURM_PROCID": 0}),
        ("OMPI_COMM_WORLD_RANK", {}),
        ("PMI_RANK", {}),
        ("PMIX_RANK", {}),
        ("SLURM_PROCID", {"SLURM_JOB_ID": 7}),
    ],
)
def test_a_rank_variable_alone_merges_no_runs(tmp_path, name, others):
    for value in 16, 8:
        env = {name: value, **others}
        gputap("run", *CHILD, env=env, cwd=tmp_path)
        gputap("run", "-o", "named", "--overwrite", *CHILD, env=env, cwd=tmp_path)
    assert [len(report(trace)["processes"]) for trace in tmp_path.iterdir()] == [1, 1, 1]


def test_a_rank_copied_from_another_job_step_joins_nothing(trace):
    copied = {**LAUNCHERS["slurm"][1], "WORLD_SIZE": 8}
    gputap("run", "-o", trace, *CHILD, env={**copied, "RANK": 0})
    gputap("run", "-o", trace, *CHILD, env={**copied, "RANK": 1})
    gputap("run", "-o", trace, *CHILD, env={**copied, "RANK": 2, "SLURM_STEP_ID": 1}, status=2)
    assert ranks(trace) == [0, 1]


def test_a_rank_does_not_join_an_old_job_with_the_same_id(trace):
    launch("mpich", "-o", trace, *CHILD, count=1)
    os.utime(trace, (0, 0))
    gputap("run", "-o", trace, *CHILD, env={"PMI_RANK": 1, "PMI_SIZE": 8}, status=2)
    assert ranks(trace) == [0]


def test_a_late_rank_of_a_batch_job_overwrites_no_peer(trace):
    job = {"PMI_SIZE": 2, "SLURM_JOB_ID": 7}
    for rank in 0, 1:
        gputap("run", "--overwrite", "-o", trace, *CHILD, env={**job, "PMI_RANK": rank})
        os.utime(trace, (0, 0))
    assert ranks(trace) == [0, 1]


@pytest.mark.parametrize("options", [[], ["--exec"]])
def test_ranks_are_chosen_among_children_too(trace, options):
    command = ["sh", "-c", 'for n in 0 1 2 3 4; do RANK=$n "$@"; done', "-", *CHILD]
    done = gputap("run", "-qo", trace, "--ranks", "1,3-", *options, *command)
    assert ranks(trace) == [1, 3, 4] and done.stderr == ""
    assert "recorded only: ranks 1,3-" in gputap("report", trace).stdout


def test_output_patterns(tmp_path):
    pattern = "100%/%env{TAG}%.%host%.%rank%"
    launch("mpich", "-o", pattern, "--ranks", "2-3", *CHILD, env={"TAG": "%pid%"}, cwd=tmp_path)
    found = {trace.name: ranks(trace) for trace in (tmp_path / "100%").iterdir()}
    assert found == {f"%pid%.{os.uname().nodename}.{rank}": [rank] for rank in (2, 3)}
    pid = gputap("run", "--exec", "-o", "p%pid%", "sh", "-c", "echo $$", cwd=tmp_path).stdout
    assert (tmp_path / f"p{int(pid)}").is_dir()
    for wrong, advice in ("%rnk%", "%rank%"), ("%env{UNSET}%", "UNSET is not set"):
        assert advice in gputap("run", "-o", wrong, "true", status=2, cwd=tmp_path).stderr


def test_straggler_and_dead_rank(trace):
    script = """
        n=0
        for steps in 3 3 "3 die" 3; do echo $steps | RANK=$n "$0" & n=$((n + 1)); done
        wait
        echo 3000 | RANK=3 "$0"
    """
    gputap("run", "-o", trace, "sh", "-c", script, PROGRAMS / "steps")
    summary = report(trace)
    assert [(rank["launches"], rank["died"]) for rank in summary["ranks"]] == [
        (3, False),
        (3, False),
        (3, True),
        (3003, False),
    ]
    assert [each["rank"] for each in summary["processes"] if not each["complete"]] == [2]
    assert (summary["straggler"]["rank"], summary["clock_uncertainty_ns"]) == (3, 0)
    text = gputap("report", trace).stdout
    assert re.search(r"Launches +3 +3 +3,003 +rank 3", text)
    assert "The straggler is rank 3" in text and re.search("rank 2, .* (died|killed)", text)


def test_hosts_share_a_time_axis(trace):
    """The second host has been up for a day longer."""
    elsewhere = "unshare --map-root-user --uts --time --monotonic 86400 --fork".split()
    if execute(*elsewhere, "true", status=None).returncode != 0:
        pytest.skip("private host names and clocks are not allowed here")
    run = [GPUTAP, "run", "--job", "ours", "-o", trace, *CHILD]
    execute(*run, env={"RANK": 0})
    execute(*elsewhere, "sh", "-c", 'hostname other; exec "$@"', "-", *run, env={"RANK": 1})
    here, there = report(trace)["ranks"]
    assert there["host"] == "other" and 0 < here["end_ns"] < there["end_ns"] < 100e9
    assert "The clocks of the 2 hosts" in gputap("report", trace).stdout


def test_report_of_1024_processes(trace):
    gputap("run", "-o", trace, PROGRAMS / "waiting", input="2000\n")
    (original,) = trace.glob("*.calls")
    for number in range(1, 1024):
        shutil.copy(original, trace / f"host.{number}.{number}.calls")

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))
        if not SANITIZED:
            resource.setrlimit(resource.RLIMIT_DATA, (500 << 20, 500 << 20))

    text = gputap("report", trace, preexec_fn=limit).stdout
    assert "2,048,000 calls" in text and "1,024 processes" in text
