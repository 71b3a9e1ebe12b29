"""`gputap show` lists calls and launches with their arguments."""

import os
import re
import shutil

import pytest
from harness import (
    BUILD,
    GPUTAP,
    PROGRAMS,
    arguments,
    execute,
    gputap,
    launches,
    record,
    report,
    show,
    show_json,
    site,
)

TIME = r"[\d.]+ [nµm]?s"


@pytest.fixture(scope="module")
def heat(tmp_path_factory):
    """Launch 1 is ignite, 52 and 103 are hottest, and the others diffuse."""
    trace = tmp_path_factory.mktemp("heat")
    record(trace, BUILD / "examples" / "heat", 100)
    return trace


def plain(lines):
    return [re.sub(r"0x[0-9a-f]+", "ADDRESS", re.sub(f"  {TIME}.*", "", line)) for line in lines]


def numbers(trace, *options):
    return [line["launch"] for line in show_json(trace, *options)]


def test_line_formats(trace):
    record(trace, PROGRAMS / "linked")
    assert re.fullmatch(
        r"#2 saxpy<<<256, 64>>>\(int count=256, float alpha=2, const float\* x=buf#1, "
        rf"float\* y=buf#2\)  {TIME}  saxpy.h:\d+",
        *show(trace, "--launches", 2),
    )
    assert re.search(
        rf"\) = CL_SUCCESS  {TIME}  device {TIME}  saxpy.h:\d+$", *show(trace, "-f", "*Read*")
    )
    assert {
        "clGetPlatformIDs(num_entries=1, platforms=[platform#1], num_platforms=NULL) = CL_SUCCESS",
        "clCreateCommandQueue(context=ctx#1, device=dev#1, properties=0) = queue#1",
        "clCreateBuffer(context=ctx#1, flags=CL_MEM_COPY_HOST_PTR, size=1024, host_ptr=ADDRESS)"
        " = buf#2",
        'clCreateKernel(program=prog#1, kernel_name="saxpy") = kern#1',
        "clSetKernelArg(kernel=kern#1, arg_index=3, arg_size=8, arg_value=[buf#2]) = CL_SUCCESS",
    } <= set(plain(show(trace)))
    assert re.match(r" ?\d\.\d{9} clGetPlatformIDs", show(trace, "--timestamps")[0])


def test_failures_by_name(trace):
    record(trace, PROGRAMS / "mistakes")
    text = "\n".join(plain(show(trace)))
    assert 'kernel_name="absent") = NULL CL_INVALID_KERNEL_NAME\n' in text
    assert ") = CL_INVALID_ARG_INDEX\n" in text
    assert "failed: CL_INVALID_WORK_GROUP_SIZE" in show(trace, "--launches", 2)[0]


@pytest.mark.parametrize(
    "name, wanted",
    [
        ("sub_buffers", "#1 saxpy<<<64, auto, offset 8>>>(int count=256, float alpha=2, const "),
        ("sub_buffers", "#2 saxpy<<<1, 1>>>(int count=256, float alpha=2, const float* x=buf#1, "),
        ("sub_buffers", "buffer_create_info=[{origin=0, size=512}]) = buf#3"),
        ("abandoned_work", "#1 saxpy<<<256, 64>>>(int count=100, float alpha=2, "),
        ("svm", "const float* x=buf#3, float* y=buf#3+1024)"),
        ("images", "(image2d_t image=buf#2, sampler_t how=sampler#1, float* out=buf#3)"),
        ("images", "{image_channel_order=CL_RGBA, image_channel_data_type=CL_FLOAT}"),
        ("profiling", "properties=[CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0]"),
    ],
)
def test_kinds_of_argument(trace, name, wanted):
    record(trace, PROGRAMS / name)
    assert wanted in gputap("show", trace).stdout


@pytest.mark.parametrize("how", ["build", "link"])
def test_types_come_from_the_recorded_source(tmp_path, trace, how):
    (tmp_path / "include").mkdir()
    record(trace, PROGRAMS / "kernel_types", how, cwd=tmp_path)
    shutil.rmtree(tmp_path / "include")
    assert plain(show(trace, "--kernel", "mixed")) == [
        "#1 mixed<<<(8, 4), (2, 1)>>>(double step=0.1, "
        "Options options={tag=7, weights=[1.5, -2], range={low=-3, high=4}}, "
        "int4 corner=[1, -2, 3, -4], float3 point=[nan, inf, -inf], "
        "ulong big=18446744073709551615, char small=-5, const double* in=buf#1, "
        "double* none=NULL, __local double* tile=local(512 bytes))"
    ]
    values = arguments(*launches(trace))
    assert values["options"] == {"tag": 7, "weights": [1.5, -2], "range": {"low": -3, "high": 4}}
    assert values["point"] == ["nan", "inf", "-inf"]
    assert (values["step"], values["big"], values["none"]) == (0.1, 2**64 - 1, None)


