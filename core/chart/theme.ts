import { DIALECTS, type Dialect } from '../databases/index.ts';

export interface Theme {
  background: string;
  text: string;
  muted: string;
  grid: string;
  warning: string;
  /** For what is not a database, such as the parts of a stack, so none is blue or orange. */
  series: string[];
  /** Each database's hue, in shades that differ first in lightness, which every kind of colour vision sees. */
  hues: string[][];
}

export const THEMES: Record<'light' | 'dark', Theme> = {
  light: {
    background: '#ffffff',
    text: '#1a1d23',
    muted: '#5b6370',
    grid: '#e6e8ec',
    warning: '#9a5b00',
    series: ['#2fa88a', '#ecd46a', '#8f8a1c', '#8c1548', '#ee8fb4', '#0f5222', '#cdc2f5', '#676d80'],
    hues: [
      ['#0072b2', '#62bdf0', '#0a2f5c', '#3327dd', '#9188fc', '#95c2c6'],
      ['#d55e00', '#f5b03d', '#702600', '#bfb488', '#925d4f', '#50302b'],
    ],
  },
  dark: {
    background: '#16181d',
    text: '#e8eaee',
    muted: '#9aa3b2',
    grid: '#2a2e37',
    warning: '#f0b45a',
    series: ['#3fbf9f', '#f3e08a', '#a09a26', '#b02a60', '#fbb4d4', '#23702f', '#9c86e8', '#7c8396'],
    hues: [
      ['#56b4e9', '#a5e3ff', '#2c68cf', '#95b6c6', '#736db0', '#1c919b'],
      ['#ff8a3d', '#ffd35c', '#b8440f', '#92584f', '#d09a8a', '#9f9056'],
    ],
  },
};

// Shapes and dashes tell series apart without colour's help.
const SHAPES = [
  'M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0',
  'M-3.6-3.6h7.2v7.2h-7.2z',
  'M0-4.8L4.6 3.6H-4.6z',
  'M0-5L5 0L0 5L-5 0z',
  'M0 4.8L4.6-3.6H-4.6z',
];
const DASHES = [undefined, '7 4', '2 4'];

const SHADES_PER_DASH = 3;
/** The first block of styles is for what is not a database, and each database has one after it. */
const STYLES_PER_BLOCK = 1000;

/** Grey, the last of the plain colours, with a shape and a dash for each `variant`. */
export const neutralStyle = (variant: number): number => (variant + 1) * THEMES.light.series.length - 1;

/** A database keeps its hue in every chart, and `variant` counts its series there. */
export const styleWithin = (database: Dialect, variant: number): number =>
  (DIALECTS.indexOf(database) + 1) * STYLES_PER_BLOCK + variant;

export function lookOf(style: number, theme: Theme): { color: string; shape: string; dash: string | undefined } {
  const [block, index] = [Math.floor(style / STYLES_PER_BLOCK), style % STYLES_PER_BLOCK];
  const colors = theme.hues[block - 1] ?? theme.series;
  return {
    color: colors[index % colors.length]!,
    shape: SHAPES[(block ? 2 * index + block - 1 : index) % SHAPES.length]!,
    dash: DASHES[Math.floor(index / (block ? SHADES_PER_DASH : colors.length)) % DASHES.length],
  };
}
