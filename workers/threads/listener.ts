import { timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { codeOf, InputError } from '../../core/base/errors.ts';
import { DESCRIPTION_PATH, HEALTH_PATH } from '../../core/contracts/route.ts';
import type { Value } from '../../core/script/value.ts';
import { CLOSING } from '../../core/contracts/shared-memory.ts';
import { Channel, REQUEST } from '../runtime/channel.ts';
import { Fifo } from '../runtime/fifo.ts';
import { createRouter, readBody, Refusal, valuesOf } from '../http/router.ts';
import type { Job, Assignment } from '../messages.ts';
import { Meter } from '../runtime/meter.ts';
import { Scheduler } from '../runtime/scheduler.ts';
import type { ThreadWork } from './work.ts';

interface Pending {
  response: ServerResponse;
  script: number;
  values: Value[];
}

function send(response: ServerResponse, status: number, body: string): void {
  response
    .writeHead(status, { 'Content-Type': 'application/json', 'Content-Length': Buffer.byteLength(body) })
    .end(body);
}

function refuse(response: ServerResponse, error: unknown): void {
  if (!(error instanceof Refusal)) throw error;
  send(response, error.status, JSON.stringify({ error: `HTTP_${error.status}`, message: error.message }));
}

/** The HTTP server's socket thread. It parses requests and hands each to the least busy thread of handlers. */
export function createListener(job: Job, assignment: Assignment & { kind: 'listener' }): ThreadWork {
  const scheduler = new Scheduler(job.control, job.thread, false);
  const route = createRouter(job.spec.workload);
  const backlog = new Fifo<Pending>();
  const clientThreads = assignment.clientThreads.map(({ link, handlers }) => ({
    channel: new Channel(scheduler, link),
    free: Array.from({ length: handlers }, (_, handler) => handler),
    responses: new Map<number, ServerResponse>(),
  }));

  function dispatch(): void {
    while (backlog.size > 0) {
      let target: (typeof clientThreads)[number] | undefined;
      for (const each of clientThreads)
        if (each.free.length > 0 && each.responses.size < (target?.responses.size ?? Infinity)) target = each;
      if (!target) return;
      const { response, script, values } = backlog.shift()!;
      const handler = target.free.pop()!;
      target.responses.set(handler, response);
      target.channel.send(REQUEST, handler, script, values);
    }
  }

  for (const { channel, free, responses } of clientThreads) {
    channel.receiver = (_, handler, status, [body]) => {
      send(responses.get(handler)!, status, body as string);
      responses.delete(handler);
      free.push(handler);
      dispatch();
    };
  }

  const admitted = new WeakSet<Socket>();
  function admit({ socket, headers }: IncomingMessage): void {
    const [shown, wanted] = [Buffer.from(headers.authorization ?? ''), Buffer.from(`Bearer ${assignment.token}`)];
    if (shown.length !== wanted.length || !timingSafeEqual(shown, wanted))
      throw new Refusal(401, 'This server answers only the agents of its run.');
    admitted.add(socket);
  }

  function handle(request: IncomingMessage, response: ServerResponse): void {
    if (assignment.token && !admitted.has(request.socket)) admit(request);
    const path = request.url!.split('?', 1)[0]!;
    if (request.method === 'GET' && path === HEALTH_PATH) return send(response, 200, '{"status":"ok"}');
    if (request.method === 'GET' && path === DESCRIPTION_PATH)
      return send(response, 200, JSON.stringify(assignment.description));
    const match = route(request.method!, path);
    readBody(request, (body) => {
      try {
        if (body instanceof Refusal) throw body;
        backlog.push({ response, script: match.script, values: valuesOf(match, body) });
        dispatch();
      } catch (error) {
        refuse(response, error);
      }
    });
  }

  const server = createServer({ keepAliveTimeout: 0, noDelay: true }, (request, response) => {
    try {
      handle(request, response);
    } catch (error) {
      refuse(response, error);
    }
  });

  return {
    async open() {
      try {
        await once(
          server.listen({
            host: assignment.address,
            port: assignment.port,
            backlog: 4096,
            reusePort: assignment.sharesPort,
          }),
          'listening',
        );
      } catch (error) {
        throw new InputError(
          `Cannot listen on ${assignment.address} port ${assignment.port} (${codeOf(error)}). Choose another port or address.`,
        );
      }
      return (server.address() as AddressInfo).port;
    },

    async go(window) {
      await scheduler.runUntil(
        () =>
          Atomics.load(scheduler.words, CLOSING) === 1 && clientThreads.every(({ responses }) => responses.size === 0),
      );
      for (const { channel } of clientThreads) channel.sayFarewell();
      return new Meter(job, window, 0, false).result();
    },

    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
