// What the timeline shows, and how that changes.
import { numberIn, type Parameters, textIn } from "../address";
import type { Name, Slice, Tracks } from "../answers";
import { clamp, type TimeFormat } from "../format";
import { bandsIn, type LaneBand, layOut, type Layout } from "./layout";
import type { LanePicture } from "./picture";

export const rulerHeight = 26;
const leastSpan = 20;

// Without lanes it covers all.
export interface Range {
  from: number;
  to: number;
  lanes?: string;
}

export class View {
  from = 0;
  to = 1;
  scroll = 0;
  width = 0;
  height = 0;
  layout: Layout;
  pictures = new Map<number, LanePicture>();
  selected?: Slice;
  hovered?: Slice;
  range?: Range;
  find = textIn("find") ?? "";
  isExact = numberIn("exact") === 1;
  readonly collapsed = new Set(textIn("collapsed")?.split(",").map(Number));

  constructor(
    readonly tracks: Tracks,
    readonly time: TimeFormat,
    private readonly ranks: (number | null)[],
  ) {
    this.layout = layOut(tracks, ranks, this.collapsed);
    this.show(numberIn("from") ?? -Infinity, numberIn("to") ?? Infinity);
    const [from, to] = [numberIn("range_from"), numberIn("range_to")];
    if (from !== undefined && to !== undefined)
      this.range = { from, to, lanes: textIn("range_lanes") };
    this.scroll =
      numberIn("scroll") ??
      this.layout.rows.find((row) => row.group === numberIn("group"))?.top ??
      0;
  }

  parameters(): Parameters {
    return {
      ...this.frame(),
      scroll: Math.round(this.scroll) || undefined,
      collapsed: [...this.collapsed].join() || undefined,
      find: this.find || undefined,
      exact: this.isExact ? 1 : undefined,
      lane: this.selected?.lane,
      start: this.selected?.start,
      range_from: this.range?.from,
      range_to: this.range?.to,
      range_lanes: this.range?.lanes,
      group: undefined,
      near: undefined,
    };
  }

  frame = (): { from: number; to: number } => ({
    from: Math.floor(this.from),
    to: Math.ceil(this.to),
  });
  x = (time: number): number => ((time - this.from) / (this.to - this.from)) * this.width;
  timeAt = (x: number): number => this.from + (x / this.width) * (this.to - this.from);
  y = (top: number): number => top - this.scroll + rulerHeight;
  lanesIn = (y1: number, y2: number): LaneBand[] =>
    bandsIn(this.layout.lanes.values(), y1 - this.y(0), y2 - this.y(0));

  matches({ name }: Name): boolean {
    if (!this.isExact) return name.toLowerCase().includes(this.find.toLowerCase());
    // A picture has only the start of a very long name.
    return name.length < 300 ? name === this.find : this.find.startsWith(name);
  }

  // As far as it lies within the trace.
  show(from: number, to: number): void {
    const margin = Math.max((this.tracks.end - this.tracks.start) / 100, leastSpan);
    const [first, last] = [this.tracks.start - margin, this.tracks.end + margin];
    const span = clamp(to - from, leastSpan, last - first);
    this.from = clamp(from, first, last - span);
    this.to = this.from + span;
  }

  zoom(factor: number, x = this.width / 2): void {
    const span = Math.max((this.to - this.from) * factor, leastSpan);
    const from = this.timeAt(x) - (span * x) / this.width;
    this.show(from, from + span);
  }

  pan(pixels: number): void {
    this.show(this.timeAt(pixels), this.timeAt(this.width + pixels));
  }

  focus(from: number, to: number, margins: number): void {
    const margin = Math.max(to - from, leastSpan) * margins;
    this.show(from - margin, to + margin);
  }

  toggle(group: number): void {
    if (!this.collapsed.delete(group)) this.collapsed.add(group);
    this.layout = layOut(this.tracks, this.ranks, this.collapsed);
  }

  // Selects it, and moves no more than it takes to see it well.
  reveal(slice: Slice): void {
    [this.selected, this.range] = [slice, undefined];
    if (!this.layout.lanes.has(slice.lane)) {
      this.toggle(
        this.tracks.groups.findIndex(({ tracks }) =>
          tracks.some(({ lanes }) => lanes.some(({ id }) => id === slice.lane)),
        ),
      );
    }
    const top = this.layout.lanes.get(slice.lane)?.top ?? 0;
    if (top < this.scroll || this.y(top) > this.height - 40)
      this.scroll = Math.max(top - this.height / 3, 0);
    const [left, right] = [this.x(slice.start), this.x(slice.end)];
    if (right - left > this.width * 0.9 || (right - left < 4 && slice.end > slice.start))
      this.focus(slice.start, slice.end, right - left < 4 ? 4 : 0.2);
    else if (left < 0 || right > this.width) this.pan((left + right - this.width) / 2);
  }
}
