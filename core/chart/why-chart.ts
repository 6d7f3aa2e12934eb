import { sum } from '../base/collections.ts';
import { formatKhz, formatShare, plural } from '../base/format.ts';
import { SHARES, type Share } from '../run/waits.ts';
import { whyOf } from '../why/shares.ts';
import { SHARE_WORDS } from '../why/wait-names.ts';
import type { Drawer } from './drawer.ts';
import { neutralStyle } from './theme.ts';
import { levelsOf } from '../run/points.ts';

/** Neighbours in a stack differ in lightness as well as hue. */
export const SHARE_STYLES: Record<Share, number> = {
  cpu: 0,
  flush: 1,
  io: 2,
  lock: 3,
  access: 4,
  network: 5,
  client: 6,
  unknown: neutralStyle(0),
};

export const whereTimeGoes: Drawer = (run, points) => {
  const seen = points.flatMap((point) => {
    const why = whyOf(point.samples);
    return why ? { point, shares: why.shares } : [];
  });
  const shown = SHARES.filter((share) => seen.length === 0 || seen.some(({ shares }) => shares[share] > 0));
  const curves = run.series.flatMap(({ id, label }) =>
    shown.map((share, index) => ({
      panel: run.series.length > 1 ? label : '',
      label: SHARE_WORDS[share].label,
      style: SHARE_STYLES[share],
      dots: seen
        .filter(({ point }) => point.series.id === id)
        .map(({ point, shares }) => ({
          x: point.clients,
          y: Math.min(100, 100 * sum(shown.slice(0, index + 1).map((below) => shares[below]))),
          tip: [
            `${label}, ${plural(point.clients, 'client')}: ${formatKhz(point.khz)}`,
            `${formatShare(shares[share])} ${SHARE_WORDS[share].doing}`,
          ],
        })),
    })),
  );
  return {
    subject: 'where the time goes',
    note: 'Of the time that clients had an operation under way, seen at random moments.',
    curves,
    x: levelsOf(run),
    yLabel: "Share of clients' time (%)",
    bars: 'stacked',
    log: false,
  };
};
