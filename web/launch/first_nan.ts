import { addressOf } from "../address";
import type { FirstNan, NanSearch } from "../answers";
import { type Child, code, div, link, span } from "../dom";
import { count } from "../format";

const MAX_REASONS = 12;

function inputsText({ inputs_finite }: FirstNan): string {
  if (inputs_finite === null) return " Some of its inputs could not be examined.";
  return inputs_finite ? " Its inputs were finite." : " Its inputs were not all finite.";
}

function sentence(first: FirstNan): Child {
  const { launch, kernel, site, arg, index, reached_host, or_launch } = first;
  const value = code(index === null ? arg : `${arg}[${index}]${first.field}`);
  const which = [`#${launch} of `, code(kernel), site && ` at ${site}`];
  if (reached_host) {
    return ["A NaN in ", value, " reached the host. It was there before launch ", which, "."];
  }
  return [
    "Launch ",
    which,
    ` wrote the first ${first.kind === "nan" ? "NaN" : "infinity"}: `,
    value,
    ".",
    or_launch && [` Or launch #${or_launch.launch} of `, code(or_launch.kernel), " did."],
    inputsText(first),
  ];
}

function findingNotice(first: FirstNan): Child {
  const { process, launch, arg, index } = first;
  return div(
    "notice alarm toolbar",
    span("grows", sentence(first)),
    link(
      addressOf("launch", { process, launch, buffer: arg, index: index ?? undefined }),
      "Show it",
      "button",
    ),
  );
}

export function nanNotice({ first, unchecked }: NanSearch): Child {
  const more = unchecked.length - MAX_REASONS;
  return [
    first && findingNotice(first),
    unchecked.length > 0 &&
      div(
        "notice",
        first
          ? "Not everything was examined for NaNs:"
          : "The search for NaNs is inconclusive, because not everything was examined:",
        unchecked
          .slice(0, MAX_REASONS)
          .map((gap) => div("", gap.reason, gap.count > 1 && ` (${count(gap.count)} times)`)),
        more > 0 && div("", `and ${count(more)} more`),
      ),
  ];
}
