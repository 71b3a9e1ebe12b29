"""The wrapper generator says where an overlay is wrong."""

import pytest
from harness import BUILD, execute

HEADER = "int demo_scale(int count, const float* values, float* total);\n"
OVERLAY = """\
name = "demo"
id = 9
headers = ["demo.h"]

[[rule]]
functions = ["demo_*"]
parameters.values = "in[count]"
"""


def generate(folder, overlay, status):
    (folder / "demo.h").write_text(HEADER)
    (folder / "overlay.toml").write_bytes(overlay.encode())
    generator = BUILD / "lib" / "gputap" / "gputap-apigen"
    return execute(generator, "overlay.toml", ".", "demo.api", "-I.", cwd=folder, status=status)


def test_overlay_as_editors_save_it(tmp_path):
    generate(tmp_path, OVERLAY, 0)
    wrappers = (tmp_path / "wrappers.cpp").read_text()
    assert "checked_bytes(values, (size_t)(count) * sizeof(*values))" in wrappers
    generate(tmp_path, "\ufeff# A comment\r\n" + OVERLAY.replace("\n", "\t\r\n\r\n"), 0)
    assert (tmp_path / "wrappers.cpp").read_text() == wrappers


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("id = 9", "id = 'nine'", "overlay.toml:2: expected a number"),
        ("id = 9", "id = ", "overlay.toml:2: "),
        ("functions", "function", "overlay.toml:6: unknown key 'function'"),
        ('["demo_*"]', "[1]", "overlay.toml:6: expected a string"),
        ("in[count]", "sideways", "demo_scale: cannot read the annotation 'sideways'"),
        ("parameters.values", "creates", "demo_scale: there is no parameter 'in[count]'"),
        ("demo.h", "absent.h", "absent.h"),
    ],
)
def test_mistakes_are_named(tmp_path, old, new, message):
    assert message in generate(tmp_path, OVERLAY.replace(old, new), 2).stderr
    assert not (tmp_path / "demo.api").exists()
