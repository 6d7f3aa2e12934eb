import { join } from 'node:path';
import { InputError } from '../../core/base/errors.ts';
import { targetKind } from '../../core/databases/target.ts';
import { serverCanEnter } from '../postgres/account.ts';
import { defaultScratchRoot } from '../os/scratch.ts';
import { LocalPostgresStore } from './local-postgres-store.ts';
import type { StoreContext, Store } from './store.ts';
import { UserPostgresStore } from './user-postgres-store.ts';

function serverFolder({ notices, scratchRoot, scratchUnder }: StoreContext, target: string): string {
  const root = [scratchRoot, defaultScratchRoot(), '/var/tmp'].find(serverCanEnter);
  const obstacle = `PostgreSQL cannot run as root, and its account cannot enter ${scratchRoot}`;
  if (!root) throw new InputError(`${obstacle}. Choose a folder that all users may enter.`, 'dir');
  if (root !== scratchRoot) notices.push(`${obstacle}, so its data is under ${root}.`);
  const home = scratchUnder(root);
  home.allowPassage();
  return join(home.path, target.replace('@', '-'));
}

export function createPostgresStore(context: StoreContext, target: string): Store {
  if (targetKind(target) === 'server') return new UserPostgresStore(context, target);
  context.report('Starting a local PostgreSQL server');
  return new LocalPostgresStore(context.programs.get(target)!, serverFolder(context, target), context.signal);
}
