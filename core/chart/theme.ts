export interface Theme {
  background: string;
  text: string;
  muted: string;
  grid: string;
  warning: string;
  /** After Okabe and Ito, darkened or lightened to stand out from the background. */
  series: string[];
}

export const THEMES: Record<'light' | 'dark', Theme> = {
  light: {
    background: '#ffffff',
    text: '#1a1d23',
    muted: '#5b6370',
    grid: '#e6e8ec',
    warning: '#9a5b00',
    series: ['#0072b2', '#d55e00', '#009e73', '#b85a94', '#b98100', '#3a9fd8', '#555b66'],
  },
  dark: {
    background: '#16181d',
    text: '#e8eaee',
    muted: '#9aa3b2',
    grid: '#2a2e37',
    warning: '#f0b45a',
    series: ['#56b4e9', '#ff8a3d', '#2cc99b', '#e693c2', '#e8d44d', '#8f9bff', '#b9c0cc'],
  },
};

// Five shapes against seven colours and three dashes, so no two of 35 series look alike even without colour's help.
const SHAPES = [
  'M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0',
  'M-3.6-3.6h7.2v7.2h-7.2z',
  'M0-4.8L4.6 3.6H-4.6z',
  'M0-5L5 0L0 5L-5 0z',
  'M0 4.8L4.6-3.6H-4.6z',
];
const DASHES = [undefined, '7 4', '2 4'];

export function lookOf(style: number, theme: Theme): { color: string; shape: string; dash: string | undefined } {
  const { series } = theme;
  return {
    color: series[style % series.length]!,
    shape: SHAPES[style % SHAPES.length]!,
    dash: DASHES[Math.floor(style / series.length) % DASHES.length],
  };
}
