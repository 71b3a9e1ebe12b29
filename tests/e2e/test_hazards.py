"""Programs that do what breaks tracers behave as untraced, and their traces are right."""

import os
import re
import shutil
import sys

import pytest
from apis import ODD_HEADER, SHARED, build_odd
from harness import (
    GPUTAP,
    PROGRAMS,
    ROOT,
    SOURCES,
    call_counts,
    call_numbers,
    execute,
    gputap,
    record,
    report,
    show,
    wait_until,
)


def record_as_untraced(trace, *command, **options):
    assert record(trace, *command, **options).stdout == execute(*command, **options).stdout
    return report(trace)


@pytest.mark.parametrize(
    "module, binding", [("linked", "lazy"), ("linked", "now"), ("looked_up", "now")]
)
def test_deep_binding(tmp_path, trace, module, binding):
    library = PROGRAMS / f"lib{module}_module.so"
    deep = record_as_untraced(trace, PROGRAMS / "deep_binding", library, binding)
    plain = record_as_untraced(tmp_path / "plain", PROGRAMS / module)
    assert call_counts(deep) == call_counts(plain) != {}
    assert deep["processes"][0]["notices"] == []


def test_summary_owns_up_to_deep_binding_out_of_reach(trace):
    command = [PROGRAMS / "deep_binding", PROGRAMS / "liblinked_module.so", "unused"]
    assert "RTLD_DEEPBIND are not recorded" in gputap("run", "-o", trace, *command).stderr


def test_runpath_and_loaded_libraries(trace):
    assert record_as_untraced(trace, PROGRAMS / "own_runpath")["kernels"][0]["launches"] == 3


def test_daemon_that_closes_every_descriptor(trace):
    record(trace, PROGRAMS / "closed_descriptors")
    wait_until(lambda: [process["complete"] for process in report(trace)["processes"]] == [True])
    assert call_numbers(trace) == list(range(30000))


def test_failed_attach_is_said_once_and_not_retried(trace):
    assert record(trace, PROGRAMS / "no_free_descriptor").stderr.count("Too many open files") == 1
    assert len(report(trace)["processes"]) == 1
    trace = trace.with_name("no room")
    command = [GPUTAP, "run", "-o", trace, PROGRAMS / "waiting"]
    execute("sh", "-c", 'ulimit -f 0; exec "$@"', "-", *command, input="1\n")
    assert len(report(trace)["processes"]) == 1


def test_unmapped_argument(trace):
    summary = record_as_untraced(trace, PROGRAMS / "unmapped_argument")
    assert call_counts(summary) == {"clSetKernelArg": 6, "clBuildProgram": 6}


def test_oversized_argument_under_asan(trace):
    command = ["setarch", "-R", PROGRAMS / "oversized_argument"]
    if execute(*command, status=None).returncode != 0:
        pytest.skip("this sanitizer does not run here")
    assert call_counts(record_as_untraced(trace, *command)) == {"clSetKernelArg": 42}


def test_failed_link_that_returns_a_program(trace):
    summary = record_as_untraced(trace, PROGRAMS / "failed_link")
    assert [failure["error"] for failure in summary["failures"]] == ["CL_LINK_PROGRAM_FAILURE"]
    assert [leak["first"] for leak in summary["unreleased"]] == ["prog#1"]


@pytest.mark.parametrize("options", [[], ["--exclude", "clFinish"]])
def test_calls_in_a_signal_handler(trace, options):
    made = int(gputap("run", "-o", trace, *options, PROGRAMS / "calls_in_signal_handler").stdout)
    summary = report(trace)
    assert sum(call_counts(summary).values()) + summary["lost_events"] == made


def test_skipped_epilogue(trace):
    assert call_counts(record_as_untraced(trace, PROGRAMS / "skipped_epilogue"))["clFinish"] == 1
    unreturned = [line for line in show(trace) if line.endswith("did not return")]
    assert ["clSetUserEventStatus" in line for line in unreturned] == [True, True]


@pytest.mark.parametrize("options", [[], ["--exclude", "clFlush"], ["--include", "clFinish"]])
@pytest.mark.parametrize("how", ["jump", "cancel"])
def test_calls_left_at_any_point(trace, how, options):
    gputap("run", "-qo", trace, *options, PROGRAMS / "interrupted", how)
    summary = report(trace)
    assert call_counts(summary)["clFinish"] == 1000
    assert ("clSetKernelArg" in call_counts(summary)) == ("--include" not in options)
    assert summary["lost_events"] == 0 and summary["processes"][0]["complete"]


@pytest.mark.parametrize("how", ["jump", "cancel"])
def test_check_goes_on_after_a_launch_is_interrupted(trace, how):
    done = gputap("check", "-o", trace, "--", PROGRAMS / "interrupted_launch", how, status=1)
    assert re.match(r"done\nLaunch #[34] of saxpy", done.stdout)


IN_NAMESPACE = "unshare --map-root-user --pid --fork".split()


