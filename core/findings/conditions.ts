import { groupsOf, unique } from '../base/collections.ts';
import { DATABASES } from '../databases/index.ts';
import { DURABILITY_NAMES } from '../databases/durability.ts';
import { variantKey } from '../plan/vary.ts';
import type { Series } from '../run/run.ts';
import { targetName } from '../databases/target.ts';
import { whereOf, type Advice, type Rule } from './rule.ts';

const DURABILITY_SETTINGS = [
  'durability',
  'synchronous',
  'synchronous_commit',
  'fsync',
  'fullfsync',
  'wal_sync_method',
];

export const writes = (series: Series): boolean =>
  series.facts?.statements.some((statement) => statement.writes) ?? false;

export const memoryDisk: Rule = (points) => {
  const affected = points.filter(({ series }) => series.facts?.disk?.inMemory);
  if (!affected[0]) return [];
  const evidence = `The database was on ${affected[0].series.facts!.disk!.fileSystem}, which is memory: 0 bytes reached a disk, and a flush cost nothing.`;
  return [
    {
      code: 'memory-disk',
      where: whereOf(affected),
      evidence,
      nextStep: 'Choose a folder on a real disk (--dir).',
      inWindow: 'Choose a Scratch folder on a real disk, under Advanced.',
    },
  ];
};

const withDurability = (series: readonly Series[]): Series[] =>
  series.filter((each) => writes(each) && each.facts?.durability);

export const flushesUnalike = (series: readonly Series[]): boolean =>
  unique(withDurability(series).map(({ facts }) => facts!.durability)).length > 1;

export function durabilityGap(series: readonly Series[]): string {
  const describe = ({ target, database, facts }: Series): string => {
    const name = DATABASES[database].flushSetting;
    return `${targetName(target)} with ${name}=${facts!.settings[name]} (${DURABILITY_NAMES[facts!.durability!]})`;
  };
  return `The series do not flush alike: ${unique(withDurability(series).map(describe)).join(', against ')}.`;
}

export const MATCH_IN_WINDOW = 'Choose Match durability under Advanced, so that speed is not bought with safety.';
export const MATCH_DURABILITY =
  'Match durability across the databases (--durability relaxed or full), so that speed is not bought with safety.';

/** On one database, durability is the change under test, so there is nothing to match. */
export function durabilityCaution(series: readonly Series[], match: string): string {
  const isOneDatabase = unique(series.map(({ target }) => target)).length === 1;
  return `${durabilityGap(series)} ${isOneDatabase ? 'The side that flushes less can lose more in a crash.' : match}`;
}

const isDurability = ({ name }: { name: string }): boolean => DURABILITY_SETTINGS.includes(name.toLowerCase());

const matchDurability: Advice = {
  nextStep: MATCH_DURABILITY,
  inWindow: MATCH_IN_WINDOW,
  // A setting that the user gave by name would win over the match.
  offer: ({ durability, settings, vary }) =>
    durability === 'full' || [...vary, ...Object.keys(settings).map((name) => ({ name }))].some(isDurability)
      ? undefined
      : { label: 'Run with every commit flushed', changes: { durability: 'full' } },
};

export const unequalDurability: Rule = (points) => {
  // Where durability is the very thing compared, only series of one variant should agree.
  const groups = groupsOf(
    points.filter(({ series }) => writes(series)),
    ({ series }) => `${series.workloadName} ${series.varied.some(isDurability) ? variantKey(series) : ''}`,
  );
  const affected = groups.filter((group) => flushesUnalike(group.map(({ series }) => series))).flat();
  const evidence = durabilityGap(affected.map(({ series }) => series));
  return affected.length > 0
    ? [{ code: 'unequal-durability', where: whereOf(affected), evidence, ...matchDurability }]
    : [];
};

export const settingIgnored: Rule = (points) => {
  const cases = points.flatMap((point) =>
    (point.series.facts?.ignored ?? []).map((ignored) => ({ point, ...ignored })),
  );
  return groupsOf(cases, ({ name, asked }) => `${name} ${asked}`).map((group) => ({
    code: 'setting-ignored',
    where: whereOf(group.map(({ point }) => point)),
    evidence: `${group[0].name}=${group[0].asked} was asked for, but ${group[0].inForce} was in force.`,
    nextStep: `The results are those of ${group[0].inForce}. Ask for a value that the database accepts.`,
  }));
};
