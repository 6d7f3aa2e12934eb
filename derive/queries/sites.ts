// What each value of a statement is for: the column that it is compared with or written to, or its place otherwise.
import type { Node, RangeVar } from 'libpg-query';
import { allAs, as, isStar, nameIn, uncast, type Fields } from '../../engine/sql/nodes.ts';
import { findAll, walk, type Ancestor } from '../../engine/sql/walk.ts';
import type { Kind } from '../catalog.ts';
import type { Reference, Tree } from '../translation/tree.ts';
import { isCondition, kindOf } from '../translation/types.ts';
import { flowsIn, type Flow } from './flows.ts';

export type Role =
  | 'equal'
  | 'unequal'
  /** The column must be above it, or below it. */
  | 'low'
  | 'high'
  | 'pattern'
  | 'contained'
  | 'written'
  /** Added to the column, or taken from it. */
  | 'step'
  | 'limit'
  | 'offset'
  /** It says what to do and is no one's data: a unit of time, a key of JSON, a column's number. */
  | 'structure'
  | 'other';

export interface Site extends Partial<Reference> {
  role: Role;
  cast?: Kind;
  /** What the column goes through before it is compared. */
  through?: 'lower' | 'upper' | 'date';
  /** It is compared with a member of a JSON column. */
  member?: { operator: string; keyNumber: number; /** SQLite gives a number as one. */ keepsType: boolean };
  /** The statement adds to it, as in '%' || $1. */
  isPart?: boolean;
  /** It is looked for among the elements of an array column. */
  isElement?: boolean;
  /** It is reckoned with a count since 1970, as in unixepoch() - $1. */
  isAge?: boolean;
  /** Where it has no column of its own. */
  flow?: Flow;
  /** The row of VALUES. */
  row?: number;
  /** A literal that would do, where none was logged. */
  stand?: string;
}

/** One value of a statement: `$number` in its SQL. */
export interface Mention extends Site {
  number: number;
  /** Its place in a list. */
  item: number;
  /** In each sample of its transaction, where it was logged. */
  logged: (string | null | undefined)[];
  /** Where the log is replayed: its literals, by occurrence, by pass of its loop, and by item of its list. */
  sent?: string[][][];
  /** How many lists deep those are: a loop and a list each make one, unless one value serves them all. */
  depth?: number;
  /** More logged values for the same list. */
  beside?: Mention;
  /** Its list is sent as one array. */
  isInArray?: boolean;
  /** As a file of queries wrote it: `:id`, `$1` or `?`. */
  placeholder?: string;
  /** The literal that stands here, if it is a constant. */
  constant?: string;
}

const PASSED_THROUGH = /^(List|A_ArrayExpr|CollateClause|CoalesceExpr|MinMaxExpr|MultiAssignRef|CaseExpr)$/;
const KEEPS_THE_VALUE = /^(lower|upper|btrim|trim|unaccent|like_escape|replace|date|datetime|json|to_jsonb?)$/;
const FIRST_ARGUMENTS: Record<string, string> = {
  date_trunc: "'day'",
  date_part: "'year'",
  extract: "'year'",
  timezone: "'UTC'",
  strftime: "'%Y-%m-%d'",
  to_tsvector: "'english'",
  nextval: "'sequence'",
};
const LATER_ARGUMENTS =
  /^(like_escape|to_char|round|substr(ing)?|left|right|string_agg|group_concat|replace|date|datetime|strftime|unixepoch|json_extract|jsonb?_extract_path(_text)?|array_length|split_part)$/;
const COUNTS_TIME = /^(unixepoch|strftime|julianday|extract|date_part)$/;
const COMPARISONS: Record<string, Role> = {
  '=': 'equal',
  '<>': 'unequal',
  '>': 'low',
  '>=': 'low',
  '<': 'high',
  '<=': 'high',
  '@>': 'contained',
  '&&': 'contained',
};

function columnUnder(tree: Tree, node: Node | undefined): Partial<Site> | undefined {
  const [cast, call, operation] = [as('TypeCast', node), as('FuncCall', node), as('A_Expr', node)];
  const name = cast ? kindOf({ tree }, node)! : nameIn(call?.funcname);
  const isZone = name === 'timezone';
  const inner =
    cast?.arg ??
    as('CollateClause', node)?.arg ??
    as('CoalesceExpr', node)?.args?.[0] ??
    (isZone || KEEPS_THE_VALUE.test(name) ? call!.args?.[+isZone] : undefined);
  if (inner) {
    const found = columnUnder(tree, inner);
    return found && (name === 'lower' || name === 'upper' || name === 'date') ? { ...found, through: name } : found;
  }
  const [operator, left, right] =
    name === 'json_extract'
      ? (['->>', call?.args?.[0], call?.args?.[1]] as const)
      : [nameIn(operation?.name), operation?.lexpr, operation?.rexpr];
  const document = /^->>?$/.test(operator) && tree.referenceOf(left);
  const key = as('ParamRef', as('TypeCast', right)?.arg ?? right);
  return document && key
    ? { ...document, member: { operator, keyNumber: key.number!, keepsType: tree.catalog.dialect === 'sqlite' } }
    : tree.referenceOf(node);
}

