// SQLite's SQL for PostgreSQL. A few spellings are changed in the text first, so that PostgreSQL's parser can read it.
import type { Node, OnConflictClause } from 'libpg-query';
import { own } from '../../core/base/collections.ts';
import { quoteName, quoteText, type Kind } from '../catalog.ts';
import { lenienciesOf } from './leniencies.ts';
import { refuse } from './no-rewrite.ts';
import { clause, Printer } from './printer.ts';
import { TIME_FORMATS } from './to-sqlite.ts';
import { as, constantIn, isTable, kindOfCast, nameIn, type Fields, type Tree } from './tree.ts';

const NOW = "(now() AT TIME ZONE 'UTC')";
const MD5_DIGITS = 32;
const RENAMED: Record<string, string> = {
  ifnull: 'coalesce',
  instr: 'strpos',
  json_array: 'json_build_array',
  json_group_array: 'json_agg',
  json_group_object: 'json_object_agg',
  json_object: 'json_build_object',
};
const CASTS: Partial<Record<Kind, string>> = {
  integer: 'bigint',
  float: 'double precision',
  decimal: 'numeric',
  text: 'text',
};
const ON_CONFLICT = /\b(?:insert or (\w+)|(replace)) into\b/i;
const SPELLINGS =
  /'[^']*'|"([^"]*)"|`([^`]*)`|\[([^\]]*)\]|\b(user)\b|==|\bis (not )?(?=[$']|\d)|\blimit ([^\s,]+) ?, ?([^\s)]+)/gi;

/** Names go to lower case, since SQLite ignores theirs. The printer gives them the catalog's. */
export const parsable = (sql: string): string =>
  sql.replace(ON_CONFLICT, 'INSERT INTO').replace(SPELLINGS, (whole, ...groups: (string | undefined)[]) => {
    const [name, not, offset, count] = [groups.slice(0, 4).find(Boolean), ...groups.slice(4)];
    if (name) return quoteName(name.toLowerCase());
    if (count) return `LIMIT ${count} OFFSET ${offset}`;
    return whole === '==' ? '=' : /^is/i.test(whole) ? `IS ${not ? '' : 'NOT '}DISTINCT FROM ` : whole;
  });

export class ToPostgres extends Printer {
  protected readonly dialect = 'postgres';
  protected readonly sourceNulls = 'FIRST';
  private readonly resolution: string | undefined;
  private readonly leniencies = lenienciesOf(this.tree);

  /** `written` is the statement as SQLite had it. */
  constructor(tree: Tree, written: string) {
    super(tree);
    this.resolution = ON_CONFLICT.exec(written)?.slice(1).find(Boolean)?.toLowerCase();
  }

  override sql(node: Node): string {
    const { name, val } = as('ResTarget', node) ?? {};
    if (!name && this.leniencies.get(as('ColumnRef', val))?.isBare)
      return super.sql({ ResTarget: { name: this.tree.referenceOf(val)!.column.name, val } });
    const { meaning, isBare, isCondition } = this.leniencies.get(as('ColumnRef', node)) ?? {};
    if (meaning) return this.operand(meaning);
    const sql = isBare ? `min(${super.sql(node)})` : super.sql(node);
    return isCondition ? `(${sql} <> 0)` : sql;
  }

  protected override name(name: string): string {
    const known = this.tree.uses.flatMap(({ relation }) => [relation, ...relation.columns]);
    return quoteName(known.find((each) => each.name.toLowerCase() === name.toLowerCase())?.name ?? name);
  }

  protected limits(count: string | undefined, offset: string | undefined): string {
    return clause('LIMIT', count?.startsWith('(-') ? '' : count) + clause('OFFSET', offset);
  }

  protected functionName(name: string): string {
    return own(RENAMED, name) ?? name;
  }

  protected beside(node: Node, kind: Kind | undefined): string {
    if (kind === 'boolean' && as('A_Const', node)?.ival) return String(constantIn(node) !== '0');
    if (kind === 'text' && as('A_Const', node)?.ival) return quoteText(constantIn(node)!);
    const isTime = !this.tree.referenceOf(node) && /^(timestamp|date)$/.test(this.tree.kindOf(node) ?? '');
    return kind === 'text' && isTime ? this.text(node) : this.operand(node);
  }

  /** SQLite takes any value where text is wanted. */
  private text(node: Node): string {
    const kind = this.tree.kindOf(node) ?? 'text';
    if (!/^(date|timestamp)/.test(kind))
      return kind === 'text' ? this.operand(node) : `CAST(${this.sql(node)} AS text)`;
    return `to_char(${this.sql(node)}, 'YYYY-MM-DD${kind === 'date' ? '' : ' HH24:MI:SS'}')`;
  }

  protected cast(cast: Fields<'TypeCast'>): string {
    const kind = kindOfCast(cast);
    const isCut = kind === 'integer' && /^(float|decimal)$/.test(this.tree.kindOf(cast.arg) ?? '');
    const type = CASTS[kind] ?? refuse(`A cast to ${nameIn(cast.typeName!.names)}`);
    return `CAST(${isCut ? `trunc(${this.sql(cast.arg!)})` : this.sql(cast.arg!)} AS ${type})`;
  }

