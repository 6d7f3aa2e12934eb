import { formatShort } from '../base/format.ts';
import type { Point } from '../run/points.ts';
import type { Drawer } from './drawer.ts';
import type { Dot } from './spec.ts';
import { reportedSeries } from '../run/run.ts';
import { levelsOf } from '../run/points.ts';

const CPU_PARTS = ['Clients', 'HTTP server', 'Database server', 'Kernel and others'];

export const cpuUse: Drawer = (run, points) => {
  const partsOf = ({ cpu }: Point): number[] => [
    cpu.clients,
    cpu.http ?? 0,
    cpu.database ?? 0,
    Math.max(0, cpu.machine - cpu.clients - (cpu.http ?? 0) - (cpu.database ?? 0)),
  ];
  const shown = CPU_PARTS.map((_, part) => part).filter(
    (part) => part % 3 === 0 || points.some((point) => partsOf(point)[part]! > 0),
  );
  const dot = (point: Point, part: number): Dot => {
    const parts = partsOf(point);
    return {
      x: point.clients,
      y: parts.slice(0, part + 1).reduce((a, b) => a + b),
      tip: [point.series.label, `${CPU_PARTS[part]}: ${formatShort(parts[part]!)} cores`],
    };
  };
  const curves = reportedSeries(run).flatMap(({ id, label }) =>
    shown.map((part) => ({
      panel: label,
      label: CPU_PARTS[part]!,
      style: [6, 1, 0, 7][part]!,
      dots: points.filter(({ series }) => series.id === id).map((point) => dot(point, part)),
    })),
  );
  const note = 'SQLite runs inside its callers, so its CPU counts as theirs.';
  return {
    subject: 'CPU use',
    note,
    curves,
    x: levelsOf(run),
    yLabel: 'CPU (cores busy)',
    bars: 'stacked',
    log: false,
    guides: [{ axis: 'y', at: run.machine.cores, label: '' }],
  };
};
