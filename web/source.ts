// Source and instructions as numbered rows, shaded by their share of the cost.
import { div, onceShown, span } from "./dom";
import { percent } from "./format";

export const linesOf = (text: string): string[] =>
  text
    .replace(/^\uFEFF/, "")
    .replace(/\r?\n$/, "")
    .split(/\r?\n/);

export function listingRow(label: string, text: string, share?: number, hottest = 1): HTMLElement {
  const row = div(
    "row",
    share !== undefined && span("cost", share >= 0.0005 && percent(share)),
    span("label", label),
    span("text", text),
  );
  if (text.length > 50) row.title = text;
  if (share) row.style.setProperty("--heat", String(0.58 * Math.sqrt(share / hottest)));
  return row;
}

export function scrollTo(row: HTMLElement | undefined): void {
  const parent = row?.parentElement;
  if (row && parent)
    parent.scrollTop =
      row.offsetTop - row.offsetHeight * Math.floor(parent.clientHeight / row.offsetHeight / 5);
}

export function listing(rows: HTMLElement[], first?: HTMLElement): HTMLElement {
  const box = div("listing", rows);
  onceShown(box, () => scrollTo(first));
  return box;
}
