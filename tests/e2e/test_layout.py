"""The folders under src/ are those of docs/architecture.md, and includes point down its table."""

import re

from harness import ROOT

SOURCE = ROOT / "src"
TABLE = re.findall(
    r"^\| (`\w+/`[^|]*)\|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE
)
ROW = {folder: row for row, cell in enumerate(TABLE) for folder in re.findall(r"`(\w+)/`", cell)}
FILES = sorted(path for path in SOURCE.rglob("*") if path.suffix in (".h", ".cpp"))


def includes(path):
    head = path.read_text().partition("\nnamespace ")[0]  # Later ones are in code to be generated.
    return re.findall(r'^#include "([\w/.]+)"', head, re.MULTILINE)


def may_include(user, used):
    if user == used or used == "generated":
        return True
    if user in ("inject", "wire"):
        return used == "wire"
    return ROW[used] > ROW[user] and used != "inject"


def test_folders_match_the_table():
    assert {path.name for path in SOURCE.iterdir()} == ROW.keys() - {"web"}


def test_includes_point_down_the_table():
    wrong = [
        f"{path.relative_to(ROOT)} includes {header}"
        for path in FILES
        for header in includes(path)
        if not may_include(path.relative_to(SOURCE).parts[0], header.split("/")[0])
    ]
    assert wrong == []


def test_no_file_is_long():
    assert [path for path in FILES if path.read_text().count("\n") > 500] == []


VENDOR = re.compile(
    r"opencl|cuda|cupti|cubin|nvidia|nvcc|nvtx|\.nv|pocl|\brocm|roctx|\bamd|\bhip|(?-i:\bcl[A-Z])",
    re.I,
)


def test_only_adapters_name_vendors():
    wrong = [
        f"{path.relative_to(SOURCE)} names {match[0]}"
        for path in FILES
        if re.match("(analysis|present|record|model)/(?!adapters/)", str(path.relative_to(SOURCE)))
        for match in VENDOR.finditer(path.read_text())
    ]
    assert wrong == []
