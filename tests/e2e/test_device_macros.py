"""A kernel's types are those that its driver compiled, or else unknown."""

import pytest
from harness import PROGRAMS, environment, gputap, launches

# The bits of an integer -1 are a NaN's, so a wrong type either invents a NaN or misses one.
KERNEL = "kernel void work(global real* data) { data[5] = (real)1 / 2 > 0 ? NAN : -1.0f; }"
FLOAT, INT = "typedef float real;", "typedef int real;"


def choice(condition, then=FLOAT, otherwise=INT):
    return f"#if {condition}\n{then}\n#else\n{otherwise}\n#endif\n"


@pytest.fixture(params=["debian", "current"])
def driver(request):
    is_current = request.param == "current"
    return {"OCL_ICD_VENDORS": environment("pocl7") / "etc/OpenCL/vendors"} if is_current else {}


def check(trace, head, status, options="", env=None, kernel=KERNEL):
    command = (PROGRAMS / "given_kernel", options, "-", f"{head}\n{kernel}")
    gputap("check", "-o", trace, "--", *command, status=status, env=env)
    return [argument["type"] for argument in launches(trace)[0]["args"]]


@pytest.mark.parametrize(
    "head, options, wanted",
    [
        (choice("defined(cl_khr_fp16)", "typedef half real;", FLOAT), "", "float"),
        (choice("defined cl_khr_fp64"), "", "float"),
        (choice("__OPENCL_VERSION__ >= CL_VERSION_2_0"), "", "float"),
        (choice("__OPENCL_VERSION__ < 200"), "", "int"),
        (choice("__OPENCL_C_VERSION__ == 120"), "-cl-std=CL1.2", "float"),
        (choice("defined(__opencl_c_pipes)"), "-cl-std=CL3.0", "int"),
        (choice("defined(__CUDACC__) || defined(USE_FLOAT)"), "", "int"),
        (choice("defined(__OPENCL_C_VERSION__)"), "", "float"),
        (choice("defined(_WIDE)"), "-D_WIDE", "float"),
        ("#ifndef __GUARD_H__\n#define __GUARD_H__ 1\n" + FLOAT + "\n#endif", "", "float"),
        # Nothing that the kernel takes depends on these.
        (
            choice("defined(__x86_64__)", "int f(void) { return 1; }", "#define G") + FLOAT,
            "",
            "float",
        ),
        ("/*\n#ifdef __SPIR__\n*/\n// \\\n#ifdef __SPIR__\n" + FLOAT, "", "float"),
    ],
)
def test_macros_that_the_device_tells_of(driver, trace, head, options, wanted):
    assert check(trace, head, int(wanted == "float"), options, driver) == [f"{wanted}*"]


@pytest.mark.parametrize(
    "head",
    [
        choice("defined(__x86_64__)"),
        choice("defined(__SPIR__)").replace("\n", "\r\n"),
        choice("__OPENCL_C_VERSION__ >= 200"),
        "#define IS_NEW (__clang_major__ > 20)\n" + choice("IS_NEW"),
        "#ifdef __x86_64__\n#define WIDE\n#endif\n" + choice("defined(WIDE)"),
        choice("0", "", "").replace(
            "#else", f"#elif POCL_DEVICE_ADDRESS_BITS\n{FLOAT}\n#else\n{INT}"
        ),
        choice("defined(__x86_64__)", "#define T float", "#define T int") + "typedef T real;",
        choice("defined(__x86_64__)").replace("real", "base") + "typedef base real;",
        "typedef\n" + choice("defined(__x86_64__)", "float", "int") + "real;",
    ],
)
def test_a_type_that_only_the_driver_knows_is_unknown(trace, head):
    assert check(trace, head, 3) == ["real*"]


def test_only_the_types_that_depend_on_such_a_macro_are_unknown(trace):
    head = "typedef struct {\n#ifdef __x86_64__\nint n;\n#endif\nfloat x; } Item;\n" + FLOAT
    kernel = "kernel void work(global Item* items, global real* data) { items[0].x = 1; }"
    assert check(trace, head, 3, kernel=kernel) == ["Item*", "float*"]


def test_options_from_the_environment_count(trace):
    env = {"POCL_EXTRA_BUILD_FLAGS": "-DUSE_FLOAT"}
    assert check(trace, choice("defined(USE_FLOAT)"), 1, env=env) == ["float*"]


def test_the_trace_reads_the_same_without_the_device(trace, tmp_path):
    check(trace, choice("__OPENCL_VERSION__ >= 200"), 1)
    no_driver = {"OCL_ICD_VENDORS": tmp_path}
    assert "float* data" in gputap("show", trace, env=no_driver).stdout
