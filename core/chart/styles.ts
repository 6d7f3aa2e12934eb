import { unique } from '../base/collections.ts';
import { durabilityText } from '../run/describe.ts';
import { writes } from '../findings/conditions.ts';
import type { Series } from '../run/run.ts';
import { labelAmong, namesAmong, type Expansion, type Facet } from '../plan/series.ts';
import { targetName } from '../databases/target.ts';
import { isHealthCheck } from '../plan/workload.ts';
import type { Dialect } from '../databases/index.ts';
import type { LabelPart } from './spec.ts';
import { neutralStyle, styleWithin } from './theme.ts';

const MOST_IN_ONE_PANEL = 6;

export interface Styled {
  panel: string;
  label: string;
  parts: LabelPart[];
  style: number;
}

/** Small multiples are by workload, or by variant, database or access when one panel would be crowded. */
function facetOf({ series, workloads }: Expansion): Facet | undefined {
  const measured = series.filter(({ workload }) => !isHealthCheck(workloads[workload]!));
  if (unique(measured.map(({ workloadName }) => workloadName)).length > 1) return 'workloadName';
  const variants = unique(series.map(({ variant }) => variant));
  if (series.length <= MOST_IN_ONE_PANEL) return undefined;
  if (!variants.includes('') && variants.length ** 2 <= series.length) return 'variant';
  const splitsEvenly = measured.length === series.length && (variants.length === 1 || !variants.includes(''));
  if (!splitsEvenly) return undefined;
  const sizeOf = (facet: Facet): number => unique(series.map((each) => each[facet])).length;
  return sizeOf('target') > 1
    ? 'target'
    : sizeOf('access') > 1 && sizeOf('access') < variants.length
      ? 'access'
      : undefined;
}

/** How these series flush, if all that write do so alike. */
function sharedDurability(series: readonly Series[]): string {
  const durabilities = unique(series.filter(writes).map(durabilityText)).filter(Boolean);
  return durabilities.length === 1 ? durabilities[0]! : '';
}

const withDurability = (name: string, durability: string): string => (durability ? `${name} (${durability})` : name);

export function labelPartsOf(series: Series, { series: all, workloads }: Expansion, omit?: Facet): LabelPart[] {
  return namesAmong(series, all, workloads, omit).flatMap((value) =>
    value === series.variant ? series.varied : { value },
  );
}

/** The style of each of `keys`: its database's hue, in a shade for each name that the database has. */
export function shadesOf(keys: readonly { database: Dialect; name: string }[]): number[] {
  return keys.map(({ database, name }) => {
    const names = unique(keys.filter((each) => each.database === database).map((each) => each.name));
    return styleWithin(database, names.indexOf(name));
  });
}

/** Each series' panel, legend entry and look, by id. One database and access looks the same in every panel. */
export function stylesOf(expansion: Expansion): Map<number, Styled> {
  const { series: all, workloads } = expansion;
  const facet = facetOf(expansion);
  // The hue is the database's, so an entry names it even where a panel does too.
  const omit = facet === 'target' ? undefined : facet;
  const labelOf = (series: Series): string => labelAmong(series, all, workloads, omit);
  const measured = all.filter(({ workload }) => !isHealthCheck(workloads[workload]!));
  const baselines = unique(all.filter((series) => !measured.includes(series)).map(labelOf));
  const shades = shadesOf(measured.map((series) => ({ database: series.database, name: labelOf(series) })));
  return new Map(
    all.map((series) => {
      const name = labelOf(series);
      const byTarget = facet === 'target' ? sharedDurability(all.filter(({ target }) => target === series.target)) : '';
      const durability = byTarget ? '' : sharedDurability(all.filter((each) => labelOf(each) === name));
      const panel = facet === 'target' ? withDurability(targetName(series.target), byTarget) : omit ? series[omit] : '';
      const parts = [...labelPartsOf(series, expansion, omit), ...(durability ? [{ value: durability }] : [])];
      const style = shades[measured.indexOf(series)] ?? neutralStyle(baselines.indexOf(name));
      return [series.id, { panel, label: withDurability(name, durability), parts, style }];
    }),
  );
}
