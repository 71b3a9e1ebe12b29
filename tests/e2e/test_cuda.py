"""Programs from nvcc, and one that uses the driver directly, on the stand-in libraries."""

import os
import signal

import pytest
from apis import compile_text
from cuda_harness import BUILT, Recording, needs_toolkit, on_stand_ins, site
from hanging import blocked_by, chain, hung
from harness import arguments

pytestmark = needs_toolkit
FIRST_MODULE = {"tag": 7, "by": 1.5, "data": "buf#1"}


@pytest.fixture(scope="module")
def basics(tmp_path_factory):
    return Recording(tmp_path_factory.mktemp("cuda"), "launches")


def assert_timed_in_order(launches):
    end = 0
    for launch in launches:
        assert launch["enqueued_ns"] < launch["device_start_ns"]
        assert end < launch["device_start_ns"] + launch["device_ns"] / 2
        end = launch["device_start_ns"] + launch["device_ns"] / 2


def test_calls_have_their_arguments_and_the_runtimes_own_are_left_out(basics):
    assert basics.output == "too many threads: 1\ntoo much memory: 2\n77 29 200\n"
    allocation = basics.calls_to("cudaMalloc")[0]
    assert arguments(allocation) == {"devPtr": ["buf#1"], "size": 16384}
    assert allocation["site"] == site("gpu/programs/launches.cu", "cudaMalloc(&x")
    copy = arguments(basics.calls_to("cudaMemcpy")[0])
    assert (copy["dst"], copy["count"], copy["kind"]) == ("buf#1", 16384, 1)
    from_the_driver = {call["name"] for call in basics.calls if not call["name"].startswith("cuda")}
    assert from_the_driver == {"cuLibraryLoadData", "cuLibraryGetKernel"}
    assert arguments(basics.calls_to("cuLibraryGetKernel")[0])["name"] == "_Z5saxpyifPKfPf"
    assert not basics.calls_to("cudaGetLastError")


def test_each_kind_of_launch(basics):
    plain, template, cooperative, configured, large, refused = basics.launches
    assert arguments(plain) == {"count": 4096, "alpha": 2, "x": "buf#1", "y": "buf#2"}
    assert (plain["kernel"], plain["grid"], plain["block"]) == ("saxpy", [64], [64])
    assert template["kernel"] == "filters::clamp<float>"
    assert arguments(template) == {"bounds": {"low": 1, "high": 9}, "values": "buf#2+128"}
    assert (template["shared_bytes"], template["queue"]) == (128, "stream#1")
    assert arguments(cooperative)["alpha"] == 0.5
    assert (arguments(configured)["alpha"], configured["grid"]) == (3, [2, 3])
    assert cooperative["queue"] == configured["queue"] == "stream#1"
    assert arguments(large)["table"]["entries"][1499] == 77 and arguments(large)["index"] == 1499
    assert (refused["error"], refused["device_ns"]) == ("cudaErrorInvalidValue", None)


def test_launches_have_their_sites(basics):
    lines = ["first launch", "clamp<float><<<", "Cooperative", "KernelEx", "up<<<", "<<<1, 4096"]
    expected = [site("gpu/programs/launches.cu", text) for text in lines]
    assert [launch["site"] for launch in basics.launches] == expected


def test_device_times(basics):
    assert_timed_in_order(basics.launches[:5])
    # The stand-in takes a microsecond for each letter of the symbol.
    assert basics.launches[0]["device_ns"] == 1000 * len("_Z5saxpyifPKfPf")
    assert [device["name"] for device in basics.report["devices"]] == ["stand-in"]


def test_transfers_failures_and_memory(basics):
    assert basics.transfers("bytes") == {"to_device": 16384, "to_host": 16384, "fill": 16384}
    assert {row["function"]: row["error"] for row in basics.report["failures"]} == {
        "cudaLaunchKernel": "cudaErrorInvalidValue",
        "cudaMalloc": "cudaErrorMemoryAllocation",
    }
    assert [row["first"] for row in basics.report["unreleased"]] == ["buf#2"]
    assert basics.report["processes"][0]["peak_device_bytes"] == 32768


def test_launches_know_their_nvtx_range(basics):
    assert [launch.get("range") for launch in basics.launches[:2]] == ["setup", None]


@pytest.fixture(scope="module")
def count_stored_modules(tmp_path_factory):
    """The cubins of module.cu are of one size, and dwarf the rest of a trace."""

    def size(trace):
        return sum(path.stat().st_size for path in trace.glob("*.calls"))

    one = size(Recording(tmp_path_factory.mktemp("cuda"), "driver_scenes", "capture").path)
    return lambda trace: round(size(trace) / one)


def test_modules_whose_kernels_have_one_name(trace, count_stored_modules):
    run = Recording(trace, "driver_scenes", "modules")
    assert run.output == "handle reused: 1\n"
    assert [arguments(launch) for launch in run.launches] == [
        FIRST_MODULE,
        {"cells": "buf#1", "steps": 1},
        {"cells": "buf#1", "steps": 2},
    ]
    assert [launch["site"] for launch in run.launches[:2]] == [
        site("cuda/driver_scenes.cpp", comment) for comment in ("// extra", "// configured")
    ]
    assert count_stored_modules(trace) == 2


