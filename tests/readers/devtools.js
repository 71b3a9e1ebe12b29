// Usage: node devtools.js FILE. Prints what the trace engine of Chrome's DevTools makes of a file:
// its threads, the slices that found a place in their trees, and its flows.
import "@paulirish/trace_engine/analyze-trace.mjs"; // It stands in for the browser.
import * as Trace from "@paulirish/trace_engine";
import fs from "node:fs";

const model = Trace.TraceModel.Model.createWithAllHandlers();
await model.parse(JSON.parse(fs.readFileSync(process.argv[2], "utf8")).traceEvents);
const { Meta, Renderer, Flows } = model.parsedTrace().data;

const threads = [];
for (const [pid, { threads: own }] of Renderer.processes) {
  for (const [tid, { name, tree }] of own) {
    const events = [];
    const visit = (node) => {
      events.push(node.entry);
      node.children.forEach(visit);
    };
    tree?.roots.forEach(visit);
    threads.push({ pid, tid, process: Meta.processNames.get(pid).args.name, name, events });
  }
}
console.log(JSON.stringify({ threads, flows: Flows.flows }));