function writtenSite(tree: Tree, path: readonly Ancestor[], name: string | number): Site {
  const { relation, cols } = path.findLast(({ fields }) => fields.relation)!.fields as {
    relation: RangeVar;
    cols?: Node[];
  };
  const use = tree.useOf(relation)!;
  const named =
    typeof name === 'string' ? name : cols ? as('ResTarget', cols[name])?.name : use.relation.columns[name]?.name;
  const column = tree.columnIn(use.relation, named ?? '');
  return column ? { role: 'written', use, column } : { role: 'other' };
}

/** Where a SELECT has the column of its VALUES, as in an ORM's INSERT of many rows. */
function placeSelected(
  { alias }: Fields<'RangeSubselect'>,
  { targetList }: Fields<'SelectStmt'>,
  item: number,
): number {
  const name = nameIn(alias?.colnames?.slice(item, item + 1)) || `column${item + 1}`;
  const values = allAs('ResTarget', targetList).flatMap(({ val }) => val ?? []);
  if (values.length === 1 && values.every(isStar)) return item;
  return values.findIndex((value) => nameIn(as('ColumnRef', uncast(value))?.fields) === name);
}

/** Knex inserts several rows on SQLite as `SELECT … UNION ALL SELECT …`. They are numbered from the last. */
function rowOfUnion(path: readonly Ancestor[]): number | undefined {
  const top = path.slice(0, -1).findLastIndex(({ key }) => key !== 'larg' && key !== 'rarg');
  return path[top]?.kind === 'InsertStmt' ? path.slice(top).filter(({ key }) => key === 'larg').length : undefined;
}

function isReckonedWithEpoch(path: readonly Ancestor[]): boolean {
  const isArithmetic = ({ kind, fields }: Ancestor): boolean =>
    kind === 'A_Expr' && /^[-+*/]$/.test(nameIn(fields.name as Node[]));
  const whole = path[path.findLastIndex((each) => !isArithmetic(each)) + 1];
  return findAll('FuncCall', whole?.fields).some(({ funcname }) => COUNTS_TIME.test(nameIn(funcname)));
}

