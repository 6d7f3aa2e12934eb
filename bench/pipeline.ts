import { khzOf } from '../core/run/sample.ts';
import { reportPairs, runHere } from './harness.ts';

/** The queue is small, so that the window sees it full and the committed rate is the writer's. */
export async function pipeline(): Promise<void> {
  const { samples } = await runHere({
    workloads: ['record-usage'],
    databases: ['postgres'],
    accesses: 'write-behind',
    queue: { batchSize: 100, capacity: 400 },
    vary: [{ name: 'pipeline', values: ['on', 'off'] }],
    latencyMs: 1,
    clients: 32,
    durationMs: 1500,
    repeats: 7,
  });
  const [pipelined, oneByOne] = [0, 1].map((id) => samples.filter(({ series }) => series === id).map(khzOf));
  reportPairs('record-usage at 1 ms, pipelined queue / round trips', pipelined!, oneByOne!, 2);
}