@pytest.mark.parametrize("loading", ["LAZY", "EAGER"])
def test_libraries_whose_kernels_have_one_name(trace, count_stored_modules, loading):
    run = Recording(trace, "driver_scenes", "libraries", CUDA_MODULE_LOADING=loading)
    assert [arguments(each) for each in run.launches] == [
        FIRST_MODULE,
        {"cells": "buf#1", "steps": 1},
    ]
    assert count_stored_modules(trace) == 2


def test_a_kernel_that_is_in_many_cubins_does_not_mislead_about_its_neighbours(trace):
    shared, neighbour = Recording(trace, "driver_scenes", "questions").launches
    assert arguments(shared) == {"out": "buf#1", "value": 1}
    assert arguments(neighbour) == {"sums": "buf#1", "amount": 2}


def test_a_kernel_never_gets_the_code_of_a_namesake(trace):
    run = Recording(trace, "driver_scenes", "namesakes")
    assert "unused" not in arguments(run.launches[0])
    assert "cannot be told apart" in run.summary


def test_a_driver_that_cannot_tell_the_layout_of_parameters(trace, basics):
    run = Recording(trace, "launches", STAND_IN_DRIVER_VERSION=12020, LD_PRELOAD="libcupti.so.13")
    assert list(map(arguments, run.launches)) == list(map(arguments, basics.launches))


def test_graphs_count_as_launched_with_their_updates(trace):
    run = Recording(trace, "graphs")
    amounts = [arguments(launch).get("amount") for launch in run.launches]
    assert amounts == [1, None, 2, 10, None, 11, 100, 11, 1, None, 2]
    assert [launch["launch"] for launch in run.launches] == list(range(1, 12))
    assert_timed_in_order(run.launches)
    times = {(launch["kernel"], launch["device_ns"]) for launch in run.launches}
    assert times == {("add", 1000 * len("_Z3addfPf")), ("twice", 1000 * len("_Z5twicePf"))}
    assert len(run.calls_to("cudaLaunchKernel")) == 6
    assert arguments(run.calls_to("cudaGraphGetNodes")[0])["nodes"] == [f"node#{n}" for n in "1234"]
    assert run.transfers("count") == {"on_device": 4, "to_host": 1, "fill": 1}


def test_a_captured_launch_with_a_configuration_is_only_a_call(trace):
    run = Recording(trace, "driver_scenes", "capture")
    assert [arguments(launch)["steps"] for launch in run.launches] == [5, 6]
    assert_timed_in_order(run.launches)
    assert [(kernel["launches"], kernel["timed"]) for kernel in run.report["kernels"]] == [(2, 2)]


def test_captured_work_is_not_in_flight_at_a_crash(trace):
    run = Recording(trace, "driver_scenes", "crash-in-capture", status=-signal.SIGABRT)
    assert run.calls_to("cuLaunchKernelEx") and run.report["processes"][0]["in_flight"] == []


def test_threads(trace):
    run = Recording(trace, "driver_scenes", "threads")
    assert sorted(launch["launch"] for launch in run.launches) == list(range(1, 10001))
    assert sorted(arguments(each)["steps"] for each in run.launches) == sorted([*range(2500)] * 4)
    assert run.report["kernels"][0]["timed"] == 10000


@pytest.mark.parametrize(
    "how, launches, timed", [("fork", 100, 100), ("fault", 101, 100), ("reset", 101, 101)]
)
def test_endings(trace, how, launches, timed):
    run = Recording(trace, "endings", how)
    (kernel,) = run.report["kernels"]
    assert (kernel["launches"], kernel["timed"]) == (launches, timed)
    assert all(process["complete"] for process in run.report["processes"])


def test_a_crash_keeps_every_launch_and_the_times_of_finished_work(trace):
    run = Recording(trace, "endings", "busy", status=-signal.SIGABRT, compare=False)
    timed = [launch["device_ns"] is not None for launch in run.launches]
    # About half have finished; a busy machine moves that both ways.
    assert len(timed) == 100 and 20 < sum(timed) < 100
    assert timed == sorted(timed, reverse=True)
    (process,) = run.report["processes"]
    assert not process["complete"] and "spin" in process["in_flight"]


def test_a_hang_leads_from_the_default_stream_to_another(trace):
    with hung(trace, BUILT / "endings", "hang", env=on_stand_ins()["env"]):
        blocked = blocked_by(trace, "unfinished")
    assert blocked["call"] == "cudaStreamSynchronize"
    assert chain(blocked) == [
        ("launch", "spin", 102, "queued"),
        ("launch", "spin", 101, "unfinished"),
    ]
    assert [link["queue"] for link in blocked["waits_for"]] == ["the default stream", "stream#1"]


def test_calls_after_one_that_was_left_by_longjmp(tmp_path, trace):
    source = """
        #include <setjmp.h>
        #include <signal.h>
        int cudaMalloc(void**, long), cudaMemcpy(void*, void*, long, int), cudaDeviceSynchronize();
        sigjmp_buf escape;
        void jump(int signal) { siglongjmp(escape, signal); }
        int main(void) {
          void* data;
          cudaMalloc(&data, 4096);
          signal(SIGSEGV, jump);
          if (sigsetjmp(escape, 1) == 0) return cudaMemcpy(data, (void*)4096, 4096, 1) + 1;
          return cudaDeviceSynchronize();
        }"""
    flags = BUILT / "cudart" / "libcudart.so", f"-Wl,-rpath-link,{BUILT / 'cuda'}"
    program = compile_text(source, tmp_path / "program", *flags)
    run = Recording(trace, os.path.relpath(program, BUILT.resolve()))
    assert len(run.calls_to("cudaDeviceSynchronize")) == 1
