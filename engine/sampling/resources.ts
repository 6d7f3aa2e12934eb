import { groupsOf, sum } from '../../core/base/collections.ts';
import type { Fleet } from '../../core/contracts/engine.ts';
import { agentCount } from '../../core/plan/machines.ts';
import { place, shareOut } from '../../core/plan/placement.ts';
import { targetOf } from '../../core/plan/series.ts';
import type { Workload } from '../../core/plan/workload.ts';
import type { Series } from '../../core/run/run.ts';
import { makeWritableFolder } from '../documents/files.ts';
import { Child } from '../os/child.ts';
import { Confinement } from '../os/cores.ts';
import { watchDisk } from '../os/disk-watch.ts';
import { HOST } from '../os/machine.ts';
import { defaultScratchRoot, removeLeftovers, Scratch } from '../os/scratch.ts';
import { unlessAborted } from '../os/waiting.ts';
import { userPath } from '../paths.ts';
import { createStore } from '../stores/index.ts';
import type { Seed, Store, StoreContext } from '../stores/store.ts';
import { Agents } from './agents.ts';
import type { ClientProcessApi } from './client-process-main.ts';
import { ProcessGroup } from './process-group.ts';
import { checkDiskHasRoom, checkMachineCanCarry } from './preflight.ts';
import { processCount } from '../../core/plan/concurrency.ts';

type Given = Pick<StoreContext, 'plan' | 'passwords' | 'programs' | 'signal' | 'report'>;

/** Each agent is an application of its own, with its own pool, unless it only sends HTTP. */
function connectionsOf(series: Series, clients: number, agents: number): number {
  const shares = shareOut(clients, clients, series.http ? 1 : Math.min(clients, agents));
  return sum(shares.map((share) => place(series, share.clients, HOST.cores).connections));
}

/** All that a run takes from the machine and must give back: scratch folders, stores, processes and cores. */
export class Resources {
  readonly confinement = new Confinement();
  readonly context: StoreContext;
  /** Set once it is open, where the clients are on other machines. */
  agents: Agents | undefined;
  private readonly workloads: readonly Workload[];
  private readonly emergency = new AbortController();
  private readonly stores = new Map<string, Store>();
  private readonly scratches = new Map<string, Scratch>();
  private readonly watches: (() => void)[] = [];
  private readonly servers: Child<ClientProcessApi>[] = [];
  private readonly clients: Child<ClientProcessApi>[] = [];

  constructor(given: Given, workloads: readonly Workload[]) {
    this.workloads = workloads;
    this.context = {
      ...given,
      signal: AbortSignal.any([given.signal, this.emergency.signal]),
      notices: [],
      scratchRoot: given.plan.dir ? userPath(given.plan.dir) : defaultScratchRoot(),
      scratchUnder: (root) => this.scratchUnder(root),
    };
  }

  /** They are kept between samples, so that their compiled code stays warm. */
  processesFor(series: Series, clients: number): ProcessGroup {
    const [pool, bundle, name] = series.http
      ? [this.servers, 'http-server.js', 'The HTTP server']
      : [this.clients, 'clients.js', 'A process of clients'];
    const count = processCount(series, clients);
    while (pool.length < count) pool.push(new Child(bundle, name));
    return new ProcessGroup(pool.slice(0, count), this.context.signal);
  }

  /** Checks what can be checked, then starts what the series need. */
  async open(all: readonly Series[], clients: number, seedOf: (series: Series) => Seed, fleet?: Fleet): Promise<void> {
    const { plan, scratchRoot, signal } = this.context;
    checkMachineCanCarry(
      all.filter(({ http }) => !fleet || http === true),
      clients,
    );
    if (all.some(({ cores = HOST.cores }) => cores < HOST.cores)) Confinement.check();
    await removeLeftovers();
    this.scratchUnder(scratchRoot);
    if (plan.keep) makeWritableFolder(userPath(plan.keep), 'keep');
    const groups = groupsOf(all, (series) => targetOf(series, this.workloads).address);
    // The user's server first: it is the likeliest to refuse, and then nothing has been started in vain.
    const isUsers = ([series]: Series[]): number => Number(targetOf(series!, this.workloads).kind === 'server');
    for (const group of groups.sort((a, b) => isUsers(b) - isUsers(a))) {
      const target = targetOf(group[0], this.workloads);
      const store = createStore(this.context, target);
      this.stores.set(target.address, store);
      await store.open(
        Math.max(...group.map((series) => connectionsOf(series, clients, fleet ? agentCount(plan) : 1))),
        group.map((series) => seedOf({ ...series, change: undefined })),
      );
    }
    if (fleet) this.agents = new Agents(fleet, await unlessAborted(fleet.join(), signal));
  }

  storeOf(series: Series): Store {
    return this.stores.get(targetOf(series, this.workloads).address)!;
  }

  /** Settles when nothing of an earlier sample is still using the machine. */
  async quiet(): Promise<void> {
    await unlessAborted(
      Promise.all([...this.stores.values()].flatMap(({ tidied }) => tidied ?? [])),
      this.context.signal,
    );
  }

  async close(): Promise<void> {
    for (const stop of this.watches) stop();
    await Promise.all([...this.servers, ...this.clients].map((child) => child.kill()));
    await Promise.allSettled([...this.stores.values()].map((store) => store.close()));
    await Promise.allSettled([...this.scratches.values()].map((scratch) => scratch.remove()));
    this.confinement.apply(undefined, []);
  }

  private scratchUnder(root: string): Scratch {
    if (!this.scratches.has(root)) {
      this.scratches.set(root, new Scratch(root));
      checkDiskHasRoom(root);
      this.watches.push(watchDisk(root, this.emergency));
    }
    return this.scratches.get(root)!;
  }
}
