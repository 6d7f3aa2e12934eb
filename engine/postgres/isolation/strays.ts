// In a scratch schema the SQL runs beside the user's tables, as a role that may own them. The server confirms each
// commit of a set-up, and refuses the writes of scripts that only read. But scripts that write commit unwatched, no
// rollback takes back a sequence's step, and a change that is rolled back has still locked the application out. So
// whatever cannot be shown to stay inside, by PostgreSQL's parser and its catalogs, is refused before it runs.
import { own } from '../../../core/base/collections.ts';
import { WAYS_TO_WRITE } from '../../../core/script/stand-ins.ts';
import {
  changesLargeObject,
  functionNamedBy,
  namesCreatedBy,
  relationNamedBy,
  settingChangedBy,
  targetsOf,
  typeDeclaredBy,
  writes,
  type Named,
} from './effects.ts';
import { wayOutOfReadOnly } from './read-only.ts';
import type { Server } from './sandbox.ts';
import type { Reading, SqlNode } from './sql-reader.ts';
import type { TheirCode } from './their-code.ts';

export interface Bounds {
  server: Server;
  /** What the names of our schemas begin with. */
  prefix: string;
  /** The user's schemas that the SQL names on purpose, and those that are on the search path for an extension's sake. */
  named: string[];
  borrowed: string[];
  /** The user's own names in the borrowed schemas, which an unqualified name could find. */
  exposed: Set<string>;
  theirs: TheirCode;
  /** The workload's views of the user's tables, through which a write would reach those. */
  viewsOfTheirs: Set<string>;
  advice: string;
}

/** Whether an unqualified name would find the user's relation or function. */
export type Finds = (name: string, isFunction: boolean) => boolean;

export const isTheirSchema = ({ server }: Bounds, schema: string): boolean =>
  own(server.survey.schemas, schema) !== undefined;

export const isTheirs = (bounds: Bounds, { schema, name }: Named, finds: Finds, isFunction = false): boolean =>
  schema === undefined ? finds(name, isFunction) : isTheirSchema(bounds, schema);

export const shown = ({ schema, name }: Named): string => (schema === undefined ? name : `${schema}.${name}`);

/** The user's schemas that it could put on the search path, but for a borrowed one that follows ours. */
export function schemasSearchedBy(bounds: Bounds, node: SqlNode): string[] {
  const { admin, survey } = bounds.server;
  const setting = settingChangedBy(node);
  if (!setting || (setting.name ?? 'search_path') !== 'search_path') return [];
  // RESET and DEFAULT give the role's own path back.
  if (!setting.values) return Object.keys(survey.schemas);
  const path = setting.values.map((schema) => (schema === '$user' ? admin.login.user : schema));
  const isBorrowed = (schema: string, at: number): boolean =>
    bounds.borrowed.includes(schema) && path.slice(0, at).includes(`${bounds.prefix}0`);
  return path.filter((schema, at) => isTheirSchema(bounds, schema) && !isBorrowed(schema, at));
}

export function noteViewOfTheirs(bounds: Bounds, nodes: readonly SqlNode[], finds: Finds): void {
  const readsTheirs = nodes
    .flatMap((node) => relationNamedBy(node) ?? [])
    .some((relation) => isTheirs(bounds, relation, finds) || bounds.viewsOfTheirs.has(relation.name));
  for (const node of readsTheirs ? nodes.filter(({ kind }) => kind === 'ViewStmt' || kind === 'RenameStmt') : [])
    for (const name of namesCreatedBy(node)) bounds.viewsOfTheirs.add(name);
}

/** A column of a domain has the domain's default, whether it names the domain or is copied from a column that has it. */
function writingDomainTakenBy(bounds: Bounds, nodes: readonly SqlNode[]): string | undefined {
  const copies = nodes.some(
    ({ kind, fields }) => /^(TableLikeClause|CreateTableAsStmt)$/.test(kind) || fields.intoClause,
  );
  const taken = nodes.flatMap((node) => typeDeclaredBy(node) ?? (copies ? relationNamedBy(node) : undefined) ?? []);
  const isReachable = ({ schema }: Named): boolean => schema === undefined || isTheirSchema(bounds, schema);
  const names = taken.filter(isReachable).map(({ name }) => name);
  return bounds.server.survey.writingDomains.find(({ name, relations }) =>
    [name, ...relations].some((each) => names.includes(each)),
  )?.name;
}

/** All of the user's own code that it may run. */
function theirCodeBehind(bounds: Bounds, node: SqlNode, finds: Finds): [Named, Reading] | undefined {
  const [called, read] = [functionNamedBy(node), relationNamedBy(node)];
  const { survey } = bounds.server;
  const isOfExtension = (name: string): boolean =>
    survey.extensions.some(({ members }) => members.includes(`${name}(`));
  if (called && (isTheirs(bounds, called, finds, true) || (!called.schema && isOfExtension(called.name))))
    return [called, bounds.theirs.behind([called.name])];
  return read && isTheirs(bounds, read, finds) ? [read, bounds.theirs.behind([], [read.name])] : undefined;
}

/** Why a statement would change what is the user's. In a session that `isReadOnly`, their code may build SQL. */
export function changeToTheirs(
  bounds: Bounds,
  nodes: readonly SqlNode[],
  finds: Finds,
  isReadOnly = false,
): string | undefined {
  const refusal = (what: string): string => `this ${what}, so nothing was run. ${WAYS_TO_WRITE}`;
  const domain = writingDomainTakenBy(bounds, nodes);
  if (domain) return refusal(`makes a column of your own domain ${domain}, whose default could step a sequence`);
  const { catalogs } = bounds.server.survey;
  for (const node of nodes) {
    const catalog = targetsOf(node).find(
      ({ schema = 'pg_catalog', name }) => schema === 'pg_catalog' && catalogs.includes(name),
    );
    if (catalog) return refusal(`would change ${catalog.name}, which describes your own tables too`);
    if (changesLargeObject(node)) return refusal('would change the large objects of your database');
    const target = targetsOf(node).find((each) => isTheirs(bounds, each, finds));
    if (target) return refusal(`would change or lock your own ${shown(target)}`);
    const view = node.kind !== 'ViewStmt' && targetsOf(node).find(({ name }) => bounds.viewsOfTheirs.has(name));
    if (view && /^(Insert|Update|Delete|Merge|Copy|Lock|Select)Stmt$/.test(node.kind))
      return refusal(`would change or lock your own tables, through the view ${view.name}`);
    const [door, behind] = theirCodeBehind(bounds, node, finds) ?? [];
    if (!door || !behind) continue;
    const mayWrite = behind.opaqueCode.length > 0 && !isReadOnly && bounds.server.survey.mayChangeExisting;
    const way = behind.nodes.some(writes) ? 'writes' : wayOutOfReadOnly(behind.nodes);
    if (way ?? mayWrite) return refusal(`runs your own ${shown(door)}, which ${way ?? 'could write'}`);
  }
  return undefined;
}

export const cannotKnow = ({ advice }: Bounds, why: string): string =>
  `the server cannot confirm that this stays away from your data: ${why}. ${advice} A role that can change nothing else may run it here.`;

export const BUILDS_SQL = 'it runs code that builds SQL as it goes, or that is not SQL or PL/pgSQL';
