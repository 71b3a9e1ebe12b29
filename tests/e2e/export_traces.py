"""The traces that the tests of exports share."""

import os
import shutil

import pytest
from harness import BUILD, ROOT, execute, gputap, record

MARKERS = ROOT / "tests" / "markers"
NAMES = [
    '"quoted", \\ and <b>bold</b>',
    "=HYPERLINK(A1)",
    "+1",
    "-2+3",
    "@SUM(A1)",
    "\t=1",
    " =1",
    "'); DROP TABLE ranges; --",
    "two\r\nlines\x1b[2J",
    "größe 😀",
    os.fsdecode(b"latin \xe9 1"),
]
READABLE_NAMES = [os.fsencode(name).decode(errors="replace") for name in NAMES]


@pytest.fixture(scope="module")
def heat(tmp_path_factory):
    trace = tmp_path_factory.mktemp("heat") / "heat.gputap"
    record(trace, BUILD / "examples" / "heat", 100)
    return trace


@pytest.fixture(scope="module")
def tangled(tmp_path_factory):
    """Records a scene of tangled.c."""
    folder = tmp_path_factory.mktemp("tangled")
    shared, source = ["cc", "-shared", "-fPIC", "-o"], MARKERS / "tangled.c"
    execute(*shared, folder / "libroctx64.so", MARKERS / "roctx_stand_in.c")
    execute(*shared, folder / "libtangled.so", "-DLIBRARY", source)
    libraries = [f"-L{folder}", f"-Wl,-rpath,{folder}", "-lroctx64", "-ltangled"]
    execute("cc", source, *libraries, "-o", folder / "tangled")

    def run(trace, *words, status=0):
        api = f"{MARKERS / 'tangled.h'}:libtangled.so"
        command = ["run", "-q", "-o", trace, "--api", api, folder / "tangled", *words]
        gputap(*command, status=status, env={"XDG_CACHE_HOME": folder})
        return trace

    return run


def from_hardware(name, folder):
    shutil.unpack_archive(ROOT / f"tests/gpu/traces/{name}.tar.gz", folder / name)
    return folder / name
