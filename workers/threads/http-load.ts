import { Scope } from '../../core/script/scope.ts';
import { openMany } from '../drivers/index.ts';
import { Requester } from '../http/requester.ts';
import { requestBuilders } from '../http/requests.ts';
import type { Job, Assignment } from '../messages.ts';
import { Meter } from '../runtime/meter.ts';
import { compileSpec } from '../clients/program.ts';
import { Scheduler } from '../runtime/scheduler.ts';
import { runClients, sequenceEndOf, type ThreadWork } from './work.ts';
import { idleMsDuring } from '../runtime/idle-time.ts';

const TIMEOUT_SWEEP_MS = 100;

/** A thread of the HTTP load generator. Each client keeps one connection alive. */
export function createLoad(job: Job, { share, clients, urls }: Assignment & { kind: 'load' }): ThreadWork {
  const { spec } = job;
  const scheduler = new Scheduler(job.control, job.thread, false);
  scheduler.expectSockets(share.clients);
  const program = compileSpec(spec);
  const servers = urls.map((url) => new URL(url));
  const builders = requestBuilders(spec.workload, program, servers[0]!);
  // Its own stream, or its random numbers would be those of the server's handlers.
  const seeding = { ...spec.seeding, stream: [...spec.seeding.stream, 1] };
  const countsCommits = spec.series.http === true;
  const part = seeding.part ?? { firstClient: 0, clients };
  const requesters = Array.from({ length: share.clients }, (_, index) => {
    const scope = new Scope(program.slots, spec.series.variables, seeding, share.firstClient + index, clients);
    // Each server has as many handlers as it gets connections.
    const server =
      servers[Math.floor(((part.firstClient + share.firstClient + index + 1) * servers.length - 1) / part.clients)]!;
    return new Requester(scheduler, server, builders, scope, countsCommits);
  });
  const sweep = setInterval(() => requesters.forEach((requester) => requester.checkTimeout()), TIMEOUT_SWEEP_MS);

  return {
    async open() {
      let next = 0;
      await openMany(share.clients, [], scheduler, () => requesters[next++]!.greet());
    },

    // On this machine, even a health check is all the server's work.
    timeEmptyCall: () => (servers[0]!.hostname === '127.0.0.1' ? 0 : idleMsDuring(() => requesters[0]!.greet())),

    async go(window) {
      const meter = new Meter(job, window, 0, window.rate !== undefined);
      this.peek = () => meter.result();
      const opsByClient = await runClients(job, scheduler, meter, requesters);
      return meter.result({ opsByClient, sequenceEnd: sequenceEndOf(requesters) });
    },

    close() {
      clearInterval(sweep);
      for (const requester of requesters) requester.disconnect();
    },
  };
}
