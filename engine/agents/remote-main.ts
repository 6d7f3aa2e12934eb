// The agent, as it runs on another machine. It measures there, or lends its clients to a run elsewhere. When its caller
// goes or falls silent, it stops, clears up and ends.
import { appendFile, mkdir } from 'node:fs/promises';
import { Socket } from 'node:net';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import type { Engine, EngineRequest } from '../../core/contracts/engine.ts';
import { hasTarget } from '../../core/plan/reach.ts';
import { ANOTHER_RUN, runLockName, takeRunLock } from '../history/run-lock.ts';
import { defaultScratchRoot, removeLeftovers, Scratch } from '../os/scratch.ts';
import { atMost } from '../os/waiting.ts';
import { userPath } from '../paths.ts';
import { inChild, SERVER_STOP_GRACE_MS } from './child-engine.ts';
import { keepInTouch, MARK, watchForOutages } from './heartbeat.ts';
import { lentClients } from './lent-clients.ts';
import { offerEngine } from './stream.ts';

// The user's rows do not stay on another machine.
process.env.KILOHERTZ_KEEP_GB = '0';

let received: Scratch | undefined;
let terms = { callersLock: '', waits: true };

/** Always in a child, so that this process stays free to keep in touch, and can end one that is stuck. */
const engine: Engine = async (name, request, caller) => {
  const announceWait = (): void => {
    if (!terms.waits) throw new Error(`${ANOTHER_RUN} Try again when it has finished.`);
    void caller.emit({ type: 'progress', activity: `${ANOTHER_RUN} Waiting for it to finish`, share: 0 });
  };
  // The caller may be this very user on this very machine, and hold the lock already.
  const needsLock = name !== 'serve' && terms.callersLock !== runLockName();
  const lock = needsLock ? await takeRunLock(caller.signal, announceWait) : undefined;
  try {
    const { plan } = request as Partial<EngineRequest>;
    return await inChild(name === 'serve' || (plan !== undefined && hasTarget(plan, 'server')))(name, request, caller);
  } finally {
    lock?.release();
  }
};

const lent = lentClients(watchForOutages(process.stdin));
const api = {
  ...lent.api,
  addresses(): { ours?: string; its?: string } {
    const [ours, , its] = process.env.SSH_CONNECTION?.split(' ') ?? [];
    return { ours, its };
  },
  agree: (asked: typeof terms): void => void (terms = asked),
  /** Adds to one of the user's files, in a scratch folder under `dir`, and returns its path. */
  async append(dir: string | null, file: number, name: string, packed: string): Promise<string> {
    if (!received) await removeLeftovers();
    received ??= new Scratch(dir ? userPath(dir) : defaultScratchRoot());
    const path = join(received.path, String(file), basename(name));
    await mkdir(join(path, '..'), { recursive: true });
    await appendFile(path, await promisify(gunzip)(Buffer.from(packed, 'base64')));
    return path;
  },
};

export type RemoteApi = typeof api;

// Not process.stdout, which blocks when a dead link stops taking what is written.
const output = new Socket({ fd: 1, readable: false });
output.write(`${MARK}\n`);
const stop = offerEngine(engine, process.stdin, output, api);

let isLeaving = false;
async function leave(): Promise<void> {
  if (isLeaving) return;
  isLeaving = true;
  // What it would say now is only that it was stopped, which its caller did not ask for.
  output.cork();
  await atMost(SERVER_STOP_GRACE_MS + 5000, Promise.allSettled([stop(), lent.end()]));
  await received?.remove().catch(() => {});
  process.exit();
}

keepInTouch(process.stdin, output, () => void leave());
process.stdin.on('close', () => void leave());
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => void leave());
