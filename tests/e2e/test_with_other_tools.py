"""Programs under sanitizers and Valgrind run as they do untraced."""

import pytest
from apis import compile_text, need
from harness import PROGRAMS, call_counts, execute, gputap, record, report

# Random addresses can defeat the sanitizers.
FIXED_ADDRESSES = ["setarch", "-R"]
ONE_CALL = """
#include <stdlib.h>
#include <string.h>
void* clGetExtensionFunctionAddress(const char* name);
int clSetKernelArg(void* kernel, unsigned index, size_t size, const void* value);
char* kept;
int main(void) {
  kept = malloc(12);
  strcpy(kept, "none");
  clGetExtensionFunctionAddress(kept);
  clSetKernelArg(NULL, 0, 12, kept);
  clSetKernelArg(NULL, 0, 8, (void*)4096);
  return system("true");
}"""
CALLS = {"clGetExtensionFunctionAddress": 1, "clSetKernelArg": 2}


@pytest.fixture
def no_drivers(tmp_path):
    """What the tools say of a driver is not the subject."""
    (tmp_path / "vendors").mkdir()
    return {"OCL_ICD_VENDORS": tmp_path / "vendors"}


def runs_quietly(*command, **options):
    done = execute(*command, status=None, **options)
    if done.returncode != 0 or done.stderr != "":
        pytest.skip(f"this tool does not pass the untraced program here: {done.stderr[:200]}")


@pytest.mark.parametrize(
    "start",
    [
        ["sh", "-c", 'ASAN_OPTIONS=detect_leaks=0 "$0"'],
        ["sh", "-c", 'unset ASAN_OPTIONS; "$0"'],
        ["env", "ASAN_OPTIONS=verify_asan_link_order=1"],
        ["env", "ASAN_OPTIONS="],
    ],
)
def test_asan_options_set_on_the_way(tmp_path, trace, no_drivers, start):
    program = compile_text(ONE_CALL, tmp_path / "program", "-fsanitize=address", "-lOpenCL")
    runs_quietly(*FIXED_ADDRESSES, *start, program, env=no_drivers)
    assert record(trace, *FIXED_ADDRESSES, *start, program, env=no_drivers).stderr == ""
    assert call_counts(report(trace)) == CALLS


def test_asan_options_of_the_program_are_kept(trace):
    done = record(trace, "env", "ASAN_OPTIONS=exitcode=7", "printenv", "ASAN_OPTIONS")
    assert done.stdout == "exitcode=7:verify_asan_link_order=0\n"


@pytest.mark.parametrize("options", [[], ["--exec"], ["--values"]])
@pytest.mark.parametrize(
    "compiler, sanitizer",
    [("cc", "leak"), ("cc", "undefined"), ("clang", "address"), ("clang", "memory")],
)
def test_other_sanitizers(tmp_path, trace, no_drivers, compiler, sanitizer, options):
    need(compiler)
    flags = f"-fsanitize={sanitizer}", "-lOpenCL"
    command = *FIXED_ADDRESSES, compile_text(ONE_CALL, tmp_path / "p", *flags, compiler=compiler)
    runs_quietly(*command, env=no_drivers)
    assert gputap("run", "-qo", trace, *options, *command, env=no_drivers).stderr == ""
    assert call_counts(report(trace)) == CALLS


@pytest.mark.parametrize("verb", [["check"], ["run", "-q", "--capture"]])
def test_reading_buffers_is_no_race(trace, verb):
    command = *FIXED_ADDRESSES, PROGRAMS / "linked_with_thread_sanitizer"
    runs_quietly(*command)
    assert "ThreadSanitizer" not in gputap(*verb, "-o", trace, "--", *command).stderr


@pytest.mark.parametrize("options", [[], ["--exec"], ["--capture"]])
def test_valgrind(tmp_path, trace, no_drivers, options):
    need("valgrind")
    program = compile_text(ONE_CALL, tmp_path / "program", "-lOpenCL")
    command = "valgrind", "-q", "--leak-check=full", program
    runs_quietly(*command, env=no_drivers)
    assert gputap("run", "-qo", trace, *options, *command, env=no_drivers).stderr == ""
    assert call_counts(report(trace)) == CALLS


@pytest.mark.parametrize("tool", ["helgrind", "drd"])
def test_valgrind_sees_no_race_in_the_recording(tmp_path, trace, no_drivers, tool):
    need("valgrind")
    source = """
        #include <pthread.h>
        int clFlush(void* queue);
        void* call(void* queue) { for (int i = 0; i < 5000; ++i) clFlush(queue); return 0; }
        int main(void) {
          pthread_t threads[3];
          call(0);
          for (int i = 0; i < 3; ++i) pthread_create(&threads[i], 0, call, 0);
          for (int i = 0; i < 3; ++i) pthread_join(threads[i], 0);
        }"""
    command = "valgrind", "-q", f"--tool={tool}", compile_text(source, tmp_path / "p", "-lOpenCL")
    runs_quietly(*command, env=no_drivers)
    assert record(trace, *command, env=no_drivers).stderr == ""
    assert call_counts(report(trace)) == {"clFlush": 20000}
