/** The bits of a window's frame, from PostgreSQL's parsenodes.h. */
export const FRAME = { given: 1, rows: 4, groups: 8, exclusions: 0x38000 };

/** The bit of the frame's end is the next one up. */
export const FRAME_BOUNDS: [startBit: number, words: string][] = [
  [0x20, 'UNBOUNDED PRECEDING'],
  [0x80, 'UNBOUNDED FOLLOWING'],
  [0x200, 'CURRENT ROW'],
  [0x800, 'PRECEDING'],
  [0x2000, 'FOLLOWING'],
];