  protected operator(sign: string, left: Node, right: Node, kind: string): string | undefined {
    if (kind === 'AEXPR_LIKE') {
      const escaped = as('FuncCall', right);
      const [pattern = right, escape] = nameIn(escaped?.funcname) === 'like_escape' ? escaped!.args! : [];
      return `${this.text(left)} ${sign.startsWith('!') ? 'NOT ' : ''}ILIKE ${this.operand(pattern)} ESCAPE ${escape ? this.sql(escape) : "''"}`;
    }
    if (/^->>?$/.test(sign)) return this.member(left, right, sign === '->>');
    const isFolded = kind === 'AEXPR_OP' && [left, right].some((side) => as('CollateClause', side));
    return isFolded ? `lower(${this.sql(left)}) ${sign} lower(${this.sql(right)})` : undefined;
  }

  protected call(name: string, args: Node[]): string | undefined {
    const at = (index: number): string => this.sql(args[index]!);
    switch (name) {
      case 'datetime':
        return `date_trunc('second', ${this.time(args)})`;
      case 'date':
        return `CAST(${this.time(args)} AS date)`;
      case 'unixepoch':
        return this.epoch(args);
      case 'julianday':
        return `(extract(epoch FROM ${this.time(args)}) / 86400 + 2440587.5)`;
      case 'strftime': {
        const format = constantIn(args[0]) ?? '%';
        if (format === '%s') return this.epoch(args.slice(1));
        const pattern = format.replace(
          /%.?/g,
          (part) => Object.keys(TIME_FORMATS).find((key) => TIME_FORMATS[key] === part) ?? refuse(`strftime's ${part}`),
        );
        return `to_char(${this.time(args.slice(1))}, ${quoteText(pattern)})`;
      }
      case 'substr':
        return `substr(${this.text(args[0]!)}, ${this.list(args.slice(1))})`;
      case 'hex': {
        const { funcname, args: [bytes] = [] } = as('FuncCall', args[0]) ?? {};
        const digits = 2 * Number(constantIn(bytes));
        return nameIn(funcname) === 'randomblob' && digits <= MD5_DIGITS
          ? `upper(left(md5(CAST(gen_random_uuid() AS text)), ${digits}))`
          : undefined;
      }
      case 'iif':
        return `CASE WHEN ${at(0)} THEN ${at(1)} ELSE ${at(2)} END`;
      case 'min':
      case 'max':
        return args.length > 1 ? `${name === 'min' ? 'least' : 'greatest'}(${this.list(args)})` : undefined;
      case 'sum':
        // SQLite's comparisons are numbers.
        return /^([<>=]+|!?~~)$/.test(nameIn(as('A_Expr', args[0])?.name)) || this.tree.kindOf(args[0]) === 'boolean'
          ? `sum(CAST(${at(0)} AS integer))`
          : undefined;
      case 'total':
        return `coalesce(sum(${at(0)}), 0)`;
      case 'round':
        return `round(CAST(${at(0)} AS numeric), ${args[1] ? at(1) : 0})`;
      case 'group_concat':
        return `string_agg(CAST(${at(0)} AS text), ${args[1] ? at(1) : "','"})`;
      case 'json_extract':
        return `(${this.member(args[0]!, args[1]!, true)})`;
      default:
        return undefined;
    }
  }

  protected override special(node: Node): string {
    const [clock, collated] = [as('SQLValueFunction', node)?.op, as('CollateClause', node)];
    if (clock) return this.call(clock.endsWith('DATE') ? 'date' : 'datetime', [])!;
    return collated && nameIn(collated.collname) === 'nocase'
      ? `lower(${this.sql(collated.arg!)})`
      : super.special(node);
  }

  protected override conflict(conflict: OnConflictClause | undefined, columns: string[]): string {
    if (this.resolution === 'ignore') return ' ON CONFLICT DO NOTHING';
    const { relation } = this.tree.target!;
    if (this.resolution !== 'replace' || !isTable(relation)) return super.conflict(conflict, columns);
    const uniques = relation.indexes.filter(({ isUnique }) => isUnique).map(({ keys }) => keys.map(({ sql }) => sql));
    const key = [relation.primaryKey.map(quoteName), ...uniques].find(
      (each) => each.length > 0 && each.every((name) => columns.includes(name)),
    );
    return key
      ? ` ON CONFLICT (${key.join(', ')}) DO UPDATE SET ${columns.map((name) => `${name} = excluded.${name}`).join(', ')}`
      : '';
  }

  private member(document: Node, path: Node, asText: boolean): string {
    const keys = constantIn(path)?.match(/[^$.[\]"]+/g) ?? refuse('A path that is not constant');
    return `CAST(${this.sql(document)} AS jsonb) ${asText ? '#>>' : '#>'} ${quoteText(`{${keys.join()}}`)}`;
  }

  private epoch(args: Node[]): string {
    return `CAST(floor(extract(epoch FROM ${this.time(args)})) AS bigint)`;
  }

  /** The arguments of SQLite's date functions: a time, then its modifiers. */
  private time([value, ...modifiers]: Node[]): string {
    const texts = modifiers.map((each) => constantIn(each) ?? refuse('A modifier that is not constant'));
    let time = NOW;
    if (value && constantIn(value) !== 'now')
      time =
        texts[0] === 'unixepoch'
          ? `(to_timestamp(${this.sql(value)}) AT TIME ZONE 'UTC')`
          : `CAST(${this.sql(value)} AS timestamp)`;
    for (const text of texts.filter((each) => !/^(unixepoch|subsec|utc)$/.test(each))) {
      const unit = /^start of (\w+)$/.exec(text)?.[1];
      if (!unit && !/^[+-]?[\d.]+ \w+$/.test(text)) refuse(`The modifier '${text}'`);
      time = unit ? `date_trunc('${unit}', ${time})` : `(${time} + interval '${text}')`;
    }
    return time;
  }
}
