import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";

// The one on PATH, with nothing that would reach for the network.
export function launchChromium() {
  return chromium.launch({
    executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
    args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"],
  });
}

// Once the timeline has drawn what the server last sent.
export const drawn = (page) => page.locator(".timeline[aria-busy=false]").waitFor();
