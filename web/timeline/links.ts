// Addresses of places on the timeline.
import { addressOf, numberIn } from "../address";
import type { Moment } from "../answers";

// It opens at the longest slice of that name, or at the first from `near` on.
export const addressOfName = (name: string, near?: number, subject = numberIn("subject")): string =>
  addressOf("timeline", { subject, find: name, exact: 1, near });

// A report has a range's whole path, and '#' for numbers that vary.
export function addressOfRange(path: string): string {
  const pieces = path.slice(path.lastIndexOf("/") + 1).split("#");
  return addressOf("timeline", { find: pieces.reduce((a, b) => (b.length > a.length ? b : a)) });
}

export function addressOfMoment(moment: Moment | null): string | undefined {
  if (!moment) return undefined;
  const { process, start_ns: start, end_ns: end } = moment;
  const margin = Math.max(end - start, 1000);
  return addressOf("timeline", {
    from: start - margin,
    to: end + margin,
    group: process,
    range_from: start,
    range_to: end,
  });
}
