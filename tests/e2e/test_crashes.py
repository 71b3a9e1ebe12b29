"""However a program ends, its trace opens and holds every call that had returned."""

import os
import signal

import pytest
from harness import (
    GPUTAP,
    PROGRAMS,
    arguments,
    call_numbers,
    children_of,
    execute,
    gputap,
    make_calls,
    record,
    report,
    show,
    show_json,
    started,
    state_of,
    wait_until,
)


def check_numbered_calls(trace):
    calls = [line for line in show_json(trace, "-f", "clSetKernelArg") if line["result"] == 0]
    assert [arguments(call)["arg_value"] for call in calls[4:1004]] == [
        [n + 1] for n in range(1000)
    ]
    summary = report(trace)
    assert summary["lost_events"] == 0
    (process,) = summary["processes"]
    return process


def kill_with_recorder(job):
    children = children_of(job.pid)
    os.kill(children["gputap-recorder"], signal.SIGKILL)
    os.killpg(job.pid, signal.SIGKILL)
    wait_until(lambda: all(state_of(pid) == "Z" for pid in children.values()))


@pytest.mark.parametrize(
    "how, killer, in_flight",
    [
        ("segv", signal.SIGSEGV, []),
        ("abort", signal.SIGABRT, []),
        ("in_call", signal.SIGSEGV, ["clSetKernelArg"]),
    ],
)
def test_death_by_signal(trace, how, killer, in_flight):
    done = gputap("run", "-o", trace, PROGRAMS / "dying", how, status=-killer)
    assert f"was killed by {killer.name}" in done.stderr
    process = check_numbered_calls(trace)
    assert (process["complete"], process["signal"]) == (False, killer)
    assert process["in_flight"] == in_flight


def test_crash_inside_a_kernel(trace):
    record(trace, PROGRAMS / "dying", "in_kernel", status=-signal.SIGSEGV)
    assert check_numbered_calls(trace)["in_flight"][-1] == "wild"
    assert "caused that, it was launch #3 of wild at saxpy.h:" in gputap("report", trace).stdout
    assert "wild<<<256, 64>>>(int* null=NULL)  not seen to finish" in show(trace, "-k", "wild")[0]


def test_immediate_exit(trace):
    record(trace, PROGRAMS / "dying", "_exit", status=3)
    assert check_numbered_calls(trace)["died"] is False
    assert report(trace)["kernels"][0]["timed"] == 2


@pytest.mark.parametrize("recorder_too", [False, True])
def test_killing_a_hung_job(trace, recorder_too):
    with started(GPUTAP, "run", "-o", trace, PROGRAMS / "dying", "hang") as job:
        wait_until(lambda: "has been in clFinish" in gputap("report", trace, status=None).stdout)
        assert report(trace)["processes"][0]["running"]
        kill_with_recorder(job) if recorder_too else os.killpg(job.pid, signal.SIGKILL)
    wait_until(lambda: not report(trace)["processes"][0]["running"])
    process = check_numbered_calls(trace)
    assert (process["complete"], process["in_flight"]) == (False, ["clFinish", "saxpy"])
    assert show(trace)[-1].startswith("clFinish(command_queue=queue#1) did not return  dying.c:")
    assert "dying.c:" in show(trace, "-f", "clCreateUserEvent")[0]


@pytest.mark.parametrize("returned", [1, 20_000, 150_000])
def test_killing_everything_at_full_speed(trace, returned):
    with started(GPUTAP, "run", "-o", trace, PROGRAMS / "waiting") as job:
        print(f"{returned}\n200000", file=job.stdin)
        job.stdout.readline()
        kill_with_recorder(job)
    numbers = call_numbers(trace)
    assert len(numbers) >= returned and numbers == list(range(len(numbers)))


def test_killing_gputap_alone_kills_the_command(trace):
    with started(GPUTAP, "run", "-o", trace, PROGRAMS / "waiting") as job:
        make_calls(job, 10)
        children = children_of(job.pid)
        job.kill()
        wait_until(lambda: all(state_of(pid) == "Z" for pid in children.values()))
    assert call_numbers(trace) == list(range(10))


def check_accounts(trace, issued):
    numbers = call_numbers(trace)
    summary = report(trace)
    assert numbers == list(range(len(numbers)))
    assert summary["lost_events"] == issued - len(numbers) > 0
    assert not summary["processes"][0]["complete"]
    assert f"lost its last {summary['lost_events']:,} calls" in gputap("report", trace).stdout


def test_program_outlives_its_recorder(trace):
    with started(GPUTAP, "run", "-q", "-o", trace, PROGRAMS / "waiting") as job:
        make_calls(job, 1000)
        os.kill(children_of(job.pid)["gputap-recorder"], signal.SIGKILL)
        issued = make_calls(job, 200_000)
        assert "the recorder was killed" in job.communicate()[1]
        assert job.returncode == 0
    check_accounts(trace, issued)


@pytest.mark.parametrize("kilobytes", [1, 32, 100, 1500])
def test_limit_on_file_size(trace, kilobytes):
    script = f'ulimit -f {kilobytes}; exec "$@"'
    command = [GPUTAP, "run", "-q", "-o", trace, PROGRAMS / "waiting"]
    done = execute("bash", "-c", script, "-", *command, input="600000\n")
    assert done.stdout == "600000\n"
    assert done.stderr.count("gputap:") == 1 and "File too large" in done.stderr
    check_accounts(trace, 600_000)


def test_no_file_may_have_a_byte(trace):
    command = [GPUTAP, "run", "-q", "-o", trace, PROGRAMS / "waiting"]
    done = execute("sh", "-c", 'ulimit -f 0; exec "$@"', "-", *command, input="10\n")
    assert done.stdout == "10\n" and "goes on unrecorded" in done.stderr
    assert not report(trace)["processes"][0]["complete"]


@pytest.mark.parametrize("size, filled", [("2m", False), ("300k", False), ("64k", True)])
def test_full_disk(tmp_path, trace, size, filled):
    private = ["unshare", "--map-root-user", "--mount"]
    if execute(*private, "mount", "-t", "tmpfs", "none", tmp_path, status=None).returncode != 0:
        pytest.skip("a private mount is not allowed here")
    (tmp_path / "disk").mkdir()
    script = f"""
        mount -t tmpfs -o size={size} none disk
        {"cat /dev/zero >disk/filler 2>/dev/null" if filled else ""}
        "$1" run -o disk/trace "$2" && cp -r disk/trace "$3"
    """
    command = [*private, "sh", "-c", script, "-", GPUTAP, PROGRAMS / "waiting", trace]
    done = execute(*command, input="600000\n", cwd=tmp_path)
    assert done.stdout == "600000\n"
    assert done.stderr.count("No space left on device") == 1
    check_accounts(trace, 600_000)


def test_reading_while_recording(trace):
    with started(GPUTAP, "run", "-o", trace, PROGRAMS / "waiting") as job:
        for _ in range(6):
            returned = make_calls(job, 10)
            print(20_000, file=job.stdin)
            numbers = call_numbers(trace)
            assert len(numbers) >= returned and numbers == list(range(len(numbers)))
            job.stdout.readline()
        assert "is still running" in gputap("report", trace).stdout
        job.communicate()
    assert report(trace)["processes"][0]["complete"]
    assert not list(trace.glob("*.pool"))
