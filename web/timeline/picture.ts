// A picture from the server, unpacked. It is in time and not in pixels, so it can be drawn at any
// zoom until the next one comes.
import type { Name, Picture, Slice } from "../answers";
import { colourOf } from "../colours";

export interface Look extends Name {
  colour: string;
}
export interface Drawn extends Slice, Look {}
// Slices that are too small to tell apart.
export interface Crowd extends Look {
  start: number;
  end: number;
  strength: number;
  count: number;
}
export interface LanePicture {
  slices: Drawn[];
  crowds: Crowd[];
}

export const fullStrength = 8;

export function unpack({ from, to, width, lanes, names }: Picture): Map<number, LanePicture> {
  const looks: Look[] = [];
  for (const { id, name, kind } of names) looks[id] = { name, kind, colour: colourOf(name, kind) };
  const pixel = (to - from) / width;
  return new Map(
    lanes.map(({ id, slices: s, crowds: c }) => {
      const lane: LanePicture = { slices: [], crowds: [] };
      for (let i = 0; i < s.length; i += 6) {
        const { name, kind, colour } = looks[s[i]];
        const start = from + s[i + 1];
        lane.slices.push({
          name,
          kind,
          colour,
          lane: id,
          start,
          end: start + s[i + 2],
          detail: s[i + 3],
          link_lane: s[i + 4],
          link_start: start + s[i + 5],
        });
      }
      for (let i = 0; i < c.length; i += 5) {
        const { name, kind, colour } = looks[c[i]];
        const start = from + c[i + 1] * pixel;
        lane.crowds.push({
          name,
          kind,
          colour,
          start,
          end: start + c[i + 2] * pixel,
          strength: c[i + 3],
          count: c[i + 4],
        });
      }
      lane.slices.sort((a, b) => a.start - b.start);
      return [id, lane];
    }),
  );
}

// What lies at a time, or is nearest to it within `reach`.
export function itemAt(lane: LanePicture, time: number, reach: number): Drawn | Crowd | undefined {
  let nearest: Drawn | Crowd | undefined;
  for (const item of [...lane.crowds, ...lane.slices]) {
    const distance = Math.max(item.start - time, time - item.end, 0);
    if (distance <= reach) [nearest, reach] = [item, distance];
  }
  return nearest;
}
