// The panel under the timeline: about the selected slice or range.
import { addressOf } from "../address";
import type { Slice } from "../answers";
import { button, type Child, code, div, element, facts, later, link, span } from "../dom";
import { count, counted, hex, size, valueText } from "../format";
import { ask, hasServer } from "../server";
import { argumentTable, numberColumn, shareColumn, table, textColumn } from "../table";
import { addressOfName } from "./links";
import type { Range, View } from "./view";

async function argumentsOf(slice: Slice, process: number, thread: number): Promise<Child> {
  const event =
    slice.kind === "kernel"
      ? await ask("launch", { process, launch: slice.detail })
      : await ask("call", { process, thread, start: slice.start });
  const result = "result" in event && event.result !== null && valueText(event.result);
  return [
    facts([
      ["Call site", event.site && code(event.site)],
      ["In range", event.range],
      event.error ? ["Error", span("alarm", event.error)] : ["Result", result && code(result)],
    ]),
    argumentTable(event.args),
  ];
}

let reading: Promise<unknown> = Promise.resolve();

// Reading can take seconds in a large trace. Quick clicks would otherwise use up the browser's few
// connections, and hold up the pictures.
function inTurn(isWanted: () => boolean, read: () => Promise<Child>): Promise<Child> {
  const turn = reading.then(() => isWanted() && read());
  reading = turn.catch(() => null);
  return turn;
}

function sliceDetails(
  view: View,
  slice: Slice,
  goTo: (lane: number, start: number) => void,
): Child {
  const band = view.layout.lanes.get(slice.lane);
  if (!band) return null;
  const isCall = band.lane.kind === "call";
  const launch = isCall || slice.kind === "kernel" ? slice.detail : 0;
  const isInstruction = slice.kind === "instruction";
  return [
    div(
      "toolbar",
      element("h3", "mono", slice.name),
      hasServer && [
        slice.link_lane >= 0 &&
          button(isCall ? "Go to its work" : "Go to its call", () =>
            goTo(slice.link_lane, slice.link_start),
          ),
        launch > 0 &&
          link(
            addressOf("launch", { process: band.group, launch }),
            `Open launch #${launch}`,
            "button",
          ),
        isInstruction &&
          link(addressOf("code", { address: slice.detail }), "Show in the code", "button"),
      ],
    ),
    facts([
      ["Start", view.time.point(slice.start)],
      [
        slice.kind === "unfinished" ? "Never returned; seen for" : "Duration",
        view.time.length(slice.end - slice.start),
      ],
      ["Track", band.track.label],
      [
        "After its call began",
        !isCall && slice.link_lane >= 0 && view.time.length(slice.start - slice.link_start),
      ],
      ["Size", slice.kind === "transfer" && slice.detail > 0 && size(slice.detail)],
      ["Address", isInstruction && hex(slice.detail)],
    ]),
    hasServer &&
      (isCall || launch > 0) &&
      later(
        inTurn(
          () => view.selected === slice,
          () => argumentsOf(slice, band.group, band.track.thread),
        ),
        "Reading up to there for its arguments",
      ),
  ];
}

async function statistics(view: View, range: Range): Promise<Child> {
  const { kinds, names, name_count } = await ask("statistics", { ...range });
  const length = (time: number): string => view.time.length(time);
  if (names.length === 0) return span("muted", "Nothing happened in this range.");
  return [
    span(
      "muted",
      kinds
        .map(
          (row) =>
            `${counted(row.count, row.kind === "failed" || row.kind === "unfinished" ? `${row.kind} call` : row.kind)} (${length(row.total)})`,
        )
        .join(", "),
      name_count > names.length &&
        `; the ${count(names.length)} largest of ${count(name_count)} names`,
    ),
    table(names, [
      textColumn(
        "Name",
        (row) => row.name,
        (row) => addressOfName(row.name, range.from),
      ),
      textColumn("Kind", (row) => row.kind),
      numberColumn("Count", (row) => row.count),
      numberColumn("Total", (row) => row.total, length),
      numberColumn("Mean", (row) => row.total / row.count, length),
      numberColumn("Longest", (row) => row.longest, length),
      shareColumn("Of the range", (row) => row.total / (range.to - range.from)),
    ]),
  ];
}

function hints(): Child {
  const hint = (keys: string, action: string): Child =>
    span("", element("kbd", "", keys), ` ${action}`);
  return div(
    "hints muted",
    hint("Wheel or W S", "zoom"),
    hint("Drag or A D", "pan"),
    hint("Click", "details"),
    hasServer && [hint("Shift-drag", "statistics"), hint("/", "search"), hint("N", "next match")],
    hint("F", "fit the selection"),
    hint("0", "all"),
    !hasServer &&
      span("", "This report holds one picture. For more detail, open the trace with gputap view."),
  );
}

export function details(view: View, goTo: (lane: number, start: number) => void): Child {
  const { selected, range } = view;
  if (selected) return sliceDetails(view, selected, goTo);
  if (!range) return hints();
  return [
    element(
      "h3",
      "",
      `${view.time.length(range.to - range.from)} from ${view.time.point(range.from)}`,
    ),
    hasServer && later(statistics(view, range), "Adding up"),
  ];
}
