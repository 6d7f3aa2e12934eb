// Which values of a statement are constants of the query. Only constants may reach the folder as they were logged, so
// this file is where the user's values are kept out of it.
import { groupsOf, maxBy } from '../../../core/base/collections.ts';
import { median } from '../../../core/base/statistics.ts';
import { spellsAmount } from '../../../core/script/literal.ts';
import { quoteText, type Catalog } from '../catalog.ts';
import { checksOn, isKey } from './keys.ts';
import { textOf } from './shapes.ts';
import type { Mention } from './statements.ts';
import type { Shape } from '../traffic/traffic.ts';
import { isTable } from './tree.ts';

/** How a mention was first sent. */
export interface Spelling {
  /** As SQL, or its placeholder where no value was logged. */
  raw: string;
  /** It stood in the statement's text, and was not bound. */
  isLiteral: boolean;
  /** It was logged, and never varied. */
  isSteady: boolean;
}

export interface Context {
  catalog: Catalog;
  /** The folder gets the user's rows, so it may hold their values too. */
  isCopy: boolean;
}

/** With fewer, a literal that varies could look like one that never does. */
const SIGHTINGS_OF_A_CONSTANT = 5;
const LONGEST_CONSTANT = 40;
const NO_ONES_DATA = /^((\d+ )?(second|minute|hour|day|week|month|year)s?|epoch|UTC|\W{1,2})$/i;
const USUAL_LIMIT = '20';

function isNamedBySchema({ use, column }: Mention, text: string): boolean {
  const { relation } = use!;
  const conditions = isTable(relation) ? relation.indexes.map(({ where }) => where) : [];
  const texts = [column!.default, ...checksOn(relation, column!).map(({ sql }) => sql), ...conditions];
  return column!.choices?.includes(text) ?? texts.some((sql) => sql === text || sql?.includes(quoteText(text)));
}

export const knownIn = ({ logged }: Mention): string[] => logged.filter((text) => typeof text === 'string');

function constantOf(
  mention: Mention,
  { raw, isSteady, isLiteral }: Spelling,
  shape: Shape,
  isCopy: boolean,
): string | undefined {
  const { role, use, column, cast } = mention;
  const text = isSteady ? textOf(raw) : undefined;
  const known = knownIn(mention);
  const bare = (literal: string): string =>
    cast !== 'text' && spellsAmount(textOf(literal) ?? '') ? textOf(literal)! : literal;
  const isTrusted = shape.isWritten || shape.sightings >= SIGHTINGS_OF_A_CONSTANT;
  const isSmall = /^-?\d$/.test(text ?? '');
  if (text === null) return raw;
  if (role === 'limit' || role === 'offset')
    return known.length > 0 ? String(Math.ceil(median(known.map(Number)))) : role === 'limit' ? USUAL_LIMIT : '0';
  if (role === 'structure') {
    if (isSteady && (isLiteral || isCopy)) return isLiteral || mention.stand !== '1' ? raw : bare(raw);
    const usual = maxBy(groupsOf(known, String), ({ length }) => length)?.[0] ?? '';
    return /^\d$/.test(usual) ? usual : NO_ONES_DATA.test(usual) ? quoteText(usual) : mention.stand;
  }
  const mayStay =
    text !== undefined &&
    (isCopy ||
      (isLiteral && (shape.isWritten || (isTrusted && text.length <= LONGEST_CONSTANT && !text.includes('@')))));
  if (role === 'step') return mayStay || isSmall ? bare(raw) : '1';
  if (text === undefined) return undefined;
  if (!column)
    return mayStay || isSmall || /^(true|false|'\W{0,2}')$/i.test(raw) ? (isLiteral ? raw : bare(raw)) : undefined;
  if (isKey(use!.relation, column) && !mention.member)
    return (isCopy && isTrusted && !shape.isWritten) || (mayStay && role !== 'equal' && role !== 'written')
      ? raw
      : undefined;
  return (mayStay && isTrusted) || column.kind === 'boolean' || isNamedBySchema(mention, text) ? raw : undefined;
}

/** Gives each mention that has a spelling its `constant`, if it is one. */
export function settleConstants(
  mentions: readonly Mention[],
  spellings: readonly Spelling[],
  shape: Shape,
  { isCopy }: Context,
): void {
  spellings.forEach((spelling, at) => {
    const mention = mentions[at]!;
    // SQLite's datetime('now') is no value of the column that it is beside.
    if (spelling.raw === "'now'" && spelling.isLiteral)
      Object.assign(mention, { role: 'structure', column: undefined });
    mention.constant = constantOf(mention, spelling, shape, isCopy);
  });
}
