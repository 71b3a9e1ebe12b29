import { addressOf } from "../address";
import type { Cell, Link, Report, Section } from "../answers";
import { card, type Child, code, div, element, later, link, span } from "../dom";
import { count, duration, percent, size, sum } from "../format";
import { nanNotice } from "../launch/first_nan";
import { ask, hasServer } from "../server";
import { type Column, numberColumn, shareColumn, table, textColumn } from "../table";
import { addressOfMoment, addressOfName, addressOfRange } from "../timeline/links";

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

function addressOfLink(target: Link | null): string | undefined {
  if (!target) return undefined;
  if ("name" in target) return addressOfName(target.name);
  if ("range" in target) return addressOfRange(target.range);
  return "at" in target ? addressOfMoment(target.at) : addressOf("timeline", target);
}

function column({ title, kind }: Section["columns"][number], index: number): Column<Cell[]> {
  const text = (row: Cell[]): string => row[index][0];
  const figure = (row: Cell[]): number => row[index][1] ?? 0;
  if (kind === "share") return shareColumn(title, figure);
  if (kind === "number") return { ...numberColumn(title, figure), cell: text };
  return {
    ...textColumn(title, text, (row) => addressOfLink(row[index][2])),
    key: (row) => row[index][1] ?? text(row),
  };
}

function section({ title, columns, rows, notes }: Section): Child {
  const sentences = notes.map((note) => element("p", "muted", note));
  return rows.length > 0 ? card(title, table(rows, columns.map(column)), sentences) : sentences;
}

export function reportSections(report: Report): Child {
  return [
    hasServer && report.disturbed && later(ask("first-nan").then(nanNotice)),
    report.processes.length > 0 && tiles(report),
    findings(report),
    report.sections.map(section),
  ];
}
