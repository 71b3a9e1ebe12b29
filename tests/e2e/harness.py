"""Paths and process helpers that the end-to-end tests share."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GPUTAP_BUILD", ROOT / "build"))
GPUTAP = BUILD / "bin" / "gputap"


def execute(*command, status=0, env=None, timeout=300, **options):
    """Runs a command with `env` added, and checks its status unless `status` is None."""
    done = subprocess.run(
        [str(word) for word in command],
        env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=timeout,
        **options,
    )
    assert status in (None, done.returncode), f"{command}: {done.returncode}\n{done.stderr}"
    return done


def gputap(*arguments, **options):
    return execute(GPUTAP, *arguments, **options)


def gputap_json(verb, *arguments):
    return json.loads(gputap(verb, "--json", *arguments).stdout)
