import { expect } from '@playwright/test';
import { recordingOf } from './recordings.ts';
import { counted, parseCsv } from './sandbox.ts';

export const each = (traffic) => Array.from({ length: 40 }, (_, at) => traffic(at + 1)).flat();
export const planIn = (box) => JSON.parse(box.read('out/plan.json'));

/** Gives the rows a call of the statements that hold a text. */
export async function deriveAndRun(box, database, dump, traffic, ...flags) {
  const start = database === 'sqlite' ? 'PRAGMA foreign_keys = ON;' : 'SET search_path = public;';
  const log = box.write('r', recordingOf(traffic, database));
  await box.ok(['derive', box.write('d.sql', start + dump), '--log', log, '--db', database, '--out', 'out', ...flags]);
  expect(planIn(box).workloads[0].coverage.missing).toEqual([]);
  const load = ['--clients', '1', '--durability', 'none', '--seed', '1', ...counted(1500)];
  const points = await box.points(['out/plan.json', ...load]);
  expect(new Set(points.map(({ errors }) => errors))).toEqual(new Set([0]));
  const queries = parseCsv(await box.ok(['show', 'last', '--format', 'queries', '--with-data']));
  return (text) => queries.filter(({ query }) => query.replaceAll('"', '').includes(text)).map(({ rows }) => rows);
}

/** After `deriveAndRun`, into `both`. The recording's made-up durations go, or this machine's speed would be judged. */
export async function expectWholeMatchOnBoth(box) {
  const untimed = box.write('untimed', box.read('r').replaceAll('"ms":1,', ''));
  await box.ok(['derive', 'd.sql', '--log', untimed, '--out', 'both']);
  expect(JSON.parse(box.read('both/plan.json')).workloads[0].coverage).toMatchObject({ missing: [], unlike: [] });
}
