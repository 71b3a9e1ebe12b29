import { addressOf } from "../address";
import type { FirstNan } from "../answers";
import { type Child, code, div, link, span } from "../dom";

export function nanNotice(first: FirstNan | null): Child {
  if (!first) return null;
  const { process, launch, kernel, site, arg, index } = first;
  return div(
    "notice alarm toolbar",
    span(
      "grows",
      `Launch #${launch} of `,
      code(kernel),
      site && ` at ${site}`,
      ` wrote the first ${first.kind === "nan" ? "NaN" : "infinity"}: `,
      code(index === null ? arg : `${arg}[${index}]${first.field}`),
      first.inputs_finite ? ". Its inputs were finite." : ". Its inputs were not all finite.",
    ),
    link(
      addressOf("launch", { process, launch, buffer: arg, index: index ?? undefined }),
      "Show it",
      "button",
    ),
  );
}