function operandSite(tree: Tree, path: readonly Ancestor[], position: number, item: number): Site {
  const { fields, key } = path.at(-1)!;
  const { kind = '', name, lexpr, rexpr } = fields as Fields<'A_Expr'>;
  const sign = nameIn(name);
  const side = key === 'lexpr' ? rexpr : lexpr;
  const other = as('RowExpr', side)?.args?.[position] ?? side;
  const found = columnUnder(tree, other);
  const otherKind = kindOf({ tree }, other);
  if (/^([-#]>>?|\?[|&]?)$/.test(sign)) return { role: 'structure', stand: /^#|[|&]/.test(sign) ? "'{key}'" : "'key'" };
  if (/^[-+]$/.test(sign) && otherKind?.startsWith('timestamp')) return { role: 'structure', stand: "'1 day'" };
  if (/^[-+]$/.test(sign) && found) return { ...found, role: 'step' };
  if (isReckonedWithEpoch(path)) return { role: 'other', cast: otherKind, isAge: true };
  const compared = kind.includes('BETWEEN')
    ? item === 0
      ? 'low'
      : 'high'
    : /LIKE/.test(kind) || sign === 'GLOB'
      ? 'pattern'
      : COMPARISONS[sign];
  if (!found || !compared || kind === 'AEXPR_NULLIF') return { role: 'other', cast: otherKind };
  // `$1 = ANY(tags)` looks inside the column.
  if (key === 'lexpr' && kind === 'AEXPR_OP_ANY') return { ...found, role: 'contained', isElement: true };
  const isNegated = kind === 'AEXPR_DISTINCT' || path.at(-2)?.fields.boolop === 'NOT_EXPR';
  const mirrored = key === 'lexpr' && { low: 'high' as const, high: 'low' as const }[compared as string];
  return { ...found, role: compared === 'equal' && isNegated ? 'unequal' : mirrored || compared };
}

/** In `id >= $1 - 20`, the value is one of the column's, and must be disguised as they are. */
function shiftedBound(tree: Tree, path: readonly Ancestor[]): Site | undefined {
  const { fields, key } = path.at(-1)!;
  const { name, rexpr } = fields as Fields<'A_Expr'>;
  const isShifted = key === 'lexpr' && /^[-+]$/.test(nameIn(name)) && !!(as('ParamRef', rexpr) ?? as('A_Const', rexpr));
  const site = isShifted && path.at(-2)?.kind === 'A_Expr' ? operandSite(tree, path.slice(0, -1), 0, 0) : undefined;
  return site?.column?.kind === 'integer' && /^(low|high)$/.test(site.role) ? site : undefined;
}

function siteAt(tree: Tree, path: readonly Ancestor[]): Site {
  const seen: Pick<Site, 'cast' | 'isPart'> = {};
  let isInArray = false;
  let [position, item] = [0, 0];
  for (let depth = path.length - 1; depth >= 0; depth--) {
    const { kind, fields, key, index } = path[depth]!;
    const [parent, above] = [path[depth - 1], path.slice(0, depth + 1)];
    const name = nameIn((fields.funcname ?? (kind === 'A_Expr' ? fields.name : [])) as Node[]);
    const done = (site: Site): Site => {
      const element = isInArray ? site.column?.element : undefined;
      if (element && site.role !== 'contained') return { role: 'other', cast: element.kind };
      return { ...site, ...seen, ...(element && { isElement: true }), cast: seen.cast ?? site.cast };
    };
    isInArray ||= kind === 'A_ArrayExpr';
    if (isCondition(above)) return done({ role: 'other', cast: 'boolean' });
    if (kind === 'List') item = index;
    if (kind === 'RowExpr') position = index;
    else if (kind === 'TypeCast') seen.cast ??= kindOf({ tree }, { TypeCast: fields });
    else if (name === '||' || name === 'concat') seen.isPart = true;
    // The 0 of COALESCE(count, 0) is not the column's value.
    else if (kind === 'CoalesceExpr' && index > 0)
      return done({ role: 'other', cast: kindOf({ tree }, (fields.args as Node[])[0]) });
    else if (PASSED_THROUGH.test(kind) || (kind === 'CaseWhen' && key === 'result')) continue;
    else if (kind === 'FuncCall' && key === 'args') {
      if (index === 0 && KEEPS_THE_VALUE.test(name)) continue;
      const prefixed = name === 'starts_with' && index === 1 && columnUnder(tree, (fields.args as Node[])[0]);
      if (prefixed) return done({ ...prefixed, role: 'pattern', isPart: true });
      const array = /^array_(append|remove|position)$/.test(name) && tree.referenceOf((fields.args as Node[])[0]);
      if (array) return done({ role: 'other', cast: array.column.element?.kind });
      const isKey = (/_object$/.test(name) && index % 2 === 0) || (/^jsonb?_set$/.test(name) && index === 1);
      const isDocument = name === 'to_tsvector' && (fields.args as Node[]).length === 1;
      if (index === 0 && Object.hasOwn(FIRST_ARGUMENTS, name) && !isDocument)
        return done({ role: 'structure', stand: FIRST_ARGUMENTS[name] });
      const stand = /round|substr|left|right|length/.test(name) ? '1' : name === 'like_escape' ? "'\\'" : "'key'";
      return done(
        isKey || (index > 0 && LATER_ARGUMENTS.test(name)) ? { role: 'structure', stand } : { role: 'other' },
      );
    } else if (kind === 'A_Expr') return done(shiftedBound(tree, above) ?? operandSite(tree, above, position, item));
    else if (
      kind === 'ResTarget' &&
      /^(UpdateStmt|onConflictClause)$/.test(parent!.kind) &&
      parent!.key === 'targetList'
    ) {
      const offset = (as('MultiAssignRef', fields.val as Node)?.colno ?? position + 1) - 1;
      const targets = parent!.fields.targetList as Node[];
      return done(writtenSite(tree, above, as('ResTarget', targets[parent!.index - offset + position])!.name!));
    } else if (kind === 'ResTarget') continue;
    else if (/^(valuesLists|targetList)$/.test(key) && parent?.kind === 'InsertStmt')
      return done({
        ...writtenSite(tree, above, key === 'targetList' ? index : item),
        row: key === 'targetList' ? 0 : index,
      });
    else if (key === 'targetList' && rowOfUnion(above) !== undefined)
      return done({ ...writtenSite(tree, above, index), row: rowOfUnion(above) });
    else if (key === 'valuesLists' && parent?.kind === 'RangeSubselect' && path[depth - 3]?.kind === 'InsertStmt') {
      const place = placeSelected(parent.fields, path[depth - 2]!.fields, item);
      return done(place < 0 ? { role: 'other' } : { ...writtenSite(tree, above, place), row: index });
    } else if (key === 'limitCount' || key === 'limitOffset')
      return done({ role: key === 'limitCount' ? 'limit' : 'offset' });
    else if (/^(groupClause|distinctClause|[lu]idx|\w+Offset)$/.test(key) || kind === 'SortBy')
      return done({ role: 'structure', stand: String(index + 1) });
    else return done({ role: 'other' });
  }
  return { role: 'other' };
}

/** By the number of the parameter. */
export function sitesOf(tree: Tree): Map<number, Site> {
  const sites = new Map<number, Site>();
  const flows = flowsIn(tree, (path) => {
    const { role, use, column, member } = siteAt(tree, path);
    const meets = use && column && !member && (role === 'equal' || role === 'written');
    return meets ? { use, column, isWritten: role === 'written' } : undefined;
  });
  walk(tree.root, (kind, fields, path) => {
    if (kind !== 'ParamRef') return;
    const site = siteAt(tree, path);
    if (!site.column && site.role === 'other' && flows.has(fields)) site.flow = flows.get(fields);
    sites.set(
      (fields as Fields<'ParamRef'>).number!,
      site.cast === 'interval' && !site.column ? { role: 'structure', stand: "'1 day'" } : site,
    );
  });
  return sites;
}
