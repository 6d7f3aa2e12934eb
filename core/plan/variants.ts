// Changes to the schema. Each is one more series, with its SQL applied after the set-up, beside a baseline with none.
import { unique } from '../base/collections.ts';
import { InputError } from '../base/errors.ts';
import { databaseOf, type Dialect } from '../databases/index.ts';
import type { Series } from '../run/run.ts';
import { joinSetupFiles } from '../script/setup-files.ts';
import { sqlFor } from '../script/sources.ts';
import { BASELINE, type SchemaVariant } from './variant-schema.ts';
import type { Workload } from './workload.ts';

export const VARIANT = 'variant';

const SETS =
  /^(?:pragma\s+(?:\w+\.)?(\w+)\s*[=(]|set\s+(?!(?:session\s+)?search_path\b|schema\b)(?:(?:session|local)\s+)?([\w.]+))/i;

/** For each statement, the setting that it gives to the set-up's connection, if it does. */
const settingsSetBy = (sql: string): (string | undefined)[] =>
  sql
    .replace(/--.*/g, '')
    .split(';')
    .filter((statement) => statement.trim())
    .map((statement) => SETS.exec(statement.trim())?.slice(1).find(Boolean)?.toLowerCase());

/** They would end with the set-up's connection, and the variant be measured as if it had them. */
function isOnlySettings(sql: string): boolean {
  const names = settingsSetBy(sql);
  return names.length > 0 && names.every(Boolean);
}

/** Beside other SQL a setting may be meant only for that, as maintenance_work_mem is, so it is not refused. */
export function lostSettingsNotices(series: Series): string[] {
  const { ownsSetting, isFixedBySeeding } = databaseOf(series);
  const lost = unique(settingsSetBy(series.change ?? '')).filter(
    (name) => name && ownsSetting(name) && !isFixedBySeeding(name, ''),
  );
  return lost.length > 0
    ? [
        `The variant ${variantName(series)} sets ${lost.join(', ')} only while it is applied. The clients are measured without that, unless the plan sets or varies it.`,
      ]
    : [];
}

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
export function withChange(workload: Workload, series: Series, name = `the variant ${variantName(series)}`): Workload {
  if (series.change === undefined) return workload;
  const parts = [
    { name: 'the set-up', text: sqlFor(workload.setup, series.database) },
    { name, text: series.change },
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
