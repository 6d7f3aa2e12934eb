// The engine on another machine: it is installed, given the plan's files, and heard as if it were here.
import { errorOf, problemOf } from '../../core/base/errors.ts';
import type { Caller, Engine, EngineEvent, EngineRequest, Fleet } from '../../core/contracts/engine.ts';
import { targetKind } from '../../core/databases/target.ts';
import { hostLabel, parseHost } from '../../core/plan/machines.ts';
import { experimentsOf, type Passwords, type Plan } from '../../core/plan/plan.ts';
import { runLockName } from '../history/run-lock.ts';
import { openAgent } from './agent.ts';
import { checkedResult, eventChecker } from './arrivals.ts';
import { SERVER_STOP_GRACE_MS } from './child-engine.ts';
import { finishingAnyway } from './finishing.ts';
import { movedPlan, movedRun, movedSeries, reversed, shipFiles, type Moves } from './shipping.ts';
import { overSsh } from './ssh.ts';

const STOP_MS = SERVER_STOP_GRACE_MS + 5000;

export interface Hosting {
  url: string;
  sshConfig: string | undefined;
  /** Whether to wait for another run there to finish. */
  waits: boolean;
  isInHistory(id: string): boolean;
}

/** The rest of libpq's variables, and its files, are those of the host. */
function passwordsFor(plan: Plan, given: Passwords | undefined): Passwords {
  const { PGPASSWORD } = process.env;
  const servers = experimentsOf(plan).flatMap(({ databases }) =>
    databases.filter((url) => targetKind(url) === 'server'),
  );
  return { ...(PGPASSWORD && Object.fromEntries(servers.map((url) => [url, PGPASSWORD]))), ...given };
}

/** There, the plan is one for the machine that it is on. */
function asSent({ plan, stored, ...rest }: EngineRequest, moves: Moves): EngineRequest {
  const there = (each: Plan): Plan => ({ ...movedPlan(each, moves), on: undefined });
  return {
    ...rest,
    plan: there(plan),
    stored: stored && { ...movedRun(stored, moves), plan: there(stored.plan) },
    passwords: passwordsFor(plan, rest.passwords),
  };
}

export const onHost =
  ({ url, sshConfig, waits, isInHistory }: Hosting): Engine =>
  async (name, request, caller) => {
    const { plan, stored } = request as Partial<EngineRequest>;
    const agent = await openAgent(overSsh(parseHost(url), sshConfig), caller);
    let timer: NodeJS.Timeout | undefined;
    const giveUpLater = (): void => void (timer = setTimeout(() => void agent.close(), STOP_MS));
    caller.signal.addEventListener('abort', giveUpLater);
    let back: Moves = new Map();
    const withOurPaths = (text: string): string =>
      [...back].reduce((changed, [from, to]) => changed.split(from).join(to), text);
    try {
      await agent.peer.call('agree', { callersLock: runLockName(), waits });
      const moves = plan ? await shipFiles(plan, agent, caller) : back;
      back = reversed(moves);
      const check = name === 'run' ? eventChecker({ host: agent.name, plan: plan!, stored, isInHistory }) : undefined;
      const asSaved = (event: EngineEvent): EngineEvent | undefined => {
        if (!check) return event.type === 'progress' || event.type === 'listening' ? event : undefined;
        if (event.type === 'finished')
          return check({ ...event, message: event.message && withOurPaths(event.message) });
        if (event.type === 'series') return check({ ...event, series: movedSeries(event.series, back) });
        if (event.type !== 'started') return check(event);
        const run = movedRun(event.run, back);
        const named = stored?.name ?? `${run.name} on ${hostLabel(url)}`.slice(0, 200);
        return check({ type: 'started', run: { ...run, name: named, plan: { ...run.plan, on: plan!.on } } });
      };
      // Agents load the host at the address that ssh reached it at.
      const fleet: Fleet | undefined = caller.fleet && {
        ...caller.fleet,
        join: async () => ({ ...(await caller.fleet!.join()), address: agent.addresses.its }),
      };
      const sent = plan ? (asSent(request as EngineRequest, moves) as typeof request) : request;
      return await finishingAnyway(caller, async ({ signal, emit }) => {
        const relay: Caller['emit'] = (event) => {
          const saved = asSaved(event);
          return saved && emit(saved);
        };
        return checkedResult(name, await agent.engine(name, sent, { signal, emit: relay, fleet }));
      });
    } catch (error) {
      if (caller.signal.aborted || error === agent.peer.ended) throw error;
      const problem = problemOf(error);
      throw errorOf({ ...problem, message: `On ${agent.name}: ${withOurPaths(problem.message)}` });
    } finally {
      caller.signal.removeEventListener('abort', giveUpLater);
      clearTimeout(timer);
      await agent.close();
    }
  };
