// Keeps a workload away from what is already on the user's server. The server does the isolating: by a scratch
// database where it can, and otherwise by confirming, before each commit, that only a scratch schema has changed.
// What neither can contain is refused before anything runs.
import type { Seed } from '../../stores/store.ts';
import { footprintOf } from './footprint.ts';
import { readWorkload } from './read-workload.ts';
import type { Analysis, Sandbox, Server } from './sandbox.ts';
import { openScratchDatabase } from './scratch-database.ts';
import { openScratchSchema } from './scratch-schema.ts';
import { refuseServerWide } from './server-wide.ts';

export async function analyse({ survey }: Server, { outline, series }: Seed): Promise<Analysis> {
  const workload = await outline();
  const read = await readWorkload(workload, series.variables);
  refuseServerWide(read, survey);
  return { workload: read, footprint: footprintOf(workload, series.variables, survey) };
}

export async function openSandbox(server: Server, seed: Seed, analysis: Analysis): Promise<Sandbox> {
  const { named } = analysis.footprint;
  if (named.length > 0)
    return openScratchSchema(
      server,
      seed,
      analysis,
      `the SQL names your ${named.length > 1 ? 'schemas' : 'schema'} ${named.join(', ')}`,
    );
  const opened = await openScratchDatabase(server, analysis);
  return typeof opened === 'string' ? openScratchSchema(server, seed, analysis, opened) : opened;
}
