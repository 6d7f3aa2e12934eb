import { expect, test } from 'vitest';
import { THEMES } from './theme.ts';

// Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
const VISIONS = {
  typical: [1, 0, 0, 0, 1, 0, 0, 0, 1],
  protanopia: [0.152, 1.053, -0.205, 0.115, 0.786, 0.099, -0.004, -0.048, 1.052],
  deuteranopia: [0.367, 0.861, -0.228, 0.28, 0.673, 0.047, -0.012, 0.043, 0.969],
  tritanopia: [1.256, -0.077, -0.179, -0.078, 0.931, 0.148, 0.005, 0.691, 0.304],
};
const TO_XYZ_OVER_WHITE = [0.434, 0.376, 0.19, 0.213, 0.715, 0.072, 0.018, 0.109, 0.873];

const times = (matrix, [r, g, b]) =>
  [0, 3, 6].map((row) => Math.min(1, Math.max(0, matrix[row] * r + matrix[row + 1] * g + matrix[row + 2] * b)));

function labOf(hex, vision) {
  const linear = [1, 3, 5].map((at) => (parseInt(hex.slice(at, at + 2), 16) / 255) ** 2.2);
  const [x, y, z] = times(TO_XYZ_OVER_WHITE, times(vision, linear)).map(Math.cbrt);
  return [116 * y - 16, 500 * (x - y), 200 * (y - z)];
}

test.each(Object.entries(VISIONS))("with %s, no two of a palette's colours look alike", (_, vision) => {
  for (const palette of Object.values(THEMES).flatMap(({ background, hues, series }) => [
    [background, ...hues.flat()],
    [background, ...series],
  ])) {
    const labs = palette.map((hex) => labOf(hex, vision));
    const distances = labs.flatMap((a, index) =>
      labs.slice(0, index).map((b) => Math.hypot(...a.map((each, axis) => each - b[axis]))),
    );
    expect(Math.min(...distances)).toBeGreaterThan(12);
  }
});
