"""Signals reach a traced command once, and job control works as it does untraced."""

import os
import pty
import select
import shlex
import signal
from pathlib import Path

import pytest
from harness import GPUTAP, PROGRAMS, children_of, execute, record, started, state_of, wait_until

SIGNALS = PROGRAMS / "signals"


@pytest.fixture
def job(trace):
    with started(GPUTAP, "run", "-q", "-o", trace, SIGNALS) as job:
        assert job.stdout.readline() == "ready\n"
        wait_until(lambda: "signal-witness" in children_of(job.pid))
        yield job


def next_signal(job):
    assert select.select([job.stdout], [], [], 20)[0], "no signal arrived"
    return int(job.stdout.readline())


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_each_signal_arrives_once(job, send):
    # Real-time signals queue, so a second copy cannot merge with the first.
    for number in [signal.SIGINT, signal.SIGHUP, signal.SIGUSR1, *[signal.SIGRTMIN] * 20]:
        send(job.pid, number)
        assert next_signal(job) == number
        os.kill(job.pid, signal.SIGRTMAX)
        assert next_signal(job) == signal.SIGRTMAX
    send(job.pid, signal.SIGTERM)
    assert (job.stdout.read(), job.wait()) == ("", 42)


def test_signal_to_all_that_look_like_gputap(job):
    """As `pkill -f 'gputap run'` sends it."""
    for pid in [*children_of(job.pid).values(), job.pid]:
        if b"gputap\0run\0" in Path(f"/proc/{pid}/cmdline").read_bytes():
            os.kill(pid, signal.SIGUSR1)
    assert next_signal(job) == signal.SIGUSR1


def test_stopping_the_group_and_continuing_gputap(job):
    os.killpg(job.pid, signal.SIGSTOP)
    children = children_of(job.pid)
    group = [job.pid, children["signals"], children["signal-witness"]]
    wait_until(lambda: all(state_of(pid) == "T" for pid in group))
    os.kill(job.pid, signal.SIGCONT)
    assert next_signal(job) == signal.SIGCONT
    job.terminate()
    assert (job.stdout.read(), job.wait()) == ("", 42)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL, signal.SIGPIPE, signal.SIGQUIT])
def test_gputap_dies_as_the_command_did(trace, number):
    script = f"kill -{number} $$"
    record(trace, "env", "--default-signal", "sh", "-c", script, status=-number)


def test_ignored_and_blocked_signals_are_inherited(trace):
    launcher = ["env", "--ignore-signal=HUP,CHLD,PIPE", "--block-signal=USR2"]
    command = ["grep", "^Sig[BI]", "/proc/self/status"]
    traced = execute(*launcher, GPUTAP, "run", "-o", trace, *command)
    assert traced.stdout == execute(*launcher, *command).stdout


def test_keys_on_a_terminal(trace):
    shell, terminal = pty.fork()
    if shell == 0:
        os.execvp("env", ["env", "--default-signal", "HISTFILE=", "bash", "--norc", "-i"])

    def type_and_await(keys, wanted):
        os.write(terminal, keys.encode())
        screen = ""
        while wanted not in screen:
            assert select.select([terminal], [], [], 20)[0], screen
            screen += os.read(terminal, 4096).decode()
        return screen

    try:
        command = shlex.join(map(str, [GPUTAP, "run", "-q", "-o", trace, SIGNALS]))
        type_and_await(command + "\n", "ready\r\n")
        type_and_await("\x03", "2\r\n")
        assert "2\r\n" not in type_and_await("\x1a", "Stopped")
        type_and_await("fg\n", "18\r\n")
        os.kill(children_of(shell)["gputap"], signal.SIGTERM)
        type_and_await("echo status $?\n", "status 42")
    finally:
        for pid in children_of(shell).values():
            os.killpg(pid, signal.SIGKILL)
        os.kill(shell, signal.SIGKILL)
        os.waitpid(shell, 0)
        os.close(terminal)
