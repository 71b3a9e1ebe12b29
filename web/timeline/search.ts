import type { Answers, Slice } from "../answers";
import { button, type Child, div, element, fill, fillLater, span } from "../dom";
import { count } from "../format";
import { ask } from "../server";
import type { View } from "./view";

// A field that suggests names, and steps through the slices that match.
export class Search {
  readonly field = Object.assign(element("input"), {
    type: "search",
    placeholder: "Search names",
    ariaLabel: "Search names",
    spellcheck: false,
  });
  private readonly matches = span("matches muted");
  private readonly suggestions = div("suggestions");
  readonly element: Child = [
    div("search", this.field, this.suggestions),
    button("‹", () => this.step(true), "Previous match"),
    button("›", () => this.step(false), "Next match"),
    this.matches,
  ];

  constructor(
    private readonly view: View,
    private readonly reveal: (found: Promise<{ slice: Slice | null }>) => void,
    update: () => void,
  ) {
    this.field.value = view.find;
    this.field.oninput = () => {
      [view.find, view.isExact] = [this.field.value, false];
      fillLater(
        this.suggestions,
        this.run().then((found) => this.suggest(found)),
      );
      update();
    };
    this.field.onkeydown = (event) => {
      if (event.key === "Enter") this.step(event.shiftKey);
      if (event.key === "Escape") this.field.closest<HTMLElement>(".timeline")?.focus();
    };
    // The field keeps the focus, and with it the list stays until the click has come.
    this.suggestions.onpointerdown = (event) => event.preventDefault();
  }

  run(): Promise<Answers["search"]> {
    const found = ask("search", this.parameters());
    fillLater(
      this.matches,
      found.then(
        (all) =>
          this.view.find &&
          (all.count === 0
            ? "No match"
            : `${count(all.count)} ${all.count === 1 ? "match" : "matches"}, ${this.view.time.length(all.total)}`),
      ),
    );
    return found;
  }

  // From the selection, or else from the edge of the view. With no search, by the selection's name.
  step(goesBack: boolean, from?: number): void {
    const { selected, find } = this.view;
    fill(this.suggestions);
    if (!find && !selected) return;
    const start = selected?.start ?? from ?? this.view.frame()[goesBack ? "to" : "from"];
    const names = find ? this.parameters() : { find: selected?.name, exact: 1 };
    this.reveal(ask("next", { ...names, start, lane: selected?.lane, back: Number(goesBack) }));
  }

  private parameters(): { find: string; exact: number } {
    return { find: this.view.find, exact: Number(this.view.isExact) };
  }

  private suggest({ names }: Answers["search"]): Child {
    return (
      this.view.find &&
      names.map(({ name, count: slices }) =>
        button(
          [span("clipped mono", name), span("muted", count(slices))],
          () => {
            [this.field.value, this.view.find, this.view.isExact] = [name, name, true];
            fill(this.suggestions);
            this.reveal(this.run());
          },
          "Go to the longest",
        ),
      )
    );
  }
}
