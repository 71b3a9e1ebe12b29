import { addressOf } from "../address";
import type { Report } from "../answers";
import { card, type Child, code, div, element, later, link, span } from "../dom";
import { count, duration, percent, size, sum } from "../format";
import { nanNotice } from "../launch/first_nan";
import { ask, hasServer } from "../server";
import { type Column, numberColumn, shareColumn, table, textColumn } from "../table";
import { addressOfMoment, addressOfName, addressOfRange } from "../timeline/links";

function section<Row>(title: string, rows: Row[], columns: Column<Row>[]): Child {
  return rows.length > 0 && card(title, table(rows, columns));
}

function tiles({ span_ns, kernels, calls, devices, transfers }: Report): Child {
  const busy = sum(devices.map((device) => device.busy_ns));
  const idle = sum(devices.map((device) => device.idle_ns));
  const figures = [
    ["Duration", duration(span_ns)],
    ["Calls", count(sum(calls.map((row) => row.count)))],
    ["Launches", count(sum(kernels.map((row) => row.launches)))],
    ["Kernel time", duration(sum(kernels.map((row) => row.device_ns)))],
    ["Device use", busy > 0 ? percent(busy / (busy + idle)) : "-"],
    ["Transferred", size(sum(transfers.map((row) => row.bytes)))],
  ];
  return div(
    "tiles",
    figures.map(([label, figure]) =>
      div("card", span("muted", label), element("strong", "", figure)),
    ),
  );
}

function findings(report: Report): Child {
  return (
    report.findings.length > 0 &&
    card(
      "Findings",
      report.findings.map((finding) => {
        const address = addressOfMoment(finding.at);
        return div(
          "finding",
          element("strong", "", duration(finding.ns)),
          div(
            "",
            finding.text,
            finding.host_functions.map(({ name, ns }) => div("", code(name), ` ${duration(ns)}`)),
            div("muted", finding.advice),
          ),
          address && link(address, "Show the worst", "button"),
        );
      }),
    )
  );
}

function deviceWork({ kernels, ranges, transfers }: Report): Child {
  const kernelTime = sum(kernels.map((row) => row.device_ns));
  return [
    section("Kernels", kernels, [
      textColumn(
        "Kernel",
        (row) => row.name,
        (row) => addressOfName(row.name),
      ),
      numberColumn("Launches", (row) => row.launches),
      numberColumn("Total", (row) => (row.timed ? row.device_ns : NaN), duration),
      numberColumn("Median", (row) => (row.timed ? row.median_ns : NaN), duration),
      numberColumn("p99", (row) => (row.timed ? row.p99_ns : NaN), duration),
      shareColumn("Share", (row) => row.device_ns / kernelTime),
    ]),
    section("Ranges", ranges, [
      textColumn(
        "Range",
        (row) => row.name,
        (row) => addressOfRange(row.name),
      ),
      numberColumn("Count", (row) => row.count),
      numberColumn("Host time", (row) => row.host_ns, duration),
      numberColumn("Launches", (row) => row.launches),
      numberColumn("Device time", (row) => row.device_ns, duration),
    ]),
    section("Transfers", transfers, [
      textColumn(
        "Kind",
        (row) => row.name,
        (row) => addressOfName(row.name),
      ),
      numberColumn("Count", (row) => row.count),
      numberColumn("Size", (row) => row.bytes, size),
      numberColumn("Total", (row) => row.device_ns || NaN, duration),
    ]),
  ];
}

function idleness({ devices }: Report): Child {
  return devices.map(({ name, busy_ns, idle_ns, causes }) =>
    section(
      `Why ${name} was idle for ${duration(idle_ns)} of ${duration(busy_ns + idle_ns)}`,
      causes.filter((row) => row.ns > 0),
      [
        textColumn(
          "Cause",
          (row) => row.cause,
          (row) => addressOfMoment(row.at),
        ),
        numberColumn("Time", (row) => row.ns, duration),
        shareColumn("Share", (row) => row.ns / idle_ns),
      ],
    ),
  );
}

function hostWork({ calls, failures, builds, unreleased }: Report): Child {
  const callTime = sum(calls.map((row) => row.total_ns));
  return [
    section("Failed calls", failures, [
      textColumn(
        "Function",
        (row) => row.function,
        (row) => addressOfMoment(row.at),
      ),
      textColumn("Error", (row) => row.error),
      textColumn("Site", (row) => row.site),
      numberColumn("Count", (row) => row.count),
    ]),
    section("Calls", calls, [
      textColumn(
        "Function",
        (row) => row.name,
        (row) => addressOfName(row.name),
      ),
      numberColumn("Count", (row) => row.count),
      numberColumn("Errors", (row) => row.errors || NaN),
      numberColumn("Total", (row) => row.total_ns, duration),
      numberColumn("Mean", (row) => row.total_ns / row.count, duration),
      shareColumn("Share", (row) => row.total_ns / callTime),
    ]),
    section("Builds", builds, [
      textColumn(
        "Function",
        (row) => row.function,
        (row) => addressOfMoment(row.at),
      ),
      textColumn("Site", (row) => row.site),
      numberColumn("Count", (row) => row.count),
      numberColumn("Total", (row) => row.total_ns, duration),
    ]),
    section("Never released", unreleased, [
      textColumn(
        "Made by",
        (row) => row.function,
        (row) => addressOfName(row.function),
      ),
      textColumn("First", (row) => row.first),
      textColumn("Site", (row) => row.site),
      numberColumn("Count", (row) => row.count),
      numberColumn("Size", (row) => row.bytes || NaN, size),
    ]),
  ];
}

function processes(report: Report): Child {
  const { ranks, straggler } = report;
  const groupOf = (rank: number): number =>
    report.processes.findIndex((each) => each.rank === rank);
  const title = straggler
    ? `Ranks: rank ${straggler.rank} lags by ${duration(straggler.excess_ns)}`
    : "Ranks";
  return [
    ranks.length > 1 &&
      section(title, ranks, [
        {
          ...textColumn(
            "Rank",
            (row) => `rank ${row.rank}`,
            (row) => addressOf("timeline", { group: groupOf(row.rank) }),
          ),
          key: (row) => row.rank,
        },
        textColumn("Host", (row) => row.host),
        numberColumn("Calls", (row) => row.calls),
        numberColumn("Launches", (row) => row.launches),
        numberColumn("Device time", (row) => row.device_ns, duration),
        numberColumn("Last call at", (row) => row.end_ns, duration),
      ]),
    section("Processes", report.processes, [
      textColumn(
        "Process",
        (row) => row.name,
        (row) => addressOf("timeline", { group: report.processes.indexOf(row) }),
      ),
      numberColumn("Calls", (row) => row.calls),
      numberColumn("Peak device memory", (row) => row.peak_device_bytes, size),
    ]),
  ];
}

export function reportSections(report: Report): Child {
  return [
    hasServer && report.disturbed && later(ask("first-nan").then(({ first }) => nanNotice(first))),
    report.processes.length > 0 && tiles(report),
    findings(report),
    deviceWork(report),
    idleness(report),
    hostWork(report),
    processes(report),
  ];
}
