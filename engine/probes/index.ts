// A probe watches one window, and gives named numbers. They reach the sample's `metrics`, its history and its exports
// with no change of format. To add one, write a file and list it here.
import { cpuProbe } from './cpu-probe.ts';
import { pageFaultProbe } from './page-faults.ts';
import { pauseProbe } from './pause.ts';
import type { Metrics, Probe, Watched } from './probe.ts';

const walProbe: Probe =
  ({ checkout }) =>
  () => {
    const wal = checkout.wal?.();
    return { walBytes: wal?.bytes, walExpectedBytes: wal?.expectedBytes };
  };

/** Its waits are more than numbers, and its costs are known only later, so the sampler asks for both itself. */
const whyProbe: Probe = (watched) => {
  const stop = watched.why?.start(watched);
  return () => (stop?.(), {});
};

const PROBES: Probe[] = [whyProbe, cpuProbe, pageFaultProbe, walProbe, pauseProbe];

export function startProbes(watched: Watched): () => Promise<Metrics> {
  const stops = PROBES.map((probe) => probe(watched));
  return async () => Object.assign({}, ...(await Promise.all(stops.map(async (stop) => stop())))) as Metrics;
}
