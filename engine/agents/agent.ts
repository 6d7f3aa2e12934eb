// Our end of an agent. A transport gives it a process whose input and output are those of a shell on another machine.
// A link that closes or falls silent fails its calls with the machine's name, and closing it ends the process.
import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { setTimeout as delay } from 'node:timers/promises';
import { z } from 'zod';
import { messageOf } from '../../core/base/errors.ts';
import type { Peer } from '../../core/base/peer.ts';
import { oneLine } from '../../core/base/text.ts';
import type { Caller, Engine } from '../../core/contracts/engine.ts';
import { atMost, unlessAborted } from '../os/waiting.ts';
import { keepInTouch, SILENT_SECONDS } from './heartbeat.ts';
import { startAgent } from './install.ts';
import type { RemoteApi } from './remote-main.ts';
import { callOver, type EngineApi } from './stream.ts';

const LEAVE_MS = 5000;
/** Its last words may come just after its exit. */
const LAST_WORDS_MS = 50;
const LAST_WORDS_CHARACTERS = 1200;

/** The two ends of its ssh connection, as it sees them. */
const addressesSchema = z.object({ ours: z.string().max(100), its: z.string().max(100) }).partial();

export interface Transport {
  name: string;
  process: ChildProcessWithoutNullStreams;
  /** What to check when no agent could be started. */
  advice: string;
  /** Why the link ended, where the transport knows more than its process said. */
  explain?: () => Promise<string | undefined>;
}

export interface Agent {
  name: string;
  addresses: z.output<typeof addressesSchema>;
  engine: Engine;
  peer: Peer<RemoteApi & EngineApi>;
  /** It leaves when its input ends. */
  close(): Promise<void>;
}

export async function openAgent(transport: Transport, { signal, emit }: Caller): Promise<Agent> {
  const { name, process: child } = transport;
  const [input, output] = [child.stdout, child.stdin];
  let lastWords = '';
  child.stderr.setEncoding('utf8').on('data', (text) => (lastWords = (lastWords + text).slice(-LAST_WORDS_CHARACTERS)));
  output.on('error', () => {});
  const exited = new Promise<string>((resolve) => {
    child.on('error', (error) => resolve(messageOf(error)));
    child.on('exit', (code, signal) => resolve(signal ?? `exit code ${code}`));
  });
  const whyExited = exited.then(async (status) => {
    await delay(LAST_WORDS_MS);
    return oneLine(lastWords.trim().replace(/\.$/, ''), LAST_WORDS_CHARACTERS) || status;
  });
  const kill = (): void => {
    child.kill('SIGKILL');
    // A jump host's process, or a shared connection's, may hold the other ends.
    for (const stream of [input, output, child.stderr]) stream.destroy();
  };

  try {
    const report = (activity: string): void => void emit({ type: 'progress', activity, share: 0 });
    report(`Connecting to ${name}`);
    const refused = whyExited.then((why) => {
      throw new Error(`Cannot start Kilohertz on ${name}: ${why}. ${transport.advice}`);
    });
    await unlessAborted(Promise.race([startAgent({ name, input, output }, report), refused]), signal);

    const { engine, peer } = callOver<RemoteApi>(input, output, name);
    const lose = (why: string): void => peer.end(new Error(`The link to ${name} was lost (${why}).`));
    const stopBeating = keepInTouch(input, output, () => lose(`no word from it for ${SILENT_SECONDS} s`));
    void whyExited.then(async (why) => {
      stopBeating();
      if (!peer.ended) lose((await transport.explain?.()) ?? why);
    });
    const addresses = addressesSchema.parse(await unlessAborted(peer.call('addresses'), signal));
    async function close(): Promise<void> {
      const isListening = !peer.ended;
      peer.end(new Error(`The link to ${name} was closed.`));
      stopBeating();
      output.end();
      if (isListening) await atMost(LEAVE_MS, exited);
      kill();
    }
    return { name, addresses, engine, peer, close };
  } catch (error) {
    kill();
    throw error;
  }
}
