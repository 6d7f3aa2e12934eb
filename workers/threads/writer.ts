import { SingleWriter } from '../access/single-writer.ts';
import { WriteQueue } from '../access/write-queue.ts';
import { Channel } from '../runtime/channel.ts';
import type { Connection, Driver } from '../drivers/connection.ts';
import { connect, openMany } from '../drivers/index.ts';
import type { Job, Assignment, ThreadResult } from '../messages.ts';
import { Meter } from '../runtime/meter.ts';
import { compileSpec, watchRows } from '../clients/program.ts';
import { Scheduler } from '../runtime/scheduler.ts';
import type { ThreadWork } from './work.ts';

/** The thread that owns the single writer, or the write-behind queue and its writers. */
export function createWriter(job: Job, assignment: Assignment & { kind: 'writer' }, driver: Driver): ThreadWork {
  const { spec } = job;
  const scheduler = new Scheduler(job.control, job.thread, driver.database.isEmbedded);
  const program = compileSpec(spec);
  const channels = assignment.clientThreads.map((link) => new Channel(scheduler, link));
  const connections: Connection[] = [];
  const connecting = { spec, scheduler, statements: program.statements, hasNeighbours: assignment.connections > 1 };
  if (spec.series.http && !spec.series.queue) for (const statement of program.statements) statement.keepsRows = true;

  return {
    open: () => openMany(assignment.connections, connections, scheduler, () => connect(driver, connecting)),

    async go(window) {
      const meter = new Meter(job, window, 0, false);
      const rowsMet = watchRows(program, scheduler, window);
      const options = spec.series.queue;
      const queue = options && new WriteQueue(scheduler, program, meter, options, connections, channels);
      if (!queue) new SingleWriter(scheduler, program, connections[0]!, channels);
      const result = (): ThreadResult =>
        meter.result({
          ...rowsMet(),
          queue: queue && { depths: queue.depths.steps(), drainMs: Math.max(0, meter.lastMs - window.endMs) },
        });
      this.peek = result;
      await scheduler.runUntil(() => channels.every(({ peerIsDone }) => peerIsDone) && (queue?.isDrained ?? true));
      for (const channel of channels) channel.peerIsDone = false;
      return result();
    },

    close: () => connections.forEach((connection) => connection.close()),
  };
}
