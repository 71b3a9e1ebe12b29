"""Records with the host's scanner and with the device's, for comparing them."""

import shutil
import sys

from harness import BUILD, GPUTAP, ROOT, execute, gputap, gputap_json, launches

NOTICE = "which is slower"
PLACES = "host", "device"


def scanned_on(place, folder, *command, options=("--capture",), **how):
    """The buffers of each launch. Since there is no notice, the place is the one asked for."""
    done = gputap("run", "-o", folder / place, "--scan-on", place, *options, "--", *command, **how)
    assert NOTICE not in done.stderr
    keys = "name", "before", "after"
    return [
        [{key: buffer[key] for key in keys} for buffer in launch["buffers"]]
        for launch in launches(folder / place)
    ]


def scan_tensors(folder, library, **how):
    """Runs tensors.py under a gputap whose injected library has the hook that it calls."""
    (folder / "lib/gputap").mkdir(parents=True)
    (folder / "bin").mkdir()
    for file in (BUILD / "lib/gputap").iterdir():
        hooked = BUILD / "tests/scan/libinject_with_hook.so"
        (folder / "lib/gputap" / file.name).symlink_to(
            hooked if file.name == "libgputap.so" else file
        )
    command = sys.executable, ROOT / "tests/scan/tensors.py", library
    options = "--capture", "-o", folder / "trace"
    done = execute(shutil.copy(GPUTAP, folder / "bin"), "run", *options, "--", *command, **how)
    assert done.stdout == "88 views; device 0\n" and NOTICE not in done.stderr
    found = gputap_json("report", folder / "trace")
    assert found["kernels"] == []
    assert {row["kind"]: row["count"] for row in found["transfers"]} == {"to_device": 8}
