import "./styles/base.css";
import "./styles/pages.css";
import "./styles/timeline.css";

import { addressOf, numberIn, pageName } from "./address";
import type { Overview, Status } from "./answers";
import { codePage } from "./code/page";
import { flamePage } from "./code/flame";
import { type Child, choice, element, fill, fillLater, link, loading, span, warnings } from "./dom";
import { percent } from "./format";
import { divergencePage } from "./launch/divergence";
import { launchPage } from "./launch/page";
import { overviewPage } from "./overview/page";
import { ask, hasServer } from "./server";
import { themeSwitch } from "./theme";
import { timelinePage } from "./timeline/page";

type Page = [name: string, title: string, make: () => Child | Promise<Child>];

function pagesOf(overview: Overview, status: Status): Page[] {
  const pages: Page[] = [
    ["overview", "Overview", () => overviewPage(overview)],
    ["timeline", "Timeline", () => timelinePage(overview)],
  ];
  if (!hasServer) return pages;
  const code: Page = ["code", "Code", () => codePage(overview)];
  if (overview.unit === "cycles") return overview.has_waves ? [...pages, code] : [code, ...pages];
  pages.push(["launch", "Launch", () => launchPage(overview)], code, [
    "flame",
    "Flame graph",
    flamePage,
  ]);
  if (status.subjects.length > 1)
    pages.unshift(["divergence", "Divergence", () => divergencePage(status.subjects)]);
  return pages;
}

const tabs = element("nav");
const subject = span("subject");
const main = element("main");
const overviews = new Map<number, Overview>();

function showSubjects({ subjects }: Status, chosen: number): void {
  const choose = (index: number): void => {
    location.hash = addressOf(pageName(), { subject: index });
  };
  fill(subject, subjects.length > 1 ? choice("Trace", subjects, chosen, choose) : subjects[0]);
}

async function currentPage(): Promise<Child> {
  const address = location.hash;
  const chosen = numberIn("subject") ?? 0;
  let status = await ask("status");
  showSubjects(status, chosen);
  for (; status.state === "loading"; status = await ask("status")) {
    if (location.hash !== address) return null;
    fill(
      main,
      loading(`Reading ${status.subjects[chosen]}: ${percent(status.fraction)}`, status.fraction),
    );
  }
  const overview = overviews.get(chosen) ?? (await ask("overview"));
  overviews.set(chosen, overview);
  if (location.hash !== address) return null;
  const pages = pagesOf(overview, status);
  const [name, title, make] = pages.find((page) => page[0] === pageName()) ?? pages[0];
  fill(
    tabs,
    pages.map((page) =>
      Object.assign(link(addressOf(page[0]), page[1]), {
        ariaCurrent: page[0] === name ? "page" : null,
      }),
    ),
  );
  document.title = `${title} · ${status.subjects[chosen]} · gputap`;
  // What a thread trace lacks changes the numbers on every page.
  const isWarned = overview.unit === "cycles" && name !== "overview";
  return [isWarned && warnings(overview.problems), await make()];
}

function show(): void {
  fillLater(main, currentPage(), "Loading");
}

fill(
  document.body,
  element(
    "header",
    "",
    span("brand", "gputap"),
    tabs,
    subject,
    themeSwitch(() => dispatchEvent(new Event("resize"))),
  ),
  main,
);
addEventListener("hashchange", show);
show();
