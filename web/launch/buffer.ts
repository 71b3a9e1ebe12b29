// Two states of a buffer side by side: as heat maps, histograms and a table.
import { changed, numberIn, type Parameters, remember } from "../address";
import type { Buffer, BufferPictures, BufferSide, Elements } from "../answers";
import {
  button,
  card,
  type Child,
  choice,
  code,
  div,
  element,
  fillLater,
  link,
  numberField,
  span,
} from "../dom";
import { clamp, count, counted, real, size } from "../format";
import { ask } from "../server";
import { changeMap, heatMap, histogram } from "./charts";

export interface BufferChoice {
  buffers: Buffer[];
  chosen: Buffer;
  question: Parameters;
  titles: string[];
  changed: string;
  badges: (buffer: Buffer) => Child;
  tools?: Child;
}

const pageRows = 11;

function elementTable({ fields, rows }: Elements, titles: string[], chosen: number): Child {
  const sides = rows[0]?.sides ?? [];
  const cellClass = (text: string, isChanged: boolean): string =>
    `number ${/^-?(nan|inf)$/.test(text) ? "nan" : isChanged ? "changed" : ""}`;
  return div(
    "table",
    element(
      "table",
      "elements",
      element(
        "tr",
        "",
        element("th", "number", "Index"),
        sides.map((_, side) =>
          fields.map((field) => element("th", "number", `${titles[side]} ${field}`)),
        ),
      ),
      rows.map((row) =>
        element(
          "tr",
          row.index === chosen ? "marked" : "",
          element("td", "number muted", count(row.index)),
          row.sides.map((texts, side) =>
            texts.map((text, field) =>
              element("td", cellClass(text, side > 0 && row.changed[field]), text),
            ),
          ),
        ),
      ),
    ),
  );
}

function sideSummary({ min, max, nans, infinities }: Partial<BufferSide>): Child {
  return [
    typeof min === "number" && span("muted", `${real(min)} to ${real(max)}`),
    !!nans && span("badge nan", `${count(nans)} NaN`),
    !!infinities && span("badge infinite", `${count(infinities)} inf`),
  ];
}

class BufferView {
  readonly element = div("later");
  private readonly table = div("later");
  private readonly question: Parameters;

  constructor(private readonly shown: BufferChoice) {
    this.question = { ...shown.question, buffer: shown.buffers.indexOf(shown.chosen) };
    fillLater(
      this.element,
      shown.chosen.is_stored ? this.pictures() : this.summaries(),
      "Reading the buffer",
    );
  }

  private change(changes: Parameters): void {
    remember({ buffer: this.shown.chosen.name, ...changes });
    fillLater(this.element, this.pictures());
  }

  private async rows(index: number, jumps: Child): Promise<Child> {
    const start = Math.max(index - 3, 0);
    const elements = await ask("elements", {
      ...this.question,
      field: numberIn("field"),
      start,
      count: pageRows,
    });
    const go = (to: number): void => this.goTo(clamp(to, 0, elements.total - 1), jumps);
    return [
      div(
        "toolbar",
        numberField("Element", index, go),
        button("‹", () => go(index - pageRows), "Earlier elements"),
        button("›", () => go(index + pageRows), "Later elements"),
      ),
      elementTable(elements, this.shown.titles, index),
      div("toolbar", jumps),
    ];
  }

  private goTo(index: number, jumps: Child): void {
    if (this.table.isConnected) remember({ buffer: this.shown.chosen.name, index });
    fillLater(this.table, this.rows(index, jumps));
  }

  private async summaries(): Promise<Child> {
    const { before, after } = this.shown.chosen;
    const isOwn = this.question.launch_b === undefined;
    return [
      isOwn &&
        div(
          "toolbar",
          [before, after].map(
            (state, side) =>
              state && [
                element("h3", "", this.shown.titles[side]),
                sideSummary({ ...state, min: state.min ?? undefined, max: state.max ?? undefined }),
              ],
          ),
        ),
      element(
        "p",
        "muted",
        "The trace has only its summary and first elements. For all of it, record with ",
        code("gputap run --capture"),
        ".",
      ),
      await this.rows(0, null).then((rows) => fillLater(this.table, Promise.resolve(rows))),
    ];
  }

  private tools(grid: BufferPictures): Child {
    const { type, is_typed, bytes } = this.shown.chosen;
    const cell = grid.cell_width * grid.cell_height;
    return div(
      "toolbar",
      span(
        "grows muted",
        is_typed
          ? `${type}, ${counted(grid.count, "element")}, ${size(bytes)}`
          : `${size(bytes)} of unknown type; name it with --type`,
        cell > 1 && `; a dot is the mean of ${count(cell)}`,
      ),
      grid.fields.length > 1 &&
        choice("Field", grid.fields, numberIn("field") ?? 0, (field) => this.change({ field })),
      numberField("Row length", grid.width, (width) => this.change({ width })),
      choice("Scale", ["Linear", "Logarithmic"], numberIn("log") ?? 0, (log) =>
        this.change({ log }),
      ),
    );
  }

  private async pictures(): Promise<Child> {
    const { chosen, titles, changed: word } = this.shown;
    const grid = await ask("buffer", {
      ...this.question,
      width: numberIn("width") ?? chosen.width,
      field: numberIn("field"),
      log: numberIn("log"),
    });
    const nonFinite = grid.sides.reduce<number | null>(
      (found, side) => side.first_non_finite ?? found,
      null,
    );
    const choose = (index: number): void => this.goTo(index, jumps);
    const jump = (text: string, index: number | null): Child =>
      index !== null && button(text, () => choose(index));
    const jumps: Child = [
      jump(`First ${word}`, grid.first_changed),
      jump("First NaN or inf", nonFinite),
    ];
    choose(clamp(numberIn("index") ?? nonFinite ?? grid.first_changed ?? 0, 0, grid.count - 1));
    const figure = (title: string, summary: Child, ...charts: Child[]): Child =>
      element(
        "figure",
        "",
        element("figcaption", "", element("strong", "clipped", title), summary),
        charts,
      );
    return [
      this.tools(grid),
      div(
        "pictures",
        grid.sides.map((side, index) =>
          figure(
            titles[index],
            sideSummary(side),
            heatMap(grid, side, choose),
            histogram(grid, side),
          ),
        ),
        grid.sides.length > 1 &&
          figure(
            "Where",
            span(grid.changed > 0 ? "badge changed" : "muted", `${count(grid.changed)} ${word}`),
            changeMap(grid, choose),
          ),
        div(grid.fields.length > 1 ? "values wide" : "values", this.table),
      ),
    ];
  }
}

export function bufferCard(shown: BufferChoice): Child {
  const tabs = shown.buffers.map((buffer) =>
    Object.assign(
      link(
        changed({ buffer: buffer.name, index: undefined, field: undefined, width: undefined }),
        [code(buffer.name), shown.badges(buffer)],
        "button",
      ),
      { ariaCurrent: buffer === shown.chosen ? "true" : null },
    ),
  );
  return card(["Buffers", tabs, shown.tools], new BufferView(shown).element);
}
