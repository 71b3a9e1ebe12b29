// All of a trace's text enters the page through here, as text nodes and never as markup.

export type Child = Node | string | false | null | undefined | Child[];

export function fill(parent: Element, ...children: Child[]): void {
  const fragment = document.createDocumentFragment();
  const add = (child: Child): void => {
    if (Array.isArray(child)) child.forEach(add);
    else if (child) fragment.append(child);
  };
  add(children);
  parent.replaceChildren(fragment);
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className = "",
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  if (className) made.className = className;
  if (children.length > 0) fill(made, children);
  return made;
}

export const div = (className: string, ...children: Child[]): HTMLDivElement =>
  element("div", className, children);
export const span = (className: string, ...children: Child[]): HTMLSpanElement =>
  element("span", className, children);
export const code = (text: string): HTMLElement => element("code", "", text);

export function link(address: string, text: Child, className = ""): HTMLAnchorElement {
  return Object.assign(element("a", className, text), { href: address });
}

export function button(text: Child, onclick: () => void, title = ""): HTMLButtonElement {
  return Object.assign(element("button", "", text), { onclick, title });
}

export function choice(
  label: string,
  options: string[],
  chosen: number,
  choose: (index: number) => void,
): HTMLSelectElement {
  const select = element(
    "select",
    "",
    options.map((text) => element("option", "", text)),
  );
  select.ariaLabel = label;
  select.selectedIndex = chosen;
  select.onchange = () => choose(select.selectedIndex);
  return select;
}

export function numberField(
  label: string,
  value: number,
  choose: (value: number) => void,
): HTMLLabelElement {
  const input = Object.assign(element("input"), { type: "number", min: "0", value: String(value) });
  input.onchange = () => {
    if (Number.isSafeInteger(input.valueAsNumber)) choose(input.valueAsNumber);
  };
  return element("label", "", label, input);
}

export function card(title: Child, ...children: Child[]): HTMLElement {
  return element("section", "card", element("h2", "", title), children);
}

// Those without a value are left out.
export function facts(entries: [string, Child][]): HTMLElement {
  return element(
    "dl",
    "facts",
    entries.map(
      ([term, value]) => value && div("", element("dt", "", term), element("dd", "", value)),
    ),
  );
}

export function loading(text: string, fraction?: number): HTMLElement {
  const bar = element("progress");
  if (fraction !== undefined) bar.value = fraction;
  return div("state loading", bar, text);
}

export const empty = (title: string, ...advice: Child[]): HTMLElement =>
  div("state empty", element("h3", "", title), element("p", "", advice));

export const warnings = (lines: string[]): Child =>
  lines.length > 0 &&
  div(
    "notice warning",
    lines.map((line) => div("", line)),
  );

export function failure(error: unknown): HTMLElement {
  const state = div(
    "state error",
    element("h3", "", "This cannot be shown"),
    element("p", "", error instanceof Error ? error.message : String(error)),
  );
  state.role = "alert";
  return state;
}

const awaited = new WeakMap<Element, Promise<Child>>();

// Fills `parent` once the content has come, unless newer content has been asked for by then.
// Without `waiting`, what is there stays until then.
export function fillLater<Parent extends Element>(
  parent: Parent,
  content: Promise<Child>,
  waiting?: string,
): Parent {
  awaited.set(parent, content);
  if (waiting !== undefined) fill(parent, loading(waiting));
  void content.catch(failure).then((children) => {
    if (awaited.get(parent) === content) fill(parent, children);
  });
  return parent;
}

export const later = (content: Promise<Child>, waiting?: string): HTMLDivElement =>
  fillLater(div("later"), content, waiting);

// For what needs the page's layout, such as scrolling to a line.
export function onceShown(target: Element, act: () => void): void {
  const observer = new ResizeObserver(() => {
    observer.disconnect();
    act();
  });
  observer.observe(target);
}
