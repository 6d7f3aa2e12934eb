import { chmodSync } from 'node:fs';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { parseLoadSource } from '../../core/plan/machines.ts';
import { parsePlan } from '../../core/plan/plan.ts';
import { parseNdjson, sandbox } from '../../e2e/support/sandbox.ts';
import { Job } from './job.ts';

let box;
beforeEach(() => void (box = sandbox()));
afterEach(() => box.remove());

// Each listing of the Job's pods gives the next line of `pods`.
const KUBECTL = `#!/bin/sh
cd "$(dirname "$0")"
case "$2 $3" in
  create*) cat >>created; echo >>created ;;
  delete*) echo "$4" >>deleted ;;
  'get events') sed "s/JOB/$(tail -n 1 created | grep -o 'kilohertz-[0-9a-f]*' | head -n 1)/" events ;;
  get*) head -n 1 pods; sed -i 1d pods ;;
esac`;

const pod = (status) => ({ kind: 'Pod', metadata: { name: 'p' }, spec: { nodeName: 'n' }, status });
const waiting = (reason) => pod({ containerStatuses: [{ state: { waiting: { reason } } }] });
const running = pod({ phase: 'Running' });

function startAmong(listings, events = []) {
  chmodSync(box.path(box.write('kubectl', KUBECTL)), 0o755);
  box.write('pods', listings.map((items) => `${JSON.stringify({ items })}\n`).join(''));
  box.write('events', JSON.stringify({ items: events }));
  vi.stubEnv('PATH', `${box.path()}:${process.env.PATH}`);
  const job = new Job(parseLoadSource('kubernetes://load?cpu=2') as never, parsePlan({}));
  return job.start({ signal: new AbortController().signal, emit() {} });
}

test('a pull that fails once is waited out', async () => {
  expect(await startAmong([[waiting('ErrImagePull')], [waiting('ImagePullBackOff')], [running]])).toEqual(['p']);
});

test.for([
  ['limits.cpu for: agent; limits.memory for: agent', { cpu: '2', memory: '512Mi' }],
  ['limits.memory for: agent', { memory: '512Mi' }],
])('a quota that says "must specify %s" gets a new Job with those limits', async ([demand, limits]) => {
  const message = `Error creating: pods "p" is forbidden: failed quota: q: must specify ${demand as string}`;
  await startAmong([[], [running]], [{ kind: 'Event', metadata: { name: 'JOB.1' }, reason: 'FailedCreate', message }]);
  const jobs = parseNdjson(box.read('created'));
  expect(jobs.map(({ spec }) => spec.template.spec.containers[0].resources.limits)).toEqual([undefined, limits]);
  expect(box.read('deleted')).toBe(`${jobs[0].metadata.name}\n`);
});
