import { join } from 'node:path';
import { InputError } from '../../core/errors.ts';
import type { Passwords, Plan } from '../../core/plan.ts';
import { targetKind, type TargetKind } from '../../core/target.ts';
import { userPath } from '../paths.ts';
import { serverCanEnter } from '../postgres/local-server.ts';
import type { Programs } from '../postgres/programs.ts';
import { defaultScratchRoot, type Scratch } from '../scratch.ts';
import { LocalPostgresStore } from './local-postgres-store.ts';
import { SqliteStore } from './sqlite-store.ts';
import type { Store } from './store.ts';
import { UserPostgresStore } from './user-postgres-store.ts';

/** What a run offers its stores. */
export interface Site {
  plan: Plan;
  passwords: Passwords;
  programs: Programs | undefined;
  signal: AbortSignal;
  notices: string[];
  scratchRoot: string;
  /** The run's scratch folder under `root`, which the run watches and removes. */
  scratchUnder(root: string): Scratch;
  report(activity: string): void;
}

function sqliteStore({ plan, signal, report, scratchRoot, scratchUnder }: Site, source: string | undefined): Store {
  const keepFolder = plan.keep && userPath(plan.keep);
  return new SqliteStore({ folder: scratchUnder(scratchRoot).path, source, keepFolder, signal, report });
}

function localPostgresStore({ programs, signal, notices, report, scratchRoot, scratchUnder }: Site): Store {
  report('Starting a local PostgreSQL server');
  const root = [scratchRoot, defaultScratchRoot(), '/var/tmp'].find(serverCanEnter);
  const obstacle = `PostgreSQL cannot run as root, and its account cannot enter ${scratchRoot}`;
  if (!root) throw new InputError(`${obstacle}. Choose a folder that all users may enter.`, 'dir');
  if (root !== scratchRoot) notices.push(`${obstacle}, so its data is under ${root}.`);
  const home = scratchUnder(root);
  home.allowPassage();
  return new LocalPostgresStore(programs!, join(home.path, 'postgres'), signal);
}

const STORES: Record<TargetKind, (site: Site, target: string) => Store> = {
  scratch: (site) => sqliteStore(site, undefined),
  file: (site, target) => sqliteStore(site, userPath(target)),
  local: localPostgresStore,
  server: ({ passwords, signal }, target) => new UserPostgresStore(target, passwords[target], signal),
};

export const createStore = (site: Site, target: string): Store => STORES[targetKind(target)](site, target);
