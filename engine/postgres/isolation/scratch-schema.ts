import pg from 'pg';
import { unique } from '../../../core/base/collections.ts';
import { InputError, messageOf } from '../../../core/base/errors.ts';
import type { PostgresLogin } from '../../../core/databases/postgres-client.ts';
import type { Sql, Workload } from '../../../core/plan/workload.ts';
import { visitSchemas, type SchemaVisitor } from '../../../core/script/schemas.ts';
import { sqlFor } from '../../../core/script/sources.ts';
import type { Endpoint } from '../../../workers/messages.ts';
import type { Seed } from '../../stores/store.ts';
import { renamingTo, standInFor } from '../../../core/script/stand-ins.ts';
import { rewording, type Analysis, type Sandbox, type Server } from './sandbox.ts';
import { refuseStrayScripts } from './stray-scripts.ts';
import { refuseStraySetup } from './stray-setup.ts';
import type { Bounds } from './strays.ts';
import { TheirCode } from './their-code.ts';

const READS_CATALOGS = /\b(from|join)\s+(pg_catalog\.)?(pg_\w+|information_schema\.)/i;

function renamed(workload: Workload, visitor: SchemaVisitor): Workload {
  const rename = (sql: Sql): string => visitSchemas(sqlFor(sql, 'postgres'), visitor);
  return {
    ...workload,
    setup: rename(workload.setup),
    scripts: workload.scripts.map((script) => ({ ...script, sql: rename(script.sql) })),
    check: workload.check && rename(workload.check),
  };
}

/**
 * Schemas of our own in the user's database, standing in for `public` and for those that the SQL creates. Renaming
 * only lets ordinary SQL work there. What keeps the user's data safe is the server, and strays.ts.
 */
export async function openScratchSchema(
  server: Server,
  seed: Seed,
  analysis: Analysis,
  reason: string,
): Promise<Sandbox> {
  const { admin, space, survey, signal } = server;
  const { named, owned, assumed, extensions } = analysis.footprint;
  const name = space.newName();
  const prefix = `${name}_`;
  // An extension's operators are found only through the search path, and without them citext would compare as text.
  const borrowed = unique(extensions.map(({ schema }) => schema));
  const searchPath = [standInFor({ prefix, owned }, 'public'), ...borrowed.map(pg.escapeIdentifier)].join(', ');
  const exposed = new Set(borrowed.flatMap((schema) => survey.schemas[schema]!));
  const standIns = { prefix, owned, searchPath, exposed: [...exposed], extensions };
  const visitor = renamingTo(standIns);
  const cure =
    named.length > 0
      ? 'Stop naming it, or take a copy with "kilohertz derive"'
      : admin.pooler
        ? 'Connect to the server directly, as a role with CREATEDB'
        : 'Use a role that may create a database and install what the SQL needs';
  const advice = `Kilohertz worked in a scratch schema, because ${reason}. ${cure}, and the SQL runs untouched in a scratch database. The local server (--db postgres) runs it too.`;
  const theirs = await TheirCode.read(admin);
  const bounds: Bounds = { server, prefix, named, borrowed, exposed, theirs, viewsOfTheirs: new Set(), advice };
  const rewritten = new Map<Workload, Workload>();
  const rewrite = (workload: Workload): Workload =>
    rewritten.get(workload) ?? rewritten.set(workload, renamed(workload, visitor)).get(workload)!;
  const outlined = await seed.outline();
  const buildsSql = await refuseStraySetup(bounds, rewrite(outlined), seed.series.variables);

  const creates = ['public', ...assumed]
    .map((schema) => standInFor(standIns, schema))
    .map((schema) => `CREATE SCHEMA ${schema}; COMMENT ON SCHEMA ${schema} IS ${pg.escapeLiteral(space.mark)};`);
  await admin.query(creates.join('')).catch((error: unknown) => {
    signal.throwIfAborted();
    throw new InputError(
      `Kilohertz needs a scratch schema, because ${reason}, and cannot create one: ${messageOf(error)}. Give the role CREATEDB, or CREATE on the database.`,
      'databases',
    );
  });
  const endpoint: Endpoint<PostgresLogin> = {
    address: admin.login,
    settings: { search_path: searchPath },
    pooler: admin.pooler,
    isolation: {
      mark: space.mark,
      buildsSql,
      schemas: { prefix, named, extensions: survey.extensions.map((each) => each.name), standIns },
    },
  };
  const where = `${seed.workload.name} ran in a scratch schema of ${survey.database}, because ${reason}.`;
  return {
    name,
    endpoint,
    rewrite,
    notice: [
      where,
      named.length > 0 && 'It reads the real data there, and cannot change it.',
      READS_CATALOGS.test(sqlFor(outlined.setup, 'postgres')) &&
        'Its set-up looks in the catalogs, where it also sees your own objects, so it may skip a step that it would take in an empty database.',
    ]
      .filter(Boolean)
      .join(' '),
    async fill({ fill, workload }) {
      const advise = (said: string): string =>
        `${said.replace(new RegExp(`${prefix}(\\d+)`, 'g'), (_, index: string) => owned[Number(index)]!)} ${advice}`;
      const chosen = await fill({ ...endpoint, workload: rewrite(workload) }).catch(rewording(advise));
      Object.assign(endpoint.settings, chosen);
    },
    async checkScripts({ workload, series }) {
      const path = endpoint.settings.search_path!;
      return {
        needsDryRun: true,
        isReadOnly: await refuseStrayScripts(bounds, rewrite(workload), series.variables, path),
      };
    },
    clone: () => Promise.resolve(undefined),
  };
}
