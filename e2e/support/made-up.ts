// Made-up runs and samples, for testing rules without a clock. Left alone, they are healthy and raise no finding.
import { findingsOf } from '../../core/findings/index.ts';
import { parsePlan } from '../../core/plan/plan.ts';
import { expandPlan } from '../../core/plan/series.ts';
import { Histogram } from '../../core/run/histogram.ts';
import { RUN_FORMAT, RUN_VERSION } from '../../core/run/run.ts';
import { builtInWorkloads } from '../../engine/documents/catalog.ts';
import { HOST } from '../../engine/os/machine.ts';

const STEPS = 30;
const DISK = { fileSystem: 'ext4', device: '/dev/sda', inMemory: false };

/** From pairs of a latency in milliseconds and how many operations took it. */
export function histogramOf(...pairs) {
  const histogram = new Histogram();
  for (const [ms, count] of pairs) if (count > 0) histogram.record(ms, count);
  return histogram.stored();
}

/** A second of one client of series 0, unless told otherwise. `ms` is the latency of every operation. */
export function sampleOf({ ops = 1000, seconds = 1, ms = 1, cpu = {}, ...fields } = {}) {
  return {
    series: 0,
    clients: 1,
    repeat: 0,
    purpose: 'result',
    threads: 1,
    seconds,
    ops,
    errors: {},
    errorMessages: {},
    retries: 0,
    latency: histogramOf([ms, ops]),
    timedShare: 1,
    timeline: { stepMs: (seconds * 1000) / STEPS, ops: Array(STEPS).fill(ops / STEPS) },
    unfinished: 0,
    starvedClients: 0,
    cpu: { clients: 0.5, http: null, database: null, machine: 0.5, available: 4, ...cpu },
    scripts: [{ count: ops, totalMs: ops * ms, maxMs: ms, errors: 0 }],
    statements: [{ count: ops, totalMs: ops * ms, maxMs: ms, errors: 0 }],
    ...fields,
  };
}

/** Repeats of one point, each one operation more than the last, so that no two tie. */
export const repeatsOf = (count, { ops = 1000, ...fields } = {}) =>
  Array.from({ length: count }, (_, repeat) => sampleOf({ ...fields, repeat, ops: ops + repeat }));

const factsOf = ({ database }) => ({
  version: '1',
  settings: database === 'sqlite' ? { synchronous: 'NORMAL' } : { synchronous_commit: 'off' },
  ignored: [],
  durability: 'relaxed',
  disk: DISK,
  statements: [{ script: 0, line: 1, text: 'INSERT INTO posts VALUES (1)', writes: true, prepared: true }],
});

/**
 * A finished run, with its findings. `plan` is as in a plan file, and its series are numbered in the usual order.
 * `facts` is given each series, and returns what to change in the facts read back from its database.
 */
export function runOf({ plan = {}, samples = [sampleOf()], facts = (_series) => ({}), ...fields } = {}) {
  const parsed = parsePlan({ workloads: ['write-post'], databases: ['sqlite'], ...plan });
  const { series, workloads } = expandPlan(parsed, builtInWorkloads(), { ...HOST, cores: 4 });
  const run = {
    format: RUN_FORMAT,
    version: RUN_VERSION,
    id: 'r0000000001',
    name: 'Made up',
    notes: '',
    startedAt: '2026-01-01T00:00:00.000Z',
    status: 'done',
    notices: [],
    plan: parsed,
    seed: 1,
    machine: { cpu: 'A CPU', cores: 4, memoryBytes: 2 ** 33, platform: 'linux', os: 'Linux', disk: DISK },
    versions: {},
    workloads,
    series: series.map((each) => ({ ...each, facts: { ...factsOf(each), ...facts(each) } })),
    samples: samples.flat(),
    capacities: [],
    findings: [],
    ...fields,
  };
  return { ...run, findings: findingsOf(run) };
}
