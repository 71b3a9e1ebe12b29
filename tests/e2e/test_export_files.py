"""An export is whole or absent, replaces nothing, and says when it is too large to open."""

import contextlib
import gzip
import os
import pty
import resource
import select
import signal
import subprocess

import pytest
from harness import GPUTAP, PROGRAMS, gputap, record, started, state_of, wait_until
from readers import export

FORMATS = ["perfetto", "chrome", "sqlite", "csv"]


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Two million calls."""
    folder = tmp_path_factory.mktemp("large")
    (folder / "counts").write_bytes(bytes(24))
    record(folder / "trace", PROGRAMS / "counted_calls", folder / "counts", 1_000_000)
    return folder / "trace"


@contextlib.contextmanager
def under_way(trace, kind, file, **options):
    """An export that is stopped with a part of its draft written."""
    with started(GPUTAP, "export", trace, "--format", kind, "-o", file, **options) as job:
        wait_until(lambda: any(draft.stat().st_size for draft in file.parent.iterdir()))
        job.send_signal(signal.SIGSTOP)
        wait_until(lambda: state_of(job.pid) == "T")
        assert not file.exists()
        yield job


@pytest.mark.parametrize("kind", ["chrome", "sqlite"])
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_nothing(large, tmp_path, kind, ending):
    def as_in_a_terminal():
        signal.signal(ending, signal.SIG_DFL)

    with under_way(large, kind, tmp_path / "out", preexec_fn=as_in_a_terminal) as job:
        job.send_signal(ending)
        job.send_signal(signal.SIGCONT)
        assert job.wait(60) == -ending
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("options", [[], ["--time", "0s-0s"]], ids=["midway", "at the end"])
def test_a_write_that_fails_leaves_nothing(large, tmp_path, kind, options):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10 if options else 1_000_000,) * 2)

    command = "export", large, "--format", kind, "-o", "out", *options
    done = gputap(*command, cwd=tmp_path, preexec_fn=limit, status=2)
    assert "gputap: cannot write out: " in done.stderr and not list(tmp_path.iterdir())


def test_nothing_is_replaced(heat, large, tmp_path):
    file = tmp_path / "out"
    with under_way(large, "csv", file) as job:
        file.write_text("mine")
        job.send_signal(signal.SIGCONT)
        assert job.wait(60) == 2
    assert list(tmp_path.iterdir()) == [file]
    (tmp_path / "link").symlink_to("absent")
    for name in ("out", "link"):
        done = gputap("export", heat, "--format", "sqlite", "-o", name, cwd=tmp_path, status=2)
        assert f"{name} exists" in done.stderr
    assert file.read_text() == "mine" and not (tmp_path / "absent").exists()


def test_gzip_and_standard_output(heat, tmp_path):
    plain = export(heat, "chrome").read_text()
    gputap("export", heat, "--format", "chrome", "-o", tmp_path / "out.json.gz")
    assert gzip.decompress((tmp_path / "out.json.gz").read_bytes()).decode() == plain
    done = gputap("export", heat, "--format", "chrome", "-o", "-")
    assert (done.stdout, done.stderr) == (plain, "")


@pytest.mark.parametrize(
    "options, message",
    [
        ("--format json -o out", "choose perfetto, chrome, sqlite, csv"),
        ("--format sqlite -o -", "needs a path"),
        ("--format csv -o .", "is a directory"),
        ("--format csv -o absent/out", "cannot create absent/out: No such file"),
        ("--format sqlite -o absent/out", "cannot create absent/out: No such file"),
        ("--format csv -o out --time soon", "cannot read '--time soon'"),
        ("--format csv -o out --ranks 3", "no process in"),
        ("--format folded -o out --time 1s-", "leave the filters out"),
        ("--format source -o out --launch 1 --kernel ignite", "covers one launch"),
    ],
)
def test_refusals(heat, tmp_path, options, message):
    assert message in gputap("export", heat, *options.split(), cwd=tmp_path, status=2).stderr
    assert not list(tmp_path.iterdir())


def test_too_large_for_its_viewers(large):
    def message(kind, *options):
        command = [GPUTAP, "export", large, "--format", kind, "-o", "-", *options]
        done = subprocess.run(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True
        )
        return done.stderr.decode()

    (line,) = message("chrome").splitlines()
    assert "Chrome's viewers take about 256 MiB; use --format perfetto" in line and "--time" in line
    assert "2,000,000 rows, and spreadsheets take 1,048,575" in message("csv")
    assert message("perfetto") == ""
    assert message("chrome", "--function", "absent") == "gputap: no call or launch matches\n"


def test_progress_on_a_terminal(large, tmp_path):
    screen, terminal = pty.openpty()
    with under_way(large, "perfetto", tmp_path / "out", stderr=terminal) as job:
        with pytest.raises(subprocess.TimeoutExpired):
            job.wait(0.25)
        job.send_signal(signal.SIGCONT)
        assert job.wait(60) == 0
    shown = ""
    while select.select([screen], [], [], 0.1)[0]:
        shown += os.read(screen, 65536).decode()
    assert shown.startswith("\rexporting: ") and shown.endswith("% of 2,000,000 calls\r\x1b[K")
