import { quoteText } from '../base/sql-quotes.ts';
import { InputError } from '../base/errors.ts';
import { databaseOf } from '../databases/index.ts';
import { targetKind } from '../databases/target.ts';
import { parseAccess, poolSizeOf } from '../plan/access.ts';
import { concurrencyKind } from '../plan/concurrency.ts';
import type { Plan } from '../plan/plan.ts';
import { DIMENSION_NAMES, variantText } from '../plan/vary.ts';
import { VARIANT } from '../plan/variants.ts';
import type { Series } from '../run/run.ts';
import { sqlFor } from '../script/sources.ts';
import type { Bottleneck } from '../why/shares.ts';
import { ADVICE } from './advice.ts';
import { changesSchema, type Candidate } from './tuning.ts';

/** Well inside what a PostgreSQL server allows by default. */
const LARGEST_POOL = 32;
export const GIVEN = { reason: 'You asked for it.', cost: 'Not known.' };

type Words = Pick<Candidate, 'reason' | 'cost'>;
export type Ranked = Candidate & { helps: Bottleneck[] };

function settingCandidate(series: Series, name: string, value: string, words: Words): Candidate {
  const { isEmbedded } = databaseOf(series);
  return {
    id: `${name}=${value}`,
    kind: isEmbedded ? 'pragma' : 'setting',
    sql: isEmbedded ? `PRAGMA ${name} = ${value};` : `ALTER SYSTEM SET ${name} = ${quoteText(value)};`,
    ...words,
    setting: { name, value },
  };
}

function accessCandidate(access: string, words: Words): Candidate {
  const size = poolSizeOf(access);
  const advice = size ? `use a pool of ${size} connections` : 'take a read-write lock around each statement';
  return { id: access, kind: 'access', sql: `-- In the application: ${advice}.`, ...words, access };
}

function accessCandidates(series: Series, clients: number, cores: number): Ranked[] {
  const pool = poolSizeOf(series.access);
  const connections = Math.min(clients, pool ?? Infinity);
  if ((series.access !== 'direct' && !pool) || concurrencyKind(series) === 'processes') return [];
  const larger = [...new Set([4 * connections, clients].map((size) => Math.min(size, clients, LARGEST_POOL)))]
    .filter((size) => size > connections)
    .map((size): Ranked => ({
      ...accessCandidate(`pool:${size}`, { reason: 'Clients wait for a connection.', cost: 'More connections.' }),
      helps: ['access'],
    }));
  const smaller: Ranked = {
    ...accessCandidate(`pool:${2 * cores}`, {
      reason: 'Far more connections are at work than there are cores, and they get in each other’s way.',
      cost: 'Clients queue for a connection, behind slow statements too.',
    }),
    helps: ['lock', 'cpu'],
  };
  const lock: Ranked = {
    ...accessCandidate('rwlock', {
      reason: 'Writers that meet in SQLite sleep and try again, where a lock would hand over at once.',
      cost: 'Reads wait while a write runs.',
    }),
    helps: ['lock'],
  };
  const hasRivalWriters =
    databaseOf(series).isEmbedded && connections > 1 && series.facts!.statements.some(({ writes }) => writes);
  return [...larger, ...(connections >= 4 * cores ? [smaller] : []), ...(hasRivalWriters && !pool ? [lock] : [])];
}

/** What is worth trying on top of `series`, but for indexes. */
export function usualCandidates(series: Series, clients: number, cores: number): Ranked[] {
  const facts = series.facts!;
  const settings = ADVICE[series.database]
    .filter(({ needsRestart }) => !needsRestart || targetKind(series.target) === 'local')
    .filter(({ name, value, applies }) => facts.settings[name] !== value && applies(facts))
    .map(({ name, value, reason, cost, helps }) => ({
      ...settingCandidate(series, name, value, { reason, cost }),
      helps,
    }));
  const prepare: Ranked = {
    id: 'prepare=on',
    kind: 'driver',
    sql: '-- In the application: prepare each statement once, and run it many times.',
    reason: 'Each call parses and plans its SQL.',
    cost: 'Memory for each statement in each connection.',
    helps: ['cpu'],
  };
  return [...settings, ...accessCandidates(series, clients, cores), ...(series.prepare ? [] : [prepare])];
}

/** The user's own: each value that the plan varies, and each of its variants. */
export function givenCandidates({ vary, variants = [] }: Plan, series: Series): Candidate[] {
  const { ownsSetting, normalValue, name: databaseName } = databaseOf(series);
  const varied = vary.flatMap(({ name: typed, values }) => {
    const name = typed.toLowerCase();
    if (name === 'pool') return values.map((size) => accessCandidate(parseAccess(`pool:${size}`), GIVEN));
    if (DIMENSION_NAMES.includes(name) || Object.hasOwn(series.variables, typed) || !ownsSetting(name))
      throw new InputError(
        `Tuning tries the values of a ${databaseName} setting or of pool, and ${typed} is neither. Remove it, or compare its values in an ordinary run.`,
        'vary',
      );
    return values.map((value) => settingCandidate(series, name, normalValue(name, value), GIVEN));
  });
  const changes = variants.map(({ name, sql }): Candidate => ({
    id: name,
    kind: 'sql',
    sql: sqlFor(sql, series.database).trim(),
    ...GIVEN,
  }));
  return [...varied, ...changes.filter(({ sql }) => sql)];
}

export const nameOfChanges = (changes: readonly Candidate[]): string => changes.map(({ id }) => id).join(' + ');

/** The baseline with these changes, yet to be prepared. */
export function seriesWith(baseline: Series, changes: readonly Candidate[], id: number): Series {
  const value = nameOfChanges(changes);
  const varied = [{ name: VARIANT, value, canonical: value }];
  const settings = changes.flatMap(({ setting }) => (setting ? [[setting.name, setting.value] as const] : []));
  const statements = changes.filter(changesSchema).map(({ sql }) => sql);
  return {
    ...baseline,
    id,
    label: `${baseline.label} · ${value}`,
    varied,
    variant: variantText(varied),
    settings: { ...baseline.settings, ...Object.fromEntries(settings) },
    access: changes.find(({ access }) => access)?.access ?? baseline.access,
    prepare: baseline.prepare || changes.some(({ kind }) => kind === 'driver'),
    change:
      statements.length > 0 ? statements.map((sql) => (sql.endsWith(';') ? sql : `${sql}\n;`)).join('\n') : undefined,
    facts: undefined,
  };
}
