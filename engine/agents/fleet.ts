// The agents that load comes from. They are reached from the user's machine, where the keys are, and an engine asks
// them through its caller, wherever it runs.
import { groupsOf } from '../../core/base/collections.ts';
import { errorOf, problemOf } from '../../core/base/errors.ts';
import type { Caller, Engine, EngineRequest, Fleet } from '../../core/contracts/engine.ts';
import { parseLoadSource } from '../../core/plan/machines.ts';
import type { Plan } from '../../core/plan/plan.ts';
import { REPLIES } from '../sampling/agent-replies.ts';
import { openAgent, type Agent, type Transport } from './agent.ts';
import { Job } from './job.ts';
import { overSsh } from './ssh.ts';

/** sshd turns away more than ten who are logging in at once, and a jump host sees them all. */
const OPENED_AT_ONCE = 8;

/** Agents on one host open in turn, so that it is sent one copy. After a failure, no more are begun. */
async function openAll(
  starters: { host: string; start(): Transport }[],
  caller: Caller,
  agents: Agent[],
): Promise<void> {
  const failure = new AbortController();
  const signal = AbortSignal.any([caller.signal, failure.signal]);
  const turns = groupsOf([...starters.entries()], ([, { host }]) => host);
  async function work(): Promise<void> {
    for (let turn; (turn = turns.shift());)
      for (const [index, starter] of turn) {
        signal.throwIfAborted();
        agents[index] = await openAgent(starter.start(), { ...caller, signal });
      }
  }
  await Promise.all(Array.from({ length: OPENED_AT_ONCE }, () => work().catch((error) => failure.abort(error))));
  signal.throwIfAborted();
}

export function fleetOver(agents: Pick<Agent, 'name' | 'peer' | 'addresses'>[], open: () => Promise<void>): Fleet {
  let opening: Promise<void> | undefined;
  return {
    async join() {
      await (opening ??= open());
      return {
        names: agents.map(({ name }) => name),
        address: agents.find((each) => each.addresses.ours)?.addresses.ours,
      };
    },
    async ask(index, question, parameters) {
      const agent = agents[index];
      // Whoever asks may be a host, which gets to do no more with an agent than have it load.
      if (!agent || !Object.hasOwn(REPLIES, question)) throw new Error('There is no such agent or question.');
      try {
        return await agent.peer.call(question as 'clock', ...(parameters as []));
      } catch (error) {
        if (error === agent.peer.ended) throw error;
        const problem = problemOf(error);
        throw errorOf({ ...problem, message: `On ${agent.name}: ${problem.message}` });
      }
    },
  };
}

async function startersOf(plan: Plan, caller: Caller, jobs: Job[]): Promise<Parameters<typeof openAll>[0]> {
  const sources = plan.loadFrom!.map(parseLoadSource);
  const starters: Parameters<typeof openAll>[0] = [];
  for (const [index, source] of sources.entries()) {
    if (source.kind === 'ssh') {
      const earlier = sources.slice(0, index).filter((each) => each.kind === 'ssh' && each.name === source.name).length;
      const name = earlier > 0 ? `${source.name} (${earlier + 1})` : source.name;
      starters.push({ host: source.name, start: () => ({ ...overSsh(source, plan.sshConfig), name }) });
    } else {
      const job = new Job(source, plan);
      jobs.push(job);
      starters.push(...(await job.start(caller)).map((pod) => ({ host: pod, start: () => job.attach(pod) })));
    }
  }
  return starters;
}

/** Gives an engine the agents of its plan, and dismisses them however it ends. */
export const withFleet =
  (engine: Engine): Engine =>
  async (name, request, caller) => {
    const { plan } = request as EngineRequest;
    const ending = new AbortController();
    const opener = { ...caller, signal: AbortSignal.any([caller.signal, ending.signal]) };
    const agents: Agent[] = [];
    const jobs: Job[] = [];
    let opening: Promise<void> | undefined;
    const open = (): Promise<void> =>
      (opening = startersOf(plan, opener, jobs).then((starters) => openAll(starters, opener, agents)));
    try {
      return await engine(name, request, { ...caller, fleet: fleetOver(agents, open) });
    } finally {
      ending.abort();
      await opening?.catch(() => {});
      await Promise.all(agents.map((agent) => agent.close()));
      await Promise.all(jobs.map((job) => job.remove()));
    }
  };
