import { sum } from '../base/collections.ts';
import type { Panel } from './spec.ts';

/** Above each row's plot, for its title. */
export const ROW_HEAD_PIXELS = 26;
const LEAST_PIXELS_PER_WEIGHT = 34;

const fixedPixelsOf = (panels: readonly Panel[]): number =>
  sum(panels.map(({ pixels = 0 }) => ROW_HEAD_PIXELS + pixels));
const weightOf = (panels: readonly Panel[]): number => sum(panels.map(({ weight = 0 }) => weight));

export const leastHeightOf = (panels: readonly Panel[]): number =>
  fixedPixelsOf(panels) + weightOf(panels) * LEAST_PIXELS_PER_WEIGHT;

/** The height of each row's plot, when all of them and their titles share `height`. */
export function plotHeightsOf(panels: readonly Panel[], height: number): number[] {
  const perWeight = (height - fixedPixelsOf(panels)) / weightOf(panels);
  return panels.map(({ pixels, weight = 0 }) => pixels ?? Math.floor(weight * perWeight));
}
