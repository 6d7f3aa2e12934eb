// The Engine over a byte stream, as lines of JSON. A child process is one such stream, and so are ssh and a pod.
// Each side validates the requests and events that it is sent.
import type { Readable, Writable } from 'node:stream';
import { z } from 'zod';
import type { Mistake, Problem } from '../../core/base/errors.ts';
import { Peer, type Api } from '../../core/base/peer.ts';
import { validate } from '../../core/base/validate.ts';
import {
  ENGINE_REQUESTS,
  engineEventSchema,
  type Caller,
  type Engine,
  type EngineOperation,
  type Fleet,
} from '../../core/contracts/engine.ts';
import { hasTooManyObjects, MAX_RUN_FILE_BYTES } from '../../core/run/file.ts';

const NEWLINE = 10;

export type EngineApi = { perform(name: EngineOperation, request: unknown, hasFleet: boolean): unknown; stop(): void };
type CallerApi = { emit(event: unknown): unknown } & Pick<Fleet, 'join' | 'ask'>;

const mistakeSchema = z.object({
  source: z.string(),
  line: z.int(),
  column: z.int().optional(),
  reason: z.string(),
  dialect: z.string().optional(),
} satisfies Record<keyof Mistake, z.ZodType>);

const problemSchema = z.object({
  message: z.string(),
  isInput: z.boolean(),
  field: z.string().optional(),
  mistakes: z.array(mistakeSchema).optional(),
} satisfies Record<keyof Problem, z.ZodType>);

const messageSchema = z.union([
  z.strictObject({ id: z.int(), value: z.unknown().optional() }),
  z.object({ id: z.int(), name: z.string(), parameters: z.array(z.unknown()) }),
  z.object({ id: z.int(), error: problemSchema }),
]);

/** Unlike readline, it holds no more than `mostBytes`. It passes over empty lines. Returns how to stop reading. */
export function readLines(
  input: Readable,
  mostBytes: number,
  onLine: (line: string) => void,
  onError: (error: unknown) => void,
): () => void {
  let pieces: Buffer[] = [];
  let bytes = 0;
  function read(chunk: Buffer): void {
    try {
      for (let start = 0; start < chunk.length;) {
        const end = chunk.indexOf(NEWLINE, start);
        pieces.push(chunk.subarray(start, end < 0 ? undefined : end));
        if ((bytes += pieces.at(-1)!.length) > mostBytes) throw new Error('A line is too long.');
        if (end < 0) return;
        const line = Buffer.concat(pieces).toString();
        [pieces, bytes, start] = [[], 0, end + 1];
        if (line) onLine(line);
      }
    } catch (error) {
      input.off('data', read);
      onError(error);
    }
  }
  input.on('data', read);
  return () => void input.off('data', read);
}

function peerOver<Theirs extends Api>(input: Readable, output: Writable, ours: Api, theirName: string): Peer<Theirs> {
  const peer = new Peer<Theirs>((message) => void output.write(`${JSON.stringify(message)}\n`), ours);
  output.on('error', () => {});
  function receive(line: string): void {
    if (hasTooManyObjects(line)) throw new Error('A line has too many objects.');
    const message = messageSchema.parse(JSON.parse(line));
    if ('name' in message && !Object.hasOwn(ours, message.name)) throw new Error('There is no such call.');
    peer.receive(message);
  }
  const complaint = `${theirName} sent something that is not its protocol. Check that both ends are the same Kilohertz.`;
  readLines(input, MAX_RUN_FILE_BYTES, receive, (cause) => peer.end(new Error(complaint, { cause })));
  return peer;
}

/** The engine at the far end, which does one operation at a time, and the peer for whatever else that end offers. */
export function callOver<Theirs extends Api>(
  input: Readable,
  output: Writable,
  theirName: string,
): { engine: Engine; peer: Peer<Theirs & EngineApi> } {
  let current: Caller;
  const ours: CallerApi = {
    emit: (event) => current.emit(validate(engineEventSchema, event, true)),
    join: () => current.fleet!.join(),
    ask: (...question) => current.fleet!.ask(...question),
  };
  const peer = peerOver<EngineApi>(input, output, ours, theirName);
  const engine: Engine = async (name, request, caller) => {
    const stop = (): void => void peer.call('stop').catch(() => {});
    current = caller;
    caller.signal.throwIfAborted();
    caller.signal.addEventListener('abort', stop);
    try {
      return (await peer.call('perform', name, request, caller.fleet !== undefined)) as never;
    } finally {
      caller.signal.removeEventListener('abort', stop);
    }
  };
  return { engine, peer: peer as Peer<Theirs & EngineApi> };
}

export function engineOver(input: Readable, output: Writable): Engine {
  const { engine, peer } = callOver(input, output, 'The engine');
  input.on('close', () => peer.end(new Error('The link to the engine was lost. Run again.')));
  return engine;
}

/** Answers on a stream. Returns how to stop what is under way with nobody to tell, and wait for it to clean up. */
export function offerEngine(engine: Engine, input: Readable, output: Writable, more: Api = {}): () => Promise<unknown> {
  let stopper = new AbortController();
  let work: Promise<unknown> = Promise.resolve();
  const fleet: Fleet = { join: () => peer.call('join'), ask: (...question) => peer.call('ask', ...question) };
  const api: EngineApi = {
    perform(name, request, hasFleet) {
      const { signal } = (stopper = new AbortController());
      const emit: Caller['emit'] = async (event) => {
        const told = peer.call('emit', event);
        // Nobody waits to hear how progress was received.
        await (event.type === 'progress' ? told.catch(() => {}) : told);
      };
      const caller = { signal, emit, fleet: hasFleet ? fleet : undefined };
      return (work = engine(name, ENGINE_REQUESTS[name].parse(request) as never, caller));
    },
    stop: () => stopper.abort(),
  };
  const peer: Peer<CallerApi> = peerOver(input, output, { ...more, ...api }, 'The caller');
  return () => {
    stopper.abort();
    peer.end(new Error('The caller has gone.'));
    return work;
  };
}
