// Where the rows of a chart over time go, and what lies under the pointer there.
import { maxBy, sum } from '../base/collections.ts';
import type { Chart, Panel } from './spec.ts';

/** In pixels. Where it is a plotting area, the ticks' labels lie outside it. */
export type Box = Record<'left' | 'top' | 'width' | 'height', number>;

const TITLE_PIXELS = 26;
const X_TICK_PIXELS = 24;
const Y_TICK_PIXELS = 48;
const RIGHT_PIXELS = 22;
const LEAST_PIXELS_PER_WEIGHT = 34;

const fixedPixelsOf = (panels: readonly Panel[]): number =>
  X_TICK_PIXELS + sum(panels.map(({ pixels = 0 }) => TITLE_PIXELS + pixels));
const weightOf = (panels: readonly Panel[]): number => sum(panels.map(({ weight = 0 }) => weight));

export const leastHeightOf = (panels: readonly Panel[]): number =>
  fixedPixelsOf(panels) + weightOf(panels) * LEAST_PIXELS_PER_WEIGHT;

/** Each row's plotting area, when the rows, their titles and their ticks fill `area`. */
export function rowBoxesOf(panels: readonly Panel[], area: Box): Box[] {
  const perWeight = (area.height - fixedPixelsOf(panels)) / weightOf(panels);
  const heights = panels.map(({ pixels, weight = 0 }) => pixels ?? Math.floor(weight * perWeight));
  return heights.map((height, row) => ({
    left: area.left + Y_TICK_PIXELS,
    top: area.top + sum(heights.slice(0, row)) + (row + 1) * TITLE_PIXELS,
    width: area.width - Y_TICK_PIXELS - RIGHT_PIXELS,
    height,
  }));
}

/** The tip of the bar at this pixel, or else of the nearest dot in its row. */
export function tipAt({ panels, x: across }: Chart, area: Box, left: number, top: number): string[] | undefined {
  const boxes = rowBoxesOf(panels, area);
  const row = boxes.findIndex((box) => top >= box.top && top <= box.top + box.height);
  if (row < 0) return undefined;
  const [box, { bars, traces, y: up }] = [boxes[row]!, panels[row]!];
  const [perX, perY] = [box.width / (across.max - across.min), box.height / (up!.max - up!.min)];
  const [x, y] = [across.min + (left - box.left) / perX, up!.max - (top - box.top) / perY];
  const bar = bars.find((each) => Math.abs(each.x - x) <= each.halfWidth && y >= each.from && y <= each.y);
  const dots = traces.flatMap((trace) => trace.dots);
  return (bar ?? maxBy(dots, (dot) => -Math.hypot((dot.x - x) * perX, (dot.y - y) * perY)))?.tip;
}
