"""Settings come from a file, variables and flags, and --dry-run shows their effect."""

import json
import os
import shlex
import tomllib

import pytest
from harness import BUILD, PROGRAMS, execute, gputap, report

LIBRARY = BUILD / "lib/gputap/libgputap.so"


def settings(*options, **more):
    found = json.loads(gputap("config", "--json", *options, **more).stdout)
    return {key: (entry["value"], entry["origin"]) for key, entry in found.items()}


def test_flags_beat_variables_which_beat_the_file(tmp_path):
    text = '\ufeffwait = 1.5\r\nduration = "2s"\r\nranks = 0\r\nlive = true\r\nexclude = "hip"\r\n'
    (tmp_path / "my file").write_text(text)
    env = {"GPUTAP_DURATION": "3s", "GPUTAP_RANKS": 1, "GPUTAP_INCLUDE": '["cuda", "cl*"]'}
    found = settings("--config", "my file", "--ranks=2", "--live=false", env=env, cwd=tmp_path)
    assert [found[key] for key in "wait duration ranks live exclude include quiet".split()] == [
        ("1.5", "my file:1"),
        ("3s", "GPUTAP_DURATION"),
        ("2", "the command line"),
        (False, "the command line"),
        (["hip"], "my file:5"),
        (["cuda", "cl*"], "GPUTAP_INCLUDE"),
        (False, "default"),
    ]


@pytest.mark.parametrize("options", [[], ["--values", "-k", "a'\"\\\n#é", "-k", "", "-o", "x\ty"]])
def test_printed_settings_load_back_the_same(tmp_path, options):
    printed = gputap("config", *options).stdout
    (tmp_path / "saved").write_text(printed)
    again = gputap("config", "--config", tmp_path / "saved").stdout
    expected = {key: value for key, (value, _) in settings(*options).items() if key != "config"}
    assert tomllib.loads(printed) == tomllib.loads(again) == expected


def test_run_follows_the_settings(tmp_path, trace):
    (tmp_path / "saved").write_text(f'output = "{trace}"\nexclude = ["clFlush"]')
    env = {"GPUTAP_CONFIG": tmp_path / "saved", "GPUTAP_QUIET": "yes", "GPUTAP_ROOT": "/opt"}
    assert gputap("run", PROGRAMS / "children", "fork", env=env).stderr == ""
    assert [call["name"] for call in report(trace)["calls"]] == ["clFinish"]


@pytest.mark.parametrize(
    "text, message",
    [
        ("\nduraton = 1", "saved:2: there is no setting 'duraton'; did you mean 'duration'?"),
        ("nonsense = 1", "'gputap config' lists all"),
        ("[run]\nwait = 1", "remove [run]"),
        ("live = 7", "true or false"),
        ("wait = [1, 2]", "not a list"),
        ("wait = 1s", "saved:1: "),
        ("#" * 70000, "is over 64"),
    ],
    ids=range(7),
)
def test_mistakes_in_the_file(tmp_path, text, message):
    (tmp_path / "saved").write_text(text)
    assert message in gputap("run", "--config", "saved", "true", status=2, cwd=tmp_path).stderr
    assert os.listdir(tmp_path) == ["saved"]


@pytest.mark.parametrize(
    "wrong, right", [("OUPTUT", "OUTPUT"), ("RANK", "RANKS"), ("live", "LIVE")]
)
def test_misspelt_variable(wrong, right):
    done = gputap("config", env={f"GPUTAP_{wrong}": 1}, status=2)
    assert f"did you mean GPUTAP_{right}?" in done.stderr


def assignments(text):
    words = shlex.split(text.replace("\\\n", ""))
    count = next(index for index, word in enumerate(words) if "=" not in word)
    return dict(word.split("=", 1) for word in words[:count]), words[count:]


def test_dry_run_prints_exactly_what_changes(tmp_path):
    other = PROGRAMS / "libother_preload.so"
    env = {"LD_PRELOAD": f"{other} {LIBRARY}:{other}", "NVTX_INJECTION64_PATH": "theirs"}
    options = {"env": env, "cwd": tmp_path}
    command = ["env", "-0", "-u", "it's $HOME"]
    planned, words = assignments(
        gputap("run", "--dry-run", "-o", "a b", *command, **options).stdout
    )
    assert words == command and not os.listdir(tmp_path)
    assert planned["LD_PRELOAD"] == f"{LIBRARY}:{other}"
    done = gputap("run", "-qv", "-o", "a b", *command, **options)
    changed = set(done.stdout.split("\0")) - set(execute(*command, **options).stdout.split("\0"))
    announced, _ = assignments(done.stderr)
    assert announced == dict(entry.split("=", 1) for entry in changed)
    assert planned | {"_GPUTAP_SESSION": ""} == announced | {"_GPUTAP_SESSION": ""}


def test_dry_run_shows_where_gputap_goes(tmp_path):
    command = ["srun", "-n", "4", "./app", "app"]
    env = {"GPUTAP_WAIT": "5s"}
    done = gputap("run", "--dry-run", "--launcher", "app", *command, env=env, cwd=tmp_path)
    variables, words = assignments(done.stdout)
    assert (variables, words[:3], words[4]) == ({}, command[:3], "run")
    assert words[-5:] == ["--wait", "5s", "--", "./app", "app"] and not os.listdir(tmp_path)
