// A statement with its values put in. On its own database it stays as it was written, and for the other it is translated.
import { groupsOf, mean } from '../../core/base/collections.ts';
import { messageOf } from '../../core/base/errors.ts';
import { forEachDialect, type Dialect } from '../../core/databases/index.ts';
import { edited, offsetOf, substituted } from '../../engine/sql/edits.ts';
import { NoForm } from '../../engine/sql/no-form.ts';
import { quoteName } from '../catalog.ts';
import type { IndexWish } from '../translation/rule.ts';
import { translate, type Translation } from '../translation/translate.ts';
import { Tree } from '../translation/tree.ts';
import type { Parameter } from '../translation/types.ts';
import { knownIn } from './constants.ts';
import { typeOf, type Texts } from './literals.ts';
import { textOf } from './shapes.ts';
import type { Mention, Query } from './statements.ts';

export interface Spelled {
  sql: Texts;
  /** Why the other dialect is only a copy of the source's. */
  unwritten?: string;
  /** It is several statements on the other database, which need a transaction round them. */
  isSequence: boolean;
}

/** The rules must see a unit, a key or a pattern. A column's value is spelled for each database afterwards. */
const isInlined = ({ constant, role, column, member }: Mention): boolean =>
  !!constant &&
  (!column ||
    !!member ||
    /^null$/i.test(constant) ||
    /^(pattern|step)$/.test(role) ||
    (role === 'contained' && column.kind === 'json'));

function parameterOf(mention: Mention): Parameter {
  const { constant, column, cast, role, isPart } = mention;
  const known = knownIn(mention);
  const type = (column ?? cast) ? typeOf(mention) : undefined;
  return {
    type: mention.isInArray ? { kind: 'array', base: '', element: type } : type,
    constant: (constant && textOf(constant)) ?? undefined,
    isPrefix: role === 'pattern' && (known.length > 0 ? mean(known.map((text) => +/^[^%_]/.test(text))) > 0.5 : isPart),
  };
}

/** PostgreSQL reads 'true' as a condition that holds, and SQLite as one that does not. */
function inlined({ constant = '', cast }: Mention, dialect: Dialect): string {
  const isQuotedTruth = dialect === 'postgres' && cast === 'boolean' && /^'(t|true|f|false|[01])'$/i.test(constant);
  return isQuotedTruth ? String(/^'[t1]/i.test(constant)) : constant.replace(/^-.*/, '($&)');
}

function ownText({ sql, mentions, tree }: Query): string {
  const { dialect } = tree.catalog;
  // The application's search path is not the script's.
  const schemas = new Tree(sql, tree.catalog).uses.flatMap(({ range, relation }) => {
    if (range.schemaname ?? relation.schema === 'public') return [];
    const start = offsetOf(sql, range.location!, dialect);
    return { start, end: start, sql: `${quoteName(relation.schema)}.` };
  });
  return substituted(edited(sql, schemas), dialect, (number) => {
    const mention = mentions[number - 1]!;
    return isInlined(mention) ? inlined(mention, dialect) : undefined;
  });
}

/** A text is why there is none. Whatever goes wrong here, the statement still runs on its own database. */
function translationOf(query: Query): Translation | string {
  try {
    return translate(new Tree(ownText(query), query.tree.catalog), query.mentions.map(parameterOf), query.queue);
  } catch (error) {
    return error instanceof NoForm ? error.message : `Kilohertz could not translate it: ${messageOf(error)}`;
  }
}

/** For each statement that differs, what the other database's indexes must be like to serve it as the source's do. */
export function wishesOf(queries: readonly Query[]): IndexWish[][] {
  const keyOf = ({ sql, tree, mentions }: Query): string =>
    JSON.stringify([sql, tree.catalog.searchPath, mentions.map((each) => [each.constant, parameterOf(each).isPrefix])]);
  return groupsOf(queries, keyOf).map(([query]) => {
    const translation = translationOf(query);
    return typeof translation === 'string' ? [] : translation.wishes;
  });
}

/** `ending` follows the statement that gives the result. */
export function spelled(
  query: Query,
  valueOf: (mention: Mention) => Texts,
  isTranslated: boolean,
  ending = ';',
): Spelled {
  const own = { statements: [ownText(query)], main: 0 };
  const translation = isTranslated ? translationOf(query) : own;
  const other = typeof translation === 'string' ? own : translation;
  const filled = (dialect: Dialect): string => {
    const { statements, main } = dialect === query.tree.catalog.dialect ? own : other;
    return statements
      .map((sql) => substituted(sql, dialect, (number) => valueOf(query.mentions[number - 1]!)[dialect]))
      .map((sql, at) => sql + (at === main ? ending : ';'))
      .join('\n');
  };
  return {
    sql: forEachDialect(filled),
    unwritten: typeof translation === 'string' ? translation : undefined,
    isSequence: other.statements.length > 1,
  };
}
