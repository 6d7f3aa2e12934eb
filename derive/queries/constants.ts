// Which values of a statement are constants of the query. The others are replayed, or drawn from rows. With lookalike data a
// constant is a value that a rule of privacy/rules.ts keeps, or else the stand-in for one.
import { groupsOf, maxBy } from '../../core/base/collections.ts';
import { median } from '../../core/base/statistics.ts';
import { spellsAmount } from '../../core/script/literal.ts';
import { quoteText, type Catalog } from '../catalog.ts';
import { Keeper } from '../privacy/keeper.ts';
import { isLabel, isNumber, SECRET_NAME, type Evidence } from '../privacy/rules.ts';
import type { Strangers } from '../privacy/strangers.ts';
import { checksOn, isKey } from './keys.ts';
import { textOf } from './shapes.ts';
import type { Mention } from './sites.ts';
import type { Shape } from '../traffic/traffic.ts';
import { isTable } from '../translation/tree.ts';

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
  /** For lookalike data. Without one, nothing is known of the rows. */
  keeper?: Keeper;
  strangers?: Strangers;
}

/** With fewer, a literal that varies could look like one that never does. */
const SIGHTINGS_OF_A_CONSTANT = 5;
const USUAL_LIMIT = '20';

/** No plain word can take the place of JSON, a path, an array, a day or an address. */
const TYPED = /^(\{.*\}|\[.*\]|".*"|\$[.[].*|\d{4}-\d\d-\d\d[ T\d:.+Z-]*|\d+(\.\d+){3}(\/\d+)?)$/s;
const SMALL = /^-?\d$/;

export const knownIn = ({ logged }: Mention): string[] => logged.filter((text) => typeof text === 'string');

const usualOf = (mention: Mention): string | undefined =>
  maxBy(groupsOf(knownIn(mention), String), ({ length }) => length)?.[0];

const isTrusted = ({ isWritten, sightings }: Shape): boolean => isWritten || sightings >= SIGHTINGS_OF_A_CONSTANT;

/** A log quotes every bound value, numbers too. */
const bare = ({ cast }: Mention, literal: string): string =>
  cast !== 'text' && spellsAmount(textOf(literal) ?? '') ? textOf(literal)! : literal;

function isEnumerated({ use, column }: Mention, text: string): boolean {
  const checks = checksOn(use!.relation, column!).filter(({ isBounds }) => !isBounds);
  return (
    (column!.element ?? column!).choices?.includes(text) ?? checks.some(({ sql }) => sql.includes(quoteText(text)))
  );
}

/** By the column's default or bounds, or by a partial index of its table. */
function isNamedBySchema({ use, column }: Mention, text: string): boolean {
  const { relation } = use!;
  const conditions = isTable(relation) ? relation.indexes.map(({ where }) => where) : [];
  const texts = [column!.default, ...checksOn(relation, column!).map(({ sql }) => sql), ...conditions];
  return texts.some((sql) => sql === text || sql?.includes(quoteText(text)));
}

/** The rows are the user's own, so a steady value stays unless it may be one row's key. */
function copiedConstant(mention: Mention, { raw, isSteady, isLiteral }: Spelling, shape: Shape): string | undefined {
  const { role, use, column, member, stand } = mention;
  if (role === 'structure') {
    if (isSteady) return isLiteral || stand !== '1' ? raw : bare(mention, raw);
    const usual = usualOf(mention);
    return usual === undefined ? stand : SMALL.test(usual) ? usual : quoteText(usual);
  }
  if (role === 'step') return isSteady ? bare(mention, raw) : '1';
  if (!isSteady) return undefined;
  if (!column) return isLiteral ? raw : bare(mention, raw);
  if (isKey(use!.relation, column) && !member)
    return (isTrusted(shape) && !shape.isWritten) || (role !== 'equal' && role !== 'written') ? raw : undefined;
  const text = textOf(raw)!;
  const isNamed = isEnumerated(mention, text) || isNamedBySchema(mention, text);
  return isTrusted(shape) || column.kind === 'boolean' || isNamed ? raw : undefined;
}

/** A stand-in shows a value's length and punctuation, so only what reads like words or a document gets one. */
const canHaveStandIn = (text: string): boolean => TYPED.test(text) || isLabel(text.replaceAll('%', ''));

/** What stands in a lookalike folder for a value that is compared with a column, or written to it. */
function columnText(mention: Mention, text: string, isFixed: boolean, keeper: Keeper): string | undefined {
  const { role, use, column, member, isElement } = mention as Required<Mention>;
  const isSecret = SECRET_NAME.test(column.name);
  const evidenceOf = (piece: string): Evidence => ({
    isEnumerated: isEnumerated(mention, piece),
    isCategory: keeper.isCategory(piece, column),
    isAmount: !isSecret && (role === 'low' || role === 'high'),
  });
  const isOfKey = isKey(use.relation, column) && !member;
  if (isOfKey && (role === 'equal' || role === 'written')) return undefined;
  // Any other value might have no partition to go to.
  if (/^(equal|written)$/.test(role) && checksOn(use.relation, column).some(({ isBounds }) => isBounds))
    return keeper.replacementIn(column, text);
  const inSchema = isSecret ? undefined : keeper.inSchema.get(text);
  if (inSchema !== undefined && !member && isNamedBySchema(mention, inSchema)) return inSchema;
  const { isEnumerated: isListed, isCategory } = evidenceOf(text);
  const isText = member || (isElement ? column.element : column)?.kind === 'text' || column.kind === 'json';
  // Where a column has few values, another one would find quite another number of rows.
  const isOfFew = isText && !member && keeper.hasFewValues(column);
  const isWildcard = mention.isPart && /^\W*$/.test(text);
  if (!isFixed && !isListed && !isCategory && !isOfFew && !isWildcard) return undefined;
  if (keeper.keeps(text, evidenceOf(text))) return text;
  const isChecked = checksOn(use.relation, column).length > 0;
  if (!isText || isOfKey || isSecret || isChecked || column.choices || !canHaveStandIn(text)) return undefined;
  // A word is no JSON.
  if (column.kind === 'json' && member?.operator !== '->>' && !/^[[{]/.test(text)) return undefined;
  const shown = keeper.shown(text, evidenceOf);
  keeper.replaceIn(column, text, shown);
  return shown;
}

function lookalikeConstant(mention: Mention, spelling: Spelling, shape: Shape, keeper: Keeper): string | undefined {
  const { role, column, stand } = mention;
  const { raw, isSteady, isLiteral } = spelling;
  const text = isSteady ? textOf(raw)! : role === 'structure' ? usualOf(mention) : undefined;
  const isFixed = isLiteral && isTrusted(shape);
  if (text === undefined) return role === 'structure' ? stand : role === 'step' ? '1' : undefined;
  const spelled = (shown: string | undefined): string | undefined =>
    shown === undefined ? undefined : shown === text && isSteady ? raw : quoteText(shown);
  if (/^(true|false)$/i.test(raw) || (column?.kind === 'boolean' && role !== 'structure')) return raw;
  if (role === 'step' && column?.kind === 'json') return spelled(keeper.shown(text, (piece) => keeper.asKey(piece)));
  if (role === 'step') return keeper.keeps(text, { isAmount: true }) ? bare(mention, raw) : '1';
  // It must be disguised as the rows are, which only a replayed value is.
  if (mention.sent && !column && (mention.flow ?? mention.cast === 'array')) return undefined;
  if (column && role !== 'structure') return spelled(columnText(mention, text, isFixed, keeper));

  // A number in quotes may be a PIN on its way into a function.
  const isAmount = isNumber(raw) || (role === 'structure' && /^\d+$/.test(stand ?? ''));
  const evidenceOf = (piece: string): Evidence => ({
    ...(role === 'structure' ? keeper.asKey(piece) : { isName: keeper.asKey(piece).isName }),
    isEnumerated: keeper.isEnumLabel(piece),
    isArgument: role === 'structure' || (isLiteral && !isNumber(piece)),
    isAmount: isAmount && (isLiteral || role === 'structure'),
  });
  const isKeyOfJson = role === 'structure' && !!stand?.includes('key');
  const getsStandIn = role === 'structure' ? isKeyOfJson : TYPED.test(text) || (isFixed && canHaveStandIn(text));
  if (!getsStandIn && !keeper.keeps(text, evidenceOf(text)))
    return stand ?? (isLiteral && !isAmount && isNumber(text) ? "'1'" : undefined);
  const shown = spelled(keeper.shown(text, evidenceOf));
  return shown && (isAmount || (!isLiteral && (role !== 'structure' || !isSteady))) ? bare(mention, shown) : shown;
}

function pageSize(mention: Mention, keeper: Keeper | undefined): string {
  const known = knownIn(mention);
  if (known.length === 0) return mention.role === 'limit' ? USUAL_LIMIT : '0';
  const usual = String(Math.ceil(median(known.map(Number))));
  keeper?.keeps(usual, { isPageSize: true });
  return usual;
}

/** Gives each mention that has a spelling its `constant`, if it is one. */
export function settleConstants(
  mentions: readonly Mention[],
  spellings: readonly Spelling[],
  shape: Shape,
  context: Context,
): void {
  const keeper = context.isCopy ? undefined : (context.keeper ?? new Keeper(context.catalog));
  spellings.forEach((spelling, at) => {
    const mention = mentions[at]!;
    const { raw, isLiteral, isSteady } = spelling;
    // SQLite's datetime('now') is no value of the column that it is beside.
    if (/^'now'$/i.test(raw) && isLiteral) Object.assign(mention, { role: 'structure', column: undefined });
    if (isSteady && textOf(raw) === null) mention.constant = raw;
    else if (mention.sent && !isSteady && mention.role !== 'structure') return;
    else if (mention.role === 'limit' || mention.role === 'offset') mention.constant = pageSize(mention, keeper);
    else if (keeper) mention.constant = lookalikeConstant(mention, spelling, shape, keeper);
    else mention.constant = copiedConstant(mention, spelling, shape);
  });
}
