// What a statement is to a workload, told from its shape.
import { controlOf, rowEffectOf } from '../../core/script/classify.ts';
import type { Catalog } from '../catalog.ts';

/** One that is `aside` is not the application's work on its data, so a workload is whole without it. */
export type Role = 'begin' | 'end' | 'work' | { leftOut: string } | { aside: string };

export const SETS_UP = 'They only set up a session';
export const INTROSPECTS = 'They ask about the server or the schema, and not about its data';

const SESSION =
  /^(set|reset|show|discard|deallocate|prepare(?! transaction)|pragma|(un)?listen)\b|^select (pg_catalog\.)?set_config\(/i;
const ABOUT_THE_SERVER =
  /\b(from|join) \(*("?(pg_catalog|information_schema)"?\.|"?(pg_\w+|sqlite_(master|schema))\b)|^select (pg_catalog\.)?(version|sqlite_\w+|current_\w+|pg_(?!(try_)?advisory|notify|sleep)\w+)\(/i;
const MAINTENANCE =
  /^(create(?! temp)|alter|drop|comment|grant|revoke|vacuum|analy[sz]e|reindex|cluster|checkpoint|explain)\b/i;
const NO_SCRIPT: [RegExp, string][] = [
  [/^select (nextval|setval) ?\(/i, 'SQLite has no sequences, so a script makes its new keys itself'],
  [
    /^(lock|notify)\b|^select pg_((try_)?advisory\w+|notify)\(/i,
    'A script takes no explicit locks, and sends no notifications',
  ],
  [/^(create|truncate|refresh)\b/i, 'A script cannot repeat them'],
];

/** A lock that outlives its transaction is not among them, since its release would be another client's script. */
const POSTGRES_CAN_REPEAT = /^select (nextval|pg_(try_)?advisory_xact\w+|pg_notify) ?\(/i;

export function roleOf(shape: string, namesATable: boolean, isForPostgresAlone = false): Role {
  if (isForPostgresAlone && POSTGRES_CAN_REPEAT.test(shape)) return 'work';
  if (SESSION.test(shape)) return { aside: SETS_UP };
  if (MAINTENANCE.test(shape)) return { aside: 'They are migrations or maintenance' };
  // An application may have a table such as pg_search_documents.
  if (!namesATable && ABOUT_THE_SERVER.test(shape)) return { aside: INTROSPECTS };
  const leftOut = NO_SCRIPT.find(([pattern]) => pattern.test(shape))?.[1];
  return leftOut ? { leftOut } : (controlOf(shape.slice(0, 80).toLowerCase().split(' ')) ?? 'work');
}

export const isWrite = (shape: string): boolean =>
  rowEffectOf(shape) === 'changed' || /^copy [^(]\S*( ?\(.*\))? from /i.test(shape);

/** The write, of a shape that only counts what that changed. It may return one literal for each row. */
export const countedWriteIn = (shape: string): string | undefined =>
  /^with ("?\w+"?) as ?\( ?((?:insert|update|delete)\b(?:(?! returning ).)*) returning (?:[\w*". ,]+|\ufdd0 ?)\) ?select count\(\*\)(?: as \w+)? from \1$/i.exec(
    shape,
  )?.[2];

/** Gives a test of whether a shape reads or writes one of the source's tables or views, which needs no parser. */
export function tableFinder({ tables, views }: Pick<Catalog, 'tables' | 'views'>): (shape: string) => boolean {
  const names = new Set([...tables, ...views].map(({ name }) => name.toLowerCase()));
  return (shape) =>
    shape
      .toLowerCase()
      .split(/\b(?:from|join|into|update)(?: only)? \(*/)
      .slice(1)
      .some((rest) => names.has(/^(?:[^ .(),]+\.)?["`[]?([^ "`\](),]*)/.exec(rest)![1]!));
}
