import { expect, test } from 'vitest';
import { troubleIn } from './job-status.ts';

const pod = (status) => ({ kind: 'Pod', metadata: { name: 'p' }, status });
const waiting = (reason) => pod({ containerStatuses: [{ state: { waiting: { reason, message: 'why' } } }] });
const event = (reason) => ({ kind: 'Event', metadata: { name: 'e' }, reason, message: 'exceeded quota' });
const unscheduled = pod({ conditions: [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable' }] });

test('a pod on its way is no trouble', () => {
  expect(troubleIn([waiting('ContainerCreating'), event('Scheduled')])).toBeUndefined();
});

test('what cannot mend is reported at once, and an autoscaler is waited for', () => {
  expect(troubleIn([unscheduled, waiting('InvalidImageName')])).toMatchObject({
    words: 'Pod p: InvalidImageName: why',
    patienceSeconds: 0,
  });
  expect(troubleIn([event('FailedCreate')]).words).toBe('FailedCreate: exceeded quota');
  expect(troubleIn([unscheduled]).patienceSeconds).toBe(15);
  expect(troubleIn([unscheduled, event('TriggeredScaleUp')]).patienceSeconds).toBe(300);
});
