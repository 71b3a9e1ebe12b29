"""OpenCL command buffers, and other ways to enqueue work, on Debian's PoCL and a current one."""

import json
import re
import signal
from pathlib import Path

import pytest
from harness import (
    BUILD,
    PROGRAMS,
    ROOT,
    SOURCES,
    arguments,
    call_counts,
    environment,
    execute,
    gputap,
    launches,
    report,
    show_json,
    site,
)

DEFINES = ["-DCL_TARGET_OPENCL_VERSION=300", "-DCL_USE_DEPRECATED_OPENCL_1_0_APIS"]


class Driver:
    """The test program, built with one driver's headers and run on that driver."""

    def __init__(self, prefix, folder):
        self.include = prefix / "include"
        self.env = (
            {} if prefix == Path("/usr") else {"OCL_ICD_VENDORS": prefix / "etc/OpenCL/vendors"}
        )
        self.program = folder / "command_buffers"
        source = SOURCES / "command_buffers.c"
        flags = [*DEFINES, "-g", "-w", "-I", self.include, "-I", ROOT / "examples"]
        execute("cc", *flags, source, "-o", self.program, "-lOpenCL")

    def record(self, trace, scene, *options, env={}):
        """Also checks that the program prints what it does untraced."""
        command, env = (self.program, scene), self.env | env
        done = gputap("run", "-q", *options, "-o", trace, "--", *command, env=env)
        assert done.stdout == execute(*command, env=env).stdout
        return done.stdout

    def check(self, trace, scene, status, *options, env={}):
        words = ("check", *options, "-o", trace, "--", self.program, scene)
        done = gputap(*words, env=self.env | env, status=status)
        return done.stdout + done.stderr


@pytest.fixture(scope="module")
def debian(tmp_path_factory):
    return Driver(Path("/usr"), tmp_path_factory.mktemp("debian"))


@pytest.fixture(scope="module")
def current(tmp_path_factory):
    return Driver(environment("pocl7"), tmp_path_factory.mktemp("current"))


@pytest.fixture(params=["debian", "current"])
def driver(request):
    return request.getfixturevalue(request.param)


def layer(version):
    library = PROGRAMS / "libcommand_buffer_layer.so"
    return {"OPENCL_LAYERS": library, "COMMAND_BUFFER_VERSION": version}


def first_nan(trace):
    return json.loads(gputap("check", "--json", trace, status=1).stdout)["first"]


def test_signatures_match_the_headers(driver, tmp_path):
    header = (driver.include / "CL/cl_ext.h").read_text()
    is_current = "CL_KHR_COMMAND_BUFFER_EXTENSION_VERSION" in header
    source = '#include <stddef.h>\n#include "inject/opencl/api.h"\n'
    flags = [*DEFINES, "-DCL_ENABLE_BETA_EXTENSIONS", "-I", driver.include, "-I", ROOT / "src"]
    declared = execute("cc", *flags, "-E", "-xc", "-", input=source).stdout
    ours = sorted(re.findall(r"(cl\w+)(_since_\w+)", declared), reverse=not is_current)
    theirs = re.findall(r"^(cl(?:Command\w+|\w+CommandBuffer\w*|\w+Mutable\w+)KHR)\(", header, re.M)
    assert len(theirs) >= 17
    # The first version took a pointer to a struct of its own, whose layout is compared below.
    for name in set(theirs) - (set() if is_current else {"clUpdateMutableCommandsKHR"}):
        same = f"__builtin_types_compatible_p(typeof({name}), typeof({name}{dict(ours)[name]}))"
        source += f'_Static_assert({same}, "{name}");\n'
    config = ("DispatchConfig", "") if is_current else ("ChainedDispatchConfig", "config.")
    fields = (
        "command num_args num_svm_args arg_list arg_svm_list global_work_offset local_work_size"
    )
    layouts = [("cl_mutable_dispatch_config_khr", *config, fields)]
    layouts += [("cl_mutable_dispatch_arg_khr", "DispatchArgument", "", "arg_size arg_value")]
    if not is_current:
        fields = "num_mutable_dispatch mutable_dispatch_list"
        layouts += [("cl_mutable_base_config_khr", "MutableBaseConfig", "", fields)]
    for vendor, own, path, fields in layouts:
        source += f"_Static_assert(sizeof({vendor}) == sizeof({own}));\n"
        for field in fields.split():
            source += (
                f"_Static_assert(offsetof({vendor}, {field}) == offsetof({own}, {path}{field}));\n"
            )
    execute("cc", *flags, "-fsyntax-only", "-xc", "-", input=source)


def test_wrappers_build_with_current_headers(current, tmp_path):
    flags = [*DEFINES, f"-I{current.include}", f"-I{ROOT / 'src'}"]
    generator = BUILD / "lib/gputap/gputap-apigen"
    execute(generator, ROOT / "src/inject/opencl/overlay.toml", tmp_path, tmp_path / "api", *flags)
    execute("c++", "-std=c++20", "-w", "-fsyntax-only", *flags, tmp_path / "wrappers.cpp")
    assert "wrap_clCommandCopyBufferKHR_since_0_9_0" in (tmp_path / "wrappers.cpp").read_text()


