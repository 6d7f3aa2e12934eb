// Rules that hold in both directions.
import type { Node, SelectStmt } from 'libpg-query';
import type { Dialect } from '../../core/databases/index.ts';
import { allAs, as, callIn, column, nameIn, operationIn, uncast, wordsIn } from '../../engine/sql/nodes.ts';
import { findAll, walk, type Ancestor } from '../../engine/sql/walk.ts';
import { final, knownText, parameterIn, type Context, type Rule } from './rule.ts';
import type { Tree } from './tree.ts';
import { AGGREGATES, mayBeNull } from './types.ts';

const COLUMNS_OF_JSON_EACH = /^(key|value|type|atom|id|parent|fullkey|path|json|root)$/i;

/** Tables and columns as the other database's schema spells them. */
export const catalogNames =
  (dialect: Dialect): Rule =>
  (node, { tree }, path) => {
    const range = as('RangeVar', node);
    const { use, cte, alias: aliasname } = tree.sourceOf(range) ?? {};
    if (range && aliasname !== undefined) {
      const relname = cte?.ctename ?? (dialect === 'sqlite' ? use!.relation.id : use!.relation.name);
      return final({
        RangeVar: { relname, alias: range.alias ?? (relname === aliasname ? undefined : { aliasname }) },
      });
    }
    const [written, qualifier] = wordsIn(as('ColumnRef', node)?.fields).reverse();
    const { source, field } = tree.bindingOf(node);
    if (!written) return undefined;
    const alias = source?.alias ?? tree.sources.find((each) => qualifier && tree.isNamed(each.alias, qualifier))?.alias;
    const isHidden =
      dialect === 'sqlite' &&
      COLUMNS_OF_JSON_EACH.test(written) &&
      path.some(({ fields }) => findAll('RangeFunction', fields.fromClause).length > 0);
    const prefix = qualifier ? (alias ?? qualifier) : isHidden && alias;
    return final(column(...(prefix ? [prefix] : []), field?.name ?? written));
  };

/** What a key of ORDER BY or GROUP BY stands for, which may be a result's number. */
export function meantBy(tree: Tree, key: Node, select: object): Node {
  const place = as('A_Const', key)?.ival?.ival;
  const { source, field } = tree.bindingOf(key);
  return (place ? tree.resultsOf(select)[place - 1]?.node : source ? undefined : field?.node) ?? key;
}

/** SQLite puts NULL below every value, and PostgreSQL above. Nothing is said where it makes no difference. */
export const orderOfNulls =
  (dialect: Dialect): Rule =>
  (node, { tree, wishes }, path) => {
    const sort = as('SortBy', node);
    if (!sort) return undefined;
    const isFirstThere = (dialect === 'sqlite') === (sort.sortby_dir !== 'SORTBY_DESC');
    const given = /FIRST|LAST/.exec(sort.sortby_nulls ?? '')?.[0];
    const isFirst = given ? given === 'FIRST' : !isFirstThere;
    const key = meantBy(tree, sort.node!, path.at(-1)!.fields);
    const isOfUnion = path.at(-1)!.fields.larg !== undefined;
    const isMoot = !isOfUnion && (as('A_Const', key) ? false : !mayBeNull(tree, key));
    const reference = tree.referenceOf(key);
    if (dialect === 'postgres' && isFirst === isFirstThere && reference?.column.isNullable)
      wishes.push({ ...reference, form: 'NULLs at the other end' });
    const nulls = isMoot || isFirst === isFirstThere ? 'DEFAULT' : isFirst ? 'FIRST' : 'LAST';
    return final({ SortBy: { ...sort, sortby_nulls: `SORTBY_NULLS_${nulls}` } });
  };

export function isAggregate(node: Node): boolean {
  const { name = '', args = [] } = callIn(node) ?? {};
  return AGGREGATES.test(name) && !as('FuncCall', node)!.over && !(/^m(in|ax)$/.test(name) && args.length > 1);
}

/** Those of the query itself, and not of its subqueries. */
export function aggregatesOf({ targetList, havingClause }: SelectStmt): Node[] {
  const found: Node[] = [];
  walk([targetList, havingClause], (kind, fields) => {
    if (kind === 'FuncCall' && isAggregate({ FuncCall: fields })) found.push({ FuncCall: fields });
    return kind === 'SelectStmt' && 'skip';
  });
  return found;
}

export const givesOneRow = (select: SelectStmt): boolean =>
  !select.larg && !select.groupClause && !select.havingClause && aggregatesOf(select).length > 0;

export const statementAt = (path: readonly Ancestor[]): Ancestor | undefined =>
  path.findLast(({ kind }) => kind.endsWith('Stmt'));

export const namesWritten = (targets: Node[] | undefined): string[] =>
  allAs('ResTarget', targets).map(({ name }) => name!);

export const collationOf = (node: Node): string => nameIn(as('CollateClause', node)?.collname);

/** Whether a pattern of LIKE is known to start with no wildcard. */
export function startsWithText(pattern: Node, context: Context): boolean {
  const known = knownText(context, pattern);
  if (known !== undefined) return /^[^%_]/.test(known);
  const [joined, called] = [operationIn(uncast(pattern)), callIn(uncast(pattern))];
  const first =
    joined?.sign === '||'
      ? joined.left
      : /^(concat|lower|upper)$/.test(called?.name ?? '')
        ? called!.args[0]
        : undefined;
  return first ? startsWithText(first, context) : (parameterIn(context, pattern)?.isPrefix ?? false);
}
