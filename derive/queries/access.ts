// Where the source finds rows through an index and the translation scans or sorts, a comparison would measure our
// translation and not the database.
import type Sqlite from 'better-sqlite3';
import type { Dialect } from '../../core/databases/index.ts';
import type { Difference, Side, Trial, TriedStatement } from '../../core/run/trial.ts';
import { quoteName, type Relation } from '../catalog.ts';
import { isRefusal } from '../schema/definition.ts';
import { isTable } from '../translation/tree.ts';
import { hasLimit } from './conditions.ts';
import type { Step } from './kinds.ts';
import type { Script } from './script.ts';

/** Reading fewer costs little more than a call does. */
const FEWEST_ROWS = 2000;
const SORTS: Record<Dialect, RegExp> = { postgres: /^[\s>-]*Sort {2}/, sqlite: /TEMP B-TREE FOR ORDER BY/ };
const PLAN_LINES_SHOWN = 6;

/** The names that a plan reads from end to end, through an index or not. With a LIMIT and no sort, it stops early. */
function readWhole({ plan, scans = [] }: TriedStatement, dialect: Dialect, stopsEarly: boolean): string[] {
  if (dialect === 'sqlite')
    return scans.filter((name) => !stopsEarly || !plan.some((line) => line.startsWith(`SCAN ${name} USING`)));
  const walked = plan
    .join('\n')
    .matchAll(/Index (?:Only )?Scan (?:Backward )?using \S+ on (\S+).*(?!.*\n\s+Index Cond)$/gm);
  return [...scans, ...(stopsEarly ? [] : [...walked].map(([, name = '']) => name))];
}

function accessOf(tried: TriedStatement, { query }: Step, dialect: Dialect): { scanned: Relation[]; sorts: boolean } {
  const isLimited = hasLimit(query);
  const sorts = isLimited && tried.plan.some((line) => SORTS[dialect].test(line));
  const names = readWhole(tried, dialect, isLimited && !sorts).map((name) => name.replaceAll('"', '').toLowerCase());
  const uses = query?.tree.uses.filter(({ alias, relation }) =>
    [alias, relation.id, relation.name].some((name) => names.includes(name.toLowerCase())),
  );
  return { scanned: uses?.map(({ relation }) => relation) ?? [], sorts };
}

/** A LIMIT may end a scan early, unless the rows must be sorted first. */
export function scannedToTheEnd(tried: TriedStatement, step: Step, dialect: Dialect): Relation[] {
  const { scanned, sorts } = accessOf(tried, step, dialect);
  return sorts || !hasLimit(step.query) ? scanned : [];
}

const isLarge = (relation: Relation): boolean => isTable(relation) && relation.rows >= FEWEST_ROWS;

const sideOf = ({ database }: Trial, { text, plan }: TriedStatement): Side => ({
  database,
  text,
  values: '',
  outcome: '',
  rows: [],
  plan: plan.slice(0, PLAN_LINES_SHOWN).map((line) => line.replace(/ {2}\(cost.*|'.*'/, '').trim()),
});

/** SQLite has no statistics of single values, and may pass over an index that would serve. That is its own doing. */
function couldUseIndex(
  { text, parameters }: TriedStatement,
  { id }: Relation,
  forOrder: boolean,
  sqlite: Sqlite.Database,
): boolean {
  const named = new RegExp(String.raw`\b(FROM|JOIN|UPDATE) "?${RegExp.escape(id)}\b"?( AS \S+)?`);
  const indexes = sqlite.prepare('SELECT name, partial FROM pragma_index_list(?)').raw().all(id) as [string, bigint][];
  return indexes.some(([name, isPartial]) => {
    try {
      const forced = sqlite.prepare(`EXPLAIN QUERY PLAN ${text.replace(named, `$& INDEXED BY ${quoteName(name)}`)}`);
      const plan = forced
        .raw()
        .all(Object.fromEntries(parameters))
        .map((row) => String((row as unknown[])[3]));
      if (forOrder) return !plan.some((line) => SORTS.sqlite.test(line));
      return plan.some((line) => line.includes(`INDEX ${name}`) && (line.startsWith('SEARCH') || !!isPartial));
    } catch (error) {
      if (!isRefusal(error)) throw error;
      return false;
    }
  });
}

/** It counts only if the source's plan had the advantage for every value that was tried. */
export function lostIndex(
  trials: Record<Dialect, Trial>,
  steps: Script['trialSteps'],
  own: Dialect,
  sqlite: Sqlite.Database,
): Difference | undefined {
  const other = own === 'sqlite' ? 'postgres' : 'sqlite';
  const callsOf = (step: Step, dialect: Dialect): TriedStatement[] =>
    trials[dialect].statements.filter(({ line, plan }) => steps[dialect][line - 1] === step && plan.length > 0);
  for (const step of new Set(steps[own].filter((each) => each !== undefined))) {
    const [ours, theirs] = [callsOf(step, own), callsOf(step, other)];
    const { mentions = [], tree: { uses = [] } = {} } = step.query ?? {};
    const usual = ours.map((tried) => accessOf(tried, step, own));
    for (const tried of theirs) {
      const { scanned, sorts } = accessOf(tried, step, other);
      const isOurFault = (relation: Relation, forOrder: boolean): boolean =>
        isLarge(relation) && (other === 'postgres' || !couldUseIndex(tried, relation, forOrder, sqlite));
      // The order of a join is each database's to choose.
      const isSought = (relation: Relation): boolean =>
        uses.length === 1 || mentions.some(({ use }) => use?.relation === relation);
      const usesIndex = usual.every((access) => !access.scanned.some(isLarge));
      // With a LIMIT, a walk along PostgreSQL's primary key is what SQLite calls a scan.
      const walksToo =
        !sorts &&
        hasLimit(step.query) &&
        ours.every(
          ({ plan }) => plan.some((line) => /using \S+_pkey /.test(line)) && !plan.join().includes('Index Cond'),
        );
      const table = scanned.find((each) => usesIndex && !walksToo && isSought(each) && isOurFault(each, false));
      const large = uses.filter(({ relation }) => isLarge(relation));
      const isSortAdded =
        sorts &&
        usual.every((access) => !access.sorts) &&
        large.length > 0 &&
        large.every(({ relation }) => isOurFault(relation, true));
      if (!ours[0] || !(table ?? isSortAdded)) continue;
      return {
        script: '',
        reason: `${trials[own].database} uses an index, where the translation makes ${trials[other].database} ${table ? `read all of ${table.id}` : 'sort the rows'}.`,
        sides: [sideOf(trials[own], ours[0]), sideOf(trials[other], tried)],
      };
    }
  }
  return undefined;
}
