import type { ReactNode } from 'react';

/** Outlines on a grid of 16. */
const PATHS = {
  home: 'M2.5 7.5L8 2.5l5.5 5v6h-4V10h-3v3.5h-4z',
  plus: 'M8 3v10M3 8h10',
  play: 'M5 3l8 5-8 5z',
  machine: 'M2.5 3h11v7.5h-11zM5.5 13.5h5M8 10.5v3',
  database: 'M3 4c0-2.4 10-2.4 10 0s-10 2.4-10 0v8c0 2.4 10 2.4 10 0V4M3 8c0 2.4 10 2.4 10 0',
  file: 'M3.5 2h6l3 3v9h-9zM9.5 2v3h3',
  code: 'M5.5 4.5L2 8l3.5 3.5M10.5 4.5L14 8l-3.5 3.5',
  chart: 'M2.5 2.5v11h11M5 10.5l3-4 2.5 2 3-4.5',
  import: 'M8 2.5v7.5M5 7l3 3 3-3M2.5 11v2.5h11V11',
  warning: 'M8 2.5l6 11H2zM8 7v2.5M8 11.5v.1',
};
export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): ReactNode {
  return (
    <svg className="glyph" viewBox="0 0 16 16" aria-hidden>
      <path d={PATHS[name]} />
    </svg>
  );
}