def test_each_thread_launches_with_its_own_arguments(trace):
    record(trace, PROGRAMS / "threads", 50, 2)
    lines = launches(trace)
    assert sorted(arguments(line)["count"] for line in lines) == list(range(1, 101))
    assert [line["launch"] for line in lines] == list(range(1, 101))
    assert show(trace, "-l", 1)[0].startswith(f"[thread {lines[0]['thread']}] #1 saxpy")


def test_json_shapes(heat):
    lines = show_json(heat)
    assert len(lines) == len(show(heat))
    for line in lines:
        wanted = {"call": {"name", "result"}, "launch": {"launch", "kernel"}}[line["type"]]
        assert wanted <= line.keys()
        assert all({"name", "type", "value"} <= argument.keys() for argument in line["args"])
    assert launches(heat)[0]["args"] == [
        {"name": "heat", "type": "float*", "value": "buf#1"},
        {"name": "size", "type": "int", "value": 256},
        {"name": "centre", "type": "float2", "value": [128, 128]},
    ]


def test_device_times_lie_between_enqueue_and_wait(heat):
    lines = launches(heat)
    (finish,) = show_json(heat, "--function", "clFinish")
    ends = [line["device_start_ns"] + line["device_ns"] for line in lines]
    assert all(line["enqueued_ns"] <= line["device_start_ns"] for line in lines)
    assert all(line["device_ns"] > 0 and line["queue"] == "queue#1" for line in lines)
    # The device's clock is known only to within the length of a call.
    slack = max(call["end_ns"] - call["start_ns"] for call in show_json(heat, "-f", "*NDRange*"))
    assert max(ends) <= finish["end_ns"] + slack
    assert all(end <= after["device_start_ns"] + slack for end, after in zip(ends, lines[1:]))


def test_filters(heat):
    assert numbers(heat, "--kernel", "hot*") == [52, 103]
    assert numbers(heat, "-k", "ignite", "-k", "hottest") == [1, 52, 103]
    assert numbers(heat, "--launches", "2,50-52,102-") == [2, 50, 51, 52, 102, 103]
    assert numbers(heat, "--kernel", "hottest", "--launches", 2) == [103]
    both = show_json(heat, "--function", "clCreateK*", "--launches", 1)
    assert [line["type"] for line in both] == ["call"] * 3 + ["launch"]
    assert show(heat, "--process", report(heat)["processes"][0]["pid"]) == show(heat)
    (finish,) = show_json(heat, "--function", "clFinish")
    later = show_json(heat, "--time", f"{finish['end_ns'] + 1}ns-", "--function", "*")
    assert len(later) == 9 and all(call["name"].startswith("clRelease") for call in later)
    nothing = gputap("show", heat, "--kernel", "absent")
    assert nothing.stdout == "" and "no call or launch matches" in nothing.stderr


@pytest.mark.parametrize("option, value", [("-l", "5-2"), ("--time", "soon"), ("--pid", "0")])
def test_bad_filters(heat, option, value):
    done = gputap("show", heat, option, value, status=2)
    assert done.stdout == "" and value in done.stderr


def test_output_that_goes_nowhere(heat):
    assert execute("sh", "-c", '"$0" show "$1" | head -1', GPUTAP, heat).stderr == ""
    for verb in "show", "report":
        full = execute("sh", "-c", f'"$0" {verb} "$1" >/dev/full', GPUTAP, heat, status=2)
        assert "No space left" in full.stderr


def test_sites_skip_the_bindings_and_outlast_the_binary(tmp_path, trace):
    program = shutil.copy(PROGRAMS / "cpp_bindings", tmp_path)
    record(trace, program)
    os.unlink(program)
    lines = show_json(trace, "-f", "clBuildProgram", "-f", "clCreateBuffer", "-k", "fill")
    assert [line["site"] for line in lines] == [
        site("cpp_bindings.cpp", comment)
        for comment in ("build", "buffer", "first launch", "second launch")
    ]


def test_odd_names_stay_text(tmp_path):
    name = os.fsdecode(b"a \"b' {} %s \x1b[2J\n\xff\xc3")
    trace, program = tmp_path / f"{name}.trace", tmp_path / name
    execute("strip", "-o", program, PROGRAMS / "linked")
    script = (
        "import ctypes, os, sys; create = ctypes.CDLL('libOpenCL.so.1').clCreateKernel; "
        "create(None, os.fsencode(sys.argv[1]), None); os.execv(sys.argv[2], sys.argv[2:])"
    )
    summary = gputap("run", "-o", trace, "/usr/bin/python3", "-c", script, name, program).stderr
    refusal = record(trace, "true", status=2).stderr
    for text in summary, refusal, gputap("show", trace).stdout, gputap("report", trace).stdout:
        assert "\x1b" not in text and "[2J\n" not in text
    assert r'''kernel_name="a \"b' {} %s \x1b[2J\n\xff\xc3"''' in show(trace)[0]
    readable = os.fsencode(name).decode(errors="replace")
    assert arguments(show_json(trace)[0])["kernel_name"] == readable
    assert report(trace)["processes"][1]["command"] == [str(tmp_path / readable)]
    for verb in "show", "report":
        execute("sh", "-c", f'"$0" {verb} --json "$1" | iconv -f utf-8 -t utf-16', GPUTAP, trace)
