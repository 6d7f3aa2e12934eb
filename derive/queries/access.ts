// Where the source finds rows through an index and the translation scans or sorts, a comparison would measure our
// translation and not the database.
import type { Dialect } from '../../core/databases/index.ts';
import type { Difference, Side, Trial, TriedStatement } from '../../core/run/trial.ts';
import type { Relation } from '../catalog.ts';
import { isTable } from '../translation/tree.ts';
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
  const isLimited = query?.mentions.some(({ role }) => role === 'limit') ?? false;
  const sorts = isLimited && tried.plan.some((line) => SORTS[dialect].test(line));
  const names = readWhole(tried, dialect, isLimited && !sorts).map((name) => name.replaceAll('"', '').toLowerCase());
  const uses = query?.tree.uses.filter(({ alias, relation }) =>
    [alias, relation.id, relation.name].some((name) => names.includes(name.toLowerCase())),
  );
  return { scanned: uses?.map(({ relation }) => relation) ?? [], sorts };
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

/** It counts only if the source's plan had the advantage for every value that was tried. */
export function lostIndex(
  trials: Record<Dialect, Trial>,
  steps: Script['trialSteps'],
  own: Dialect,
): Difference | undefined {
  const other = own === 'sqlite' ? 'postgres' : 'sqlite';
  const callsOf = (step: Step, dialect: Dialect): TriedStatement[] =>
    trials[dialect].statements.filter(({ line, plan }) => steps[dialect][line - 1] === step && plan.length > 0);
  for (const step of new Set(steps[own].filter((each) => each !== undefined))) {
    const [ours, theirs] = [callsOf(step, own), callsOf(step, other)];
    const usual = ours.map((tried) => accessOf(tried, step, own));
    for (const tried of theirs) {
      const { scanned, sorts } = accessOf(tried, step, other);
      const table = scanned.find((each) => isLarge(each) && usual.every((access) => !access.scanned.some(isLarge)));
      const isSortAdded =
        sorts &&
        usual.every((access) => !access.sorts) &&
        step.query?.tree.uses.some(({ relation }) => isLarge(relation));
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
