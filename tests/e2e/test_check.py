import pytest
from harness import BUILD, PROGRAMS, gputap, launches, report, site
from scenes import answer, capture, place, replay_results, scenes

HEAT = BUILD / "examples" / "heat"


def check(trace, *names, options=(), status=1):
    return answer("check", "-o", trace, *options, "--", *scenes(*names), status=status)["first"]


def test_an_unstable_scheme_is_caught_and_kept_for_replay(trace, tmp_path):
    found = answer("check", "-o", trace, "--", HEAT, 300, 0.4, status=1)["first"]
    assert (found["kernel"], found["arg"], found["inputs_finite"]) == ("diffuse", "out", True)
    assert "heat.c:" in found["site"]
    assert replay_results(trace) == ["same"]

    summed = tmp_path / "summed.gputap"
    gputap("run", "--values", "-o", summed, HEAT, 300, 0.4)
    spoiled = [
        each["launch"]
        for each in launches(summed)
        if each["buffers"][-1]["after"]["nans"] + each["buffers"][-1]["after"]["infinities"]
    ]
    assert spoiled[0] == found["launch"]
    assert place(answer("check", summed, status=1)["first"]) == place(found)


def test_leftovers_and_integers_are_no_findings(trace):
    done = gputap("check", "-o", trace, "--", *scenes("partial", "integers", "gated"))
    assert "None of 5 launches wrote a NaN or an infinity." in done.stdout
    assert sum(file.stat().st_size for file in trace.glob("*.contents")) == 0


def test_a_buffer_of_unknown_type_is_not_called_clean(trace):
    found = answer("check", "-o", trace, "--", *scenes("untyped", "untyped"), status=3)
    (gap,) = found["unchecked"]
    assert found["first"] is None and "opaque:raw" in gap["reason"] and gap["count"] == 2
    gputap("check", "--type", "raw=float", trace, status=3)
    gputap("check", "--type", "raw=bytes", trace)


def test_a_named_type_is_checked(trace):
    found = check(trace, "untyped", options=["--type", "opaque:raw=float"])
    assert place(found) == (1, "opaque", "raw", 0)


@pytest.mark.parametrize(
    "launch, argument, field",
    [
        (1, "f16", ""),
        (2, "f64", ""),
        (3, "vectors", "[2]"),
        (4, "particles", ".mass"),
        (5, "brain", ""),
    ],
)
def test_each_type_of_real(trace, launch, argument, field):
    found = check(trace, "spoiled", options=["--launches", launch, "--type", "brain=bfloat16"])
    assert (*place(found), found["field"]) == (launch, "spoil", argument, 5, field)


@pytest.mark.parametrize(
    "way, function",
    [
        ("create", "clCreateBuffer"),
        ("write", "clEnqueueWriteBuffer"),
        ("map", "clEnqueueMapBuffer"),
        ("copy", "clCreateBuffer"),
    ],
)
def test_the_transfer_from_the_host_is_named(trace, way, function):
    found = check(trace, f"from_host:{way}")
    assert place(found) == (1, "scale", "out", 17)
    (given,) = found["inputs"]
    assert (given["arg"], given["index"]) == ("in", 17)
    assert given["origin"]["function"] == function and given["origin"]["from_host"]


def test_infinities_can_be_allowed(trace, tmp_path):
    found = check(trace, "infinite", options=["--allow-inf"])
    assert place(found) == (2, "scale", "out", 9) and found["inputs"][0]["kind"] == "inf"

    recorded = capture(tmp_path / "b.gputap", "infinite", "untyped", options=["--values"])
    first = answer("check", recorded, status=1)["first"]
    assert place(first) == (1, "divide", "out", 9) and first["inputs_finite"]
    assert place(answer("check", recorded, "--allow-inf", status=1)["first"]) == place(found)


def test_a_command_that_fails_is_not_called_clean(trace):
    text = gputap("check", "-o", trace, "--", *scenes("crash"), status=3).stdout
    assert "the command was killed by SIGSEGV" in text
    assert "1 launch: it was not seen to finish" in text
    assert "The one launch that was examined did not write a NaN" in text


def test_a_long_run_stays_small_and_keeps_what_explains_its_finding(trace):
    command = PROGRAMS / "long_run", 4000
    assert "None of 8,001 launches" in gputap("check", "-o", trace, "--", *command).stdout
    found = answer("check", "-o", trace, "--overwrite", "--", *command, "nan", status=1)["first"]
    assert place(found) == (4001, "copy", "out", 2)
    assert site("long_run.c", "NaN") in found["inputs"][0]["origin"]["site"]
    assert replay_results(trace) == ["same"]
    assert next(trace.glob("*.calls")).stat().st_size < 8001 * 100
    assert report(trace)["processes"][0]["complete"]
