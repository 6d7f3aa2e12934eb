import type { Engine } from '../../core/contracts/engine.ts';
import { Child, whileAlive } from '../os/child.ts';
import { removeLeftovers } from '../os/scratch.ts';
import { finishingAnyway } from './finishing.ts';
import { engineOver } from './stream.ts';

const STOP_GRACE_MS = 1500;
/** Dropping a scratch database on the user's server waits for a checkpoint there. */
export const SERVER_STOP_GRACE_MS = 10_000;

/** The engine in a process of its own, which Stop can kill. */
export const inChild =
  (reachesServer: boolean): Engine =>
  async (name, request, caller) => {
    const child = new Child('agent.js', 'The engine');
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
