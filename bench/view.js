// Usage: node view.js GPUTAP TRACE. Opens the trace's timeline in Chromium twice, moves about in
// it, and prints what that took as JSON.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { drawn, launchChromium } from "../tests/web/browser.js";

const [gputap, trace] = process.argv.slice(2);
const browser = await launchChromium();

async function open() {
  const page = await browser.newPage({ viewport: { width: 1920, height: 1080 } });
  page.setDefaultTimeout(600_000);
  const start = performance.now();
  const server = spawn(gputap, ["view", "--no-browser", trace], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  const [address] = await once(server.stdout, "data");
  await page.goto(`${String(address).trim()}#timeline`);
  await page.evaluate(
    () =>
      new Promise((done) => {
        new MutationObserver(() => document.querySelector("[aria-busy=false]") && done()).observe(
          document,
          { subtree: true, attributes: true },
        );
        if (document.querySelector("[aria-busy=false]")) done();
      }),
  );
  return { page, server, seconds: (performance.now() - start) / 1000 };
}

// From the key to the frame that has the server's new picture in it.
function timeKey(key) {
  const timeline = document.querySelector(".timeline");
  const start = performance.now();
  timeline.dispatchEvent(new KeyboardEvent("keydown", { key }));
  return new Promise((done) => {
    const observer = new MutationObserver(() => {
      if (timeline.ariaBusy !== "false") return;
      observer.disconnect();
      done(performance.now() - start);
    });
    observer.observe(timeline, { attributes: true });
  });
}

const first = await open();
await drawn(first.page);
const moves = [];
for (const key of "wwdwwa".repeat(9) + "s".repeat(36))
  moves.push(await first.page.evaluate(timeKey, key));
const answers = await first.page.evaluate(() =>
  performance
    .getEntriesByType("resource")
    .filter(({ name }) => name.includes("/picture"))
    .slice(1)
    .map((each) => each.responseEnd - each.requestStart),
);
const kilobytes = /VmHWM:\s*(\d+)/.exec(
  readFileSync(`/proc/${first.server.pid}/status`, "utf8"),
)[1];
first.server.kill();
await first.page.close();
const second = await open();
second.server.kill();
await browser.close();
console.log(
  JSON.stringify({
    first: first.seconds,
    again: second.seconds,
    moves,
    answers,
    megabytes: kilobytes / 1024,
  }),
);
