// The server refuses every write of a read-only session. So all that must be known is that the session stays so.
import type { Workload } from '../../../core/plan/workload.ts';
import type { Admin } from '../admin.ts';
import { changesLargeObject, functionNamedBy, liftsReadOnly, relationNamedBy } from './effects.ts';
import { readWorkload } from './read-workload.ts';
import { serverWideActIn } from './server-wide.ts';
import type { SqlNode } from './sql-reader.ts';
import { TheirCode } from './their-code.ts';

/** What these could do in spite of a read-only session. */
export function wayOutOfReadOnly(nodes: readonly SqlNode[]): string | undefined {
  if (nodes.some(liftsReadOnly)) return 'could make the session writable again';
  if (nodes.some(changesLargeObject)) return 'changes a large object';
  const act = serverWideActIn(nodes, { roles: [], databases: [] }, false);
  return act && `reaches past the database, by ${act}`;
}

/** For scripts that run in place with --read-only. */
export async function refuseWaysOutOfReadOnly(
  admin: Admin,
  workload: Workload,
  variables: Record<string, string>,
): Promise<void> {
  const theirs = await TheirCode.read(admin);
  const { scripts, refuse } = await readWorkload({ ...workload, setup: '', check: undefined }, variables);
  refuse(scripts, ({ nodes, opaqueCode, syntaxError }) => {
    if (syntaxError) return `PostgreSQL's parser cannot read this (${syntaxError}), so it cannot be kept read-only.`;
    const behind = theirs.behind(
      nodes.flatMap((node) => functionNamedBy(node)?.name ?? []),
      nodes.flatMap((node) => relationNamedBy(node)?.name ?? []),
    );
    const way = opaqueCode.length > 0 ? 'builds SQL as it runs' : wayOutOfReadOnly([...nodes, ...behind.nodes]);
    return way && `this cannot be kept read-only, since it or a function that it runs ${way}. Remove it.`;
  });
}
