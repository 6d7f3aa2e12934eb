// Which series of two sides are the same experiment. It goes by what they mean, never by spelling or order.
import { own, unique } from '../base/collections.ts';
import { parseNumber } from '../base/typed-values.ts';
import { targetName } from '../databases/target.ts';
import { variantKey } from '../plan/vary.ts';
import { seriesFactsOf } from '../run/describe.ts';
import type { Series } from '../run/run.ts';
import { VARIANT } from '../plan/variants.ts';

/** What a series was given for each dimension, whether it was varied or set outright. */
const GIVEN: Record<string, (series: Series) => string | number | boolean | undefined> = {
  batch: ({ batch }) => batch,
  concurrency: ({ concurrency = 'threads' }) => concurrency,
  cores: ({ cores }) => cores,
  driver: ({ driver }) => driver,
  durability: ({ facts }) => facts?.durability,
  latency: ({ latencyMs }) => latencyMs,
  pool: ({ access }) => access,
  prepare: ({ prepare }) => prepare,
  threads: ({ threads }) => threads,
};

const variedValue = ({ varied }: Series, name: string): string | undefined =>
  varied.find((each) => each.name.toLowerCase() === name.toLowerCase())?.canonical;

function asNumber(text: string): string {
  try {
    return String(parseNumber(text));
  } catch {
    return text;
  }
}

/** Every way to say a series' value. Only its server knows that 1GB is 1024MB, so what it read back is among them. */
function spellingsOf(series: Series, name: string): string[] {
  const variable = own(series.variables, name);
  const given =
    variable === undefined
      ? (own(GIVEN, name)?.(series) ?? own(series.facts?.settings ?? {}, name.toLowerCase()))
      : asNumber(variable);
  return [variedValue(series, name), given].flatMap((each) => (each === undefined ? [] : String(each)));
}

interface Entry {
  series: Series;
  /** The series of its own side that do the same work on the same database. */
  peers: Series[];
  /** Its side runs its workload on several databases. */
  hasRivals: boolean;
  traits: Set<string>;
}

function entriesOf(side: readonly Series[]): Entry[] {
  return side.map((series) => {
    const sameWork = side.filter(({ workloadName }) => workloadName === series.workloadName);
    const peers = sameWork.filter(({ database }) => database === series.database);
    const traits = [
      ...seriesFactsOf(series),
      ...Object.entries(series.settings),
      ...(['side', 'target', 'variant'] as const).map((key) => [key, series[key]]),
    ];
    return { series, peers, hasRivals: peers.length < sameWork.length, traits: new Set(traits.map(String)) };
  });
}

/** What is the same throughout each side may be the change under test. What varies within either must match. */
function mayPair(a: Entry, b: Entry): boolean {
  const varies = (facet: (series: Series) => unknown): boolean =>
    [a, b].some(({ peers }) => peers.some((peer) => facet(peer) !== facet(peers[0]!)));
  const crosses = (facet: (series: Series) => unknown): boolean => facet(a.series) !== facet(b.series) && varies(facet);
  // A run without changes is what each change was tried on.
  const isUnchanged = (name: string): boolean =>
    name === VARIANT && [a, b].some(({ series }) => !variedValue(series, name));
  const crossesVariant = (name: string): boolean =>
    !isUnchanged(name) &&
    !spellingsOf(a.series, name).some((each) => spellingsOf(b.series, name).includes(each)) &&
    varies((series) => variedValue(series, name));
  return !(
    a.series.workloadName !== b.series.workloadName ||
    (a.series.database !== b.series.database && (a.hasRivals || b.hasRivals)) ||
    crosses(({ access }) => access) ||
    unique([...a.series.varied, ...b.series.varied].map(({ name }) => name)).some(crossesVariant) ||
    crosses(({ target }) => targetName(target))
  );
}

/** The baseline's partner for each of `others` that has one. Two lone series always pair. */
export function autoPairs(baseline: readonly Series[], others: readonly Series[]): Map<Series, Series> {
  if (baseline.length === 1 && others.length === 1) return new Map([[others[0]!, baseline[0]!]]);
  const bases = entriesOf(baseline);
  const candidates = entriesOf(others)
    .flatMap((other) => bases.filter((base) => mayPair(base, other)).map((base) => [other, base] as const))
    .map(([other, base]) => ({
      series: other.series,
      base: base.series,
      sameVariant: Number(variantKey(other.series) === variantKey(base.series)),
      traitsShared: other.traits.intersection(base.traits).size,
    }))
    .sort((a, b) => b.sameVariant - a.sameVariant || b.traitsShared - a.traitsShared);
  const paired = new Map<Series, Series>();
  const taken = new Set<Series>();
  for (const { series, base } of candidates) {
    const isTriedOnIt = !!variedValue(series, VARIANT) && !variedValue(base, VARIANT);
    if (paired.has(series) || (taken.has(base) && !isTriedOnIt)) continue;
    paired.set(series, base);
    taken.add(base);
  }
  return paired;
}
