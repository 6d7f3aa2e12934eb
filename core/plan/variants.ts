// Changes to the schema. Each is one more series, with its SQL applied after the set-up, beside a baseline with none.
import { InputError } from '../base/errors.ts';
import type { Dialect } from '../databases/index.ts';
import type { Series } from '../run/run.ts';
import { joinSetupFiles } from '../script/setup-files.ts';
import { sqlFor } from '../script/sources.ts';
import { BASELINE, type SchemaVariant } from './variant-schema.ts';
import type { Workload } from './workload.ts';

export const VARIANT = 'variant';

/** They would end with the set-up's connection, and the variant be measured as if it had them. */
const isOnlySettings = (sql: string): boolean =>
  sql
    .replace(/--.*/g, '')
    .split(';')
    .every((statement) =>
      /^\s*($|pragma\s+[\w.]+\s*=|set\s+(?!\s*((session\s+)?search_path|schema)\b))/i.test(statement),
    ) && /^\s*\w/m.test(sql);

/** A change that has no SQL for this database is left out of it. */
export function schemaChangesFor(variants: readonly SchemaVariant[], dialect: Dialect): [string, string | undefined][] {
  const changes = variants.map(({ name, sql }): [string, string] => [name, sqlFor(sql, dialect)]);
  const own = changes.filter(([, sql]) => sql.trim());
  const [idle] = own.find(([, sql]) => isOnlySettings(sql)) ?? [];
  if (idle !== undefined)
    throw new InputError(
      `The variant ${idle} only has settings, which would not reach the clients. Compare a setting with --vary NAME=A,B, or with Vary in the window.`,
      'variants',
    );
  return own.length > 0 ? [[BASELINE, undefined], ...own] : [];
}

export const variantName = ({ varied }: Series): string | undefined =>
  varied.find((each) => each.name === VARIANT)?.value;

/** The workload whose set-up ends with the series' change. */
export function withChange(workload: Workload, series: Series): Workload {
  if (series.change === undefined) return workload;
  const parts = [
    { name: 'the set-up', text: sqlFor(workload.setup, series.database) },
    { name: `the variant ${variantName(series)}`, text: series.change },
  ];
  return { ...workload, setup: joinSetupFiles(parts) };
}

/** Each series that has a change, with the one that differs from it only in having none. */
export function changedSeries(all: readonly Series[]): { series: Series; baseline: Series }[] {
  const rest = ({ side, workload, target, access, varied }: Series): string =>
    JSON.stringify([side, workload, target, access, varied.filter((each) => each.name !== VARIANT)]);
  return all.flatMap((series) => {
    const baseline = all.find((each) => each.change === undefined && rest(each) === rest(series));
    return series.change !== undefined && baseline ? { series, baseline } : [];
  });
}
