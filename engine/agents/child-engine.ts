import type { Engine } from '../../core/contracts/engine.ts';
import { Child, dieWithParent, whileAlive } from '../os/child.ts';
import { removeLeftovers } from '../os/scratch.ts';
import { atMost } from '../os/waiting.ts';
import { finishingAnyway } from './finishing.ts';
import { engineOver, offerEngine } from './stream.ts';

const STOP_GRACE_MS = 1500;
const LAST_CLEAN_UP_MS = 2000;
/** Dropping a scratch database on the user's server waits for a checkpoint there. */
export const SERVER_STOP_GRACE_MS = 10_000;

/** The engine in a process of its own, which Stop can kill. */
export const inChild =
  (reachesServer: boolean, program = 'agent.js'): Engine =>
  async (name, request, caller) => {
    const child = new Child(program, 'The engine');
    let killer: NodeJS.Timeout | undefined;
    const killLater = (): void =>
      void (killer = setTimeout(() => void child.kill(), reachesServer ? SERVER_STOP_GRACE_MS : STOP_GRACE_MS));
    caller.signal.addEventListener('abort', killLater);
    try {
      const engine = engineOver(child.process.stdout!, child.process.stdin!);
      return await finishingAnyway(caller, (relayed) => whileAlive([child], engine(name, request, relayed)));
    } finally {
      caller.signal.removeEventListener('abort', killLater);
      clearTimeout(killer);
      await child.kill();
      await removeLeftovers();
    }
  };

/** The child's side of `inChild`. */
export function answerParent(engine: Engine): void {
  const stop = offerEngine(engine, process.stdin, process.stdout);
  dieWithParent(() => atMost(LAST_CLEAN_UP_MS, stop()));
}
