import { numberIn, pageName, remember } from "../address";
import type { Overview, Slice } from "../answers";
import { states } from "../colours";
import { button, type Child, div, element, empty, failure, fill, span } from "../dom";
import { counted, sum, timeFormats } from "../format";
import { ask, hasServer } from "../server";
import { details } from "./details";
import { draw, levelText } from "./draw";
import { type Actions, followKeys, followPointer } from "./input";
import { bandsIn, isLevel, laneList, type Row } from "./layout";
import { unpack } from "./picture";
import { Search } from "./search";
import { rulerHeight, View } from "./view";

function stateKey(): Child {
  return Object.entries(states).map(([name, colour]) => {
    const entry = span("key muted", name);
    entry.style.setProperty("--key", colour);
    return entry;
  });
}

class Timeline implements Actions {
  private readonly canvas = element("canvas");
  private readonly labels = div("labels");
  private readonly extent = div("extent");
  private readonly scroller = div("scroller", div("stage", this.labels, this.canvas), this.extent);
  private readonly panel = div("details");
  private readonly span = span("span muted");
  private readonly tip = Object.assign(div("tip"), { hidden: true });
  private readonly search: Search;
  readonly element = Object.assign(div("timeline"), { tabIndex: -1 });
  private frame = 0;
  private saving = 0;
  private asked = "";
  private isAsking = false;
  private labelled = "";
  private detailed: unknown = null;

  constructor(private readonly view: View) {
    this.search = new Search(view, this.reveal, this.update);
    const tool = (text: string, title: string, act: () => void): Child =>
      button(
        text,
        () => {
          act();
          this.update();
        },
        title,
      );
    fill(
      this.element,
      div(
        "toolbar",
        hasServer && this.search.element,
        view.time === timeFormats.cycles && stateKey(),
        this.span,
        tool("−", "Zoom out", () => view.zoom(2)),
        tool("+", "Zoom in", () => view.zoom(0.5)),
        tool("All", "Show everything", () => view.show(-Infinity, Infinity)),
      ),
      this.scroller,
      this.panel,
      this.tip,
    );
    followPointer(this.canvas, this.tip, view, this);
    followKeys(this.element, view, this);
    this.scroller.onscroll = () => {
      view.scroll = this.scroller.scrollTop;
      this.update();
    };
    new ResizeObserver(() => this.resize()).observe(this.scroller);
    onresize = this.redraw;
  }

  step = (goesBack: boolean): void => {
    if (hasServer) this.search.step(goesBack);
  };
  startSearch = (): void => this.search.field.select();

  redraw = (): void => {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => {
      draw(this.canvas, this.view);
      this.showLabels();
      this.span.textContent = `${this.view.time.length(this.view.to - this.view.from)} in view`;
      this.element.ariaBusy = String(this.isAsking);
    });
  };

  update = (): void => {
    const { view } = this;
    this.extent.style.height = `${Math.max(view.layout.height + rulerHeight - view.height, 0)}px`;
    this.scroller.scrollTop = view.scroll;
    view.scroll = this.scroller.scrollTop;
    void this.askForPicture();
    this.redraw();
    const selection = view.selected ?? view.range;
    if (selection !== this.detailed)
      fill(
        this.panel,
        details(view, (lane, start) => this.reveal(ask("slice", { lane, start }))),
      );
    this.panel.classList.toggle("open", selection !== undefined);
    this.detailed = selection;
    // Browsers limit how often the address may change.
    clearTimeout(this.saving);
    this.saving = setTimeout(() => {
      if (this.element.isConnected && pageName() === "timeline") remember(view.parameters());
    }, 100);
  };

  private reveal = (found: Promise<{ slice: Slice | null }>, moves = true): void => {
    found.then(({ slice }) => {
      if (slice && moves) this.view.reveal(slice);
      else if (slice) this.view.selected = slice;
      this.update();
    }, this.fail);
  };

  private fail = (error: unknown): void => {
    fill(this.panel, failure(error));
    this.panel.classList.add("open");
    this.detailed = null;
  };

  private resize(): void {
    if (!this.element.isConnected) return;
    const isFirst = this.view.width === 0;
    this.view.height = this.scroller.clientHeight;
    this.view.width = Math.max(this.canvas.clientWidth, 1);
    this.update();
    if (isFirst) this.followAddress();
  }

  private followAddress(): void {
    this.element.focus();
    const [lane, start, near] = ["lane", "start", "near"].map(numberIn);
    const moves = numberIn("from") === undefined;
    if (!hasServer) {
      const longest = longestMatch(this.view);
      if (longest && moves) this.reveal(Promise.resolve({ slice: longest }));
      return;
    }
    if (lane !== undefined && start !== undefined)
      this.reveal(ask("slice", { lane, start }), moves);
    if (!this.view.find) return;
    const longest = this.search.run();
    if (near !== undefined) this.search.step(false, near);
    else if (moves) this.reveal(longest);
  }

  // One at a time, and then straight to wherever the view has gone since.
  private async askForPicture(): Promise<void> {
    const { view } = this;
    const question = {
      ...view.frame(),
      width: view.width,
      lanes: laneList(view.lanesIn(0, view.height + 40)),
    };
    if (!hasServer || this.isAsking || JSON.stringify(question) === this.asked) return;
    this.asked = JSON.stringify(question);
    this.isAsking = true;
    this.element.ariaBusy = "true";
    await ask("picture", question).then((picture) => (view.pictures = unpack(picture)), this.fail);
    this.isAsking = false;
    this.redraw();
    await this.askForPicture();
  }

  private label({ label, group, track, top, height }: Row): Child {
    const { view } = this;
    const level = track?.lanes.find((lane) => isLevel(lane.kind));
    const row = track
      ? div(
          "track",
          span("clipped", label),
          height > 34 &&
            span(
              "clipped muted",
              level
                ? `peak ${levelText(level.kind, level.top)}`
                : track.note ||
                    counted(
                      sum(track.lanes.map((lane) => lane.count)),
                      track.lanes[0].kind === "call" ? "call" : "marker",
                    ),
            ),
        )
      : button(span("clipped", `${view.collapsed.has(group) ? "▸" : "▾"} ${label}`), () => {
          view.toggle(group);
          this.element.focus();
          this.update();
        });
    row.title = `${label}\n${track?.note ?? ""}`.trim();
    Object.assign(row.style, { top: `${view.y(top)}px`, height: `${height}px` });
    return row;
  }

  private showLabels(): void {
    const { scroll, height, layout, collapsed } = this.view;
    const state = [scroll, height, ...collapsed].join();
    if (state === this.labelled) return;
    this.labelled = state;
    fill(
      this.labels,
      bandsIn(layout.rows, scroll, scroll + height).map((row) => this.label(row)),
      div("corner"),
    );
  }
}

// An exported report can search only its picture.
function longestMatch(view: View): Slice | undefined {
  const slices = [...view.pictures.values()].flatMap((lane) => lane.slices);
  return view.find
    ? slices
        .filter((slice) => view.matches(slice))
        .sort((a, b) => b.end - b.start - (a.end - a.start))[0]
    : undefined;
}

export async function timelinePage(overview: Overview): Promise<Child> {
  const ranks = overview.unit === "ns" ? overview.processes.map(({ rank }) => rank) : [];
  const view = new View(await ask("tracks"), timeFormats[overview.unit], ranks);
  if (view.tracks.groups.every(({ tracks }) => tracks.length === 0))
    return empty("Nothing is on the timeline", overview.headline);
  if (!hasServer) view.pictures = unpack(await ask("picture"));
  return new Timeline(view).element;
}