@pytest.mark.parametrize(
    "outside, options, inside",
    [
        ([], ["--exec"], []),
        (IN_NAMESPACE, ["--exec"], []),
        ([*IN_NAMESPACE, "--mount-proc"], ["--exec"], []),
        ([], [], [*IN_NAMESPACE, "--net"]),
    ],
)
def test_reaper_does_not_wait_for_its_recorder(trace, outside, options, inside):
    if execute(*outside, *inside, "true", status=None).returncode != 0:
        pytest.skip("namespaces are not allowed here")
    done = execute(*outside, GPUTAP, "run", "-qo", trace, *options, *inside, PROGRAMS / "reaper")
    assert (done.stdout, done.stderr) == ("children = 1\n", "")
    wait_until(lambda: [each["complete"] for each in report(trace)["processes"]] == [True])
    assert call_counts(report(trace)) == {"clFlush": 1}
    assert report(trace)["processes"][0]["command"] == [str(PROGRAMS / "reaper")]


def test_weak_references_find_what_they_do_untraced(tmp_path, trace):
    def build(name, *flags):
        source = SOURCES / "weak_references.c"
        execute("cc", "-D_GNU_SOURCE", source, "-o", tmp_path / name, "-Wl,--no-as-needed", *flags)
        return tmp_path / name

    program = build("program", build("liblinked.so", *SHARED))
    opened = build("libopened.so", *SHARED, "-Wl,-z,now")
    sibling = build("libsibling.so", *SHARED)
    opens = '__attribute__((constructor)) void f(void) { dlopen("libm.so.6", RTLD_NOW); }'
    first = tmp_path / "libfirst.so"  # Its constructor runs before the sibling starts.
    execute("cc", *SHARED, "-include", "dlfcn.h", "-xc", "-", "-o", first, input=opens)
    with_opencl = build("libwith_opencl.so", *SHARED, sibling, first, "-lOpenCL")
    api = "--api", f"{ODD_HEADER}:{build_odd(tmp_path) / 'libodd.so'}"
    command = program, opened, with_opencl
    untraced = execute(*command).stdout
    assert re.findall(r"clGetPlatformIDs (\d)", untraced) == list("00011")
    env = {"XDG_CACHE_HOME": tmp_path / "cache"}
    assert gputap("run", "-qo", trace, *api, *command, env=env).stdout == untraced


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_python_workers(trace, method):
    record(trace, sys.executable, SOURCES / "python_workers.py", method)
    processes = report(trace)["processes"]
    assert [(each["calls"], each["complete"]) for each in processes] == [(1, True)] + [
        (2, True)
    ] * 3


def test_main_thread_in_a_pid_namespace(trace):
    isolated = ["unshare", "--map-root-user", "--pid", "--fork"]
    if execute(*isolated, "true", status=None).returncode != 0:
        pytest.skip("a private PID namespace is not allowed here")
    record(trace, *isolated, PROGRAMS / "waiting", input="1\n")
    assert show(trace)[0].startswith("clSetKernelArg(")


@pytest.mark.skipif(not shutil.which("gdb"), reason="needs gdb")
@pytest.mark.parametrize("gdb_is_outside", [False, True])
def test_gdb(trace, gdb_is_outside):
    steps = ["set breakpoint pending on", "break clFinish", "run", "backtrace", "delete", "cont"]
    gdb = ["gdb", "-nx", "-batch", *(f"-ex={step}" for step in steps), "--args"]
    run = [GPUTAP, "run", "-o", trace]
    command = [*gdb, *run, "--exec"] if gdb_is_outside else [*run, *gdb]
    done = execute(*command, PROGRAMS / "children", "child", env={"DEBUGINFOD_URLS": ""})
    assert re.search(r"#\d.* main .*children.c", done.stdout) and "exited normally" in done.stdout
    assert call_counts(report(trace)) == {"clFinish": 1}


def test_exec_keeps_the_pid_and_has_no_child(trace):
    script = 'echo $$; exec "$@"'
    command = [GPUTAP, "run", "--exec", "-o", trace, PROGRAMS / "children", "fork"]
    done = execute("sh", "-c", script, "-", *command)
    parent, child = report(trace)["processes"]
    assert (parent["pid"], parent["parent"], done.stderr) == (int(done.stdout), os.getpid(), "")
    assert (parent["calls"], child["calls"], parent["complete"]) == (2, 1, True)


def test_exec_has_drained_when_the_command_ends(trace):
    gputap("run", "--exec", "-o", trace, PROGRAMS / "waiting", input="7\n")
    copy = shutil.copytree(trace, trace.with_name("copy"), ignore=shutil.ignore_patterns("*.pool"))
    assert call_numbers(copy) == list(range(7))


def test_random_kills():
    done = execute(sys.executable, "-B", ROOT / "tests/e2e/stress.py", "--rounds=40", "--seed=7")
    assert re.search(r"40 rounds, [1-9]\d* with a kill", done.stdout)