def test_transfers_keep_their_arguments(driver, trace):
    driver.record(trace, "transfers")
    (copy,) = [line for line in show_json(trace) if line.get("name") == "clCommandCopyBufferKHR"]
    assert (arguments(copy)["dst_offset"], arguments(copy)["size"]) == (32, 64)


def test_kernels_are_counted_and_the_buffer_is_timed(driver, trace):
    driver.record(trace, "several")
    lines = launches(trace)
    assert [line["launch"] for line in lines] == list(range(1, 8))
    seen = [(line["kernel"], *arguments(line).values()) for line in lines[1:]]
    assert seen == [("clear", "buf#2", 1), ("divide", "buf#1", 0), ("divide", "buf#1", 2)] * 2
    assert "#3 divide<<<256, 64>>>" in gputap("show", trace).stdout
    assert "not seen to finish" not in gputap("show", trace).stdout
    graphs = report(trace)["graphs"]
    assert graphs["launches"] == 2 and graphs["device_ns"] > 0


def test_arguments_are_those_that_the_driver_used(driver, trace):
    """PoCL 3.1 takes them when the buffer is enqueued, and PoCL 7 when the kernel is added."""
    total = int(driver.record(trace, "set-later").split()[-1])
    assert arguments(launches(trace)[1])["to"] * 256 == total


def test_a_kernel_that_is_alone_is_checked_like_any_launch(driver, tmp_path):
    driver.check(tmp_path / "clean", "clean", 0)
    text = driver.check(tmp_path / "alone", "alone", 1)
    assert f"Launch #2 of divide at {site('command_buffers.c', 'added')} wrote" in text
    gputap("replay", tmp_path / "alone", "--launch", 2, env=driver.env)


def test_a_fault_lies_in_the_buffer_and_check_tells_where(current, tmp_path):
    plain, checked = tmp_path / "plain", tmp_path / "checked"
    gputap("run", "-o", plain, current.program, "fault", env=current.env, status=-signal.SIGSEGV)
    suspects = report(plain)["processes"][0]["fault"]["launches"]
    assert [each["launch"] for each in suspects if each["graph_site"]] == [2, 3, 4]
    assert "it was launch #3 of clear at command_buffers.c" in current.check(checked, "fault", 3)


def test_each_of_several_commands_is_checked_by_itself(driver, trace):
    driver.check(trace, "several", 1)
    first = first_nan(trace)
    assert (first["launch"], first["kernel"], first["inputs_finite"]) == (3, "divide", True)
    assert launches(trace)[2]["graph_site"] == site("command_buffers.c", "enqueue")
    gputap("replay", trace, "--launch", 3, env=driver.env)


def test_a_nan_that_a_later_command_overwrites_is_found(driver, tmp_path):
    assert "Launch #3 of divide" in driver.check(tmp_path / "all", "hidden", 1)
    driver.check(tmp_path / "others", "hidden", 0, "--kernel", "copy")
    driver.record(tmp_path / "values", "hidden", "--values")
    assert first_nan(tmp_path / "values")["launch"] == 3


@pytest.mark.parametrize("scene", ["mixed", "gated"])
def test_copies_and_fills_keep_their_places_among_the_kernels(driver, scene, trace):
    driver.record(trace, scene, "--capture")
    seen = [line["buffers"][0]["before"]["first"][6:10] for line in launches(trace)[1:]]
    assert seen == [[6, 7, 3, 3], [1, 1, 3, 3]]


def test_a_shape_is_updated(current, trace):
    current.record(trace, "resize", "--values")
    shapes = re.findall(r"divide<<<(.*?)>>>", gputap("show", trace).stdout)
    assert shapes == ["256, 64", "128, 64"]


@pytest.mark.parametrize("name, version", [("debian", "0x9001"), ("current", "0x9006")])
def test_arguments_are_updated(request, name, version, trace):
    """On the layer, as no PoCL can."""
    request.getfixturevalue(name).record(trace, "update", "--values", env=layer(version))
    seen = [tuple(arguments(line).values()) for line in launches(trace)[1:]]
    assert seen == [("buf#1", 2), ("buf#2", 0)]
    assert "#3 divide<<<128, 64>>>(float* data=buf#2 [" in gputap("show", trace).stdout


def test_a_remapped_buffer_has_the_kernels_of_its_original(current, trace):
    assert "Launch #2 of divide" in current.check(trace, "remap", 1)


@pytest.mark.parametrize("version", ["0x9063", "0x400000"])
def test_an_unknown_version_is_passed_through(driver, version, tmp_path):
    driver.record(tmp_path / "run", "transfers", env=layer(version))
    assert "clCommandCopyBufferKHR" not in call_counts(report(tmp_path / "run"))
    text = driver.check(tmp_path / "check", "alone", 3, env=layer(version))
    assert "version of cl_khr_command_buffer" in text


def test_an_unknown_function_counts_once_it_is_called(current, tmp_path):
    current.record(tmp_path / "run", "unknown")
    assert "clEnqueueSVMMemcpyRectPOCL" in current.check(tmp_path / "called", "unknown", 3)
    current.check(tmp_path / "looked-up", "looked-up", 0)


def test_a_native_kernel_is_a_launch_that_is_skipped(driver, trace):
    assert "native kernel" in driver.check(trace, "native", 3)
    assert [line["kernel"] for line in launches(trace)] == ["copy", "(native kernel)"]
