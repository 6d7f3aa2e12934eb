// PostgreSQL's SQL for SQLite, on data that is stored as catalog.ts says.
import type { Node } from 'libpg-query';
import { own } from '../../core/base/collections.ts';
import { quoteText, type Kind } from '../catalog.ts';
import { sqliteLiteral, toSqlite } from '../values.ts';
import { refuse } from './no-rewrite.ts';
import { clause, Printer } from './printer.ts';
import { as, constantIn, kindOfCast, nameIn, type Fields } from './tree.ts';

const NOW = "datetime('now', 'subsec')";
const UUID =
  "lower(printf('%s-%s-4%.3s-8%.3s-%s', hex(randomblob(4)), hex(randomblob(2)), hex(randomblob(2)), hex(randomblob(2)), hex(randomblob(6))))";
/** jsonb's functions are looked up as json's. */
const RENAMED: Record<string, string> = {
  array_agg: 'json_group_array',
  bool_and: 'min',
  bool_or: 'max',
  btrim: 'trim',
  cardinality: 'json_array_length',
  char_length: 'length',
  character_length: 'length',
  every: 'min',
  json_agg: 'json_group_array',
  json_build_array: 'json_array',
  json_build_object: 'json_object',
  json_object_agg: 'json_group_object',
  lastval: 'last_insert_rowid',
  position: 'instr',
  strpos: 'instr',
  substring: 'substr',
  to_json: 'json_quote',
};
const TRUNCATED: Record<string, string> = {
  year: '%Y-01-01 00:00:00',
  month: '%Y-%m-01 00:00:00',
  day: '%Y-%m-%d 00:00:00',
  hour: '%Y-%m-%d %H:00:00',
  minute: '%Y-%m-%d %H:%M:00',
  second: '%Y-%m-%d %H:%M:%S',
};
const PARTS: Record<string, string> = {
  year: '%Y',
  month: '%m',
  day: '%d',
  hour: '%H',
  minute: '%M',
  dow: '%w',
  isodow: '%u',
  doy: '%j',
  week: '%V',
};
export const TIME_FORMATS: Record<string, string> = { YYYY: '%Y', MM: '%m', DD: '%d', HH24: '%H', MI: '%M', SS: '%S' };
const SPAN = /\s*([+-]?[\d.]+)\s*(second|sec|minute|min|hour|day|week|month|mon|year)s?\s*/giy;
const UNITS: Record<string, string> = { sec: 'second', min: 'minute', mon: 'month', week: 'day' };
const GLOB_PARTS: Record<string, string> = { '%': '*', _: '?', '*': '[*]', '?': '[?]', '[': '[[]' };

const JSON_TYPES =
  "WHEN 'text' THEN 'string' WHEN 'integer' THEN 'number' WHEN 'real' THEN 'number' WHEN 'true' THEN 'boolean' WHEN 'false' THEN 'boolean'";

const pathOf = (keys: readonly string[]): string =>
  quoteText(`$${keys.map((key) => (/^\d+$/.test(key) ? `[${key}]` : `.${JSON.stringify(key)}`)).join('')}`);

export class ToSqlite extends Printer {
  protected readonly dialect = 'sqlite';
  protected readonly sourceNulls = 'LAST';

  protected limits(count: string | undefined, offset: string | undefined): string {
    return clause('LIMIT', count ?? (offset && '-1')) + clause('OFFSET', offset);
  }

  protected functionName(name: string): string {
    const plain = name.replace('jsonb', 'json');
    return own(RENAMED, plain) ?? plain;
  }

  protected beside(node: Node, kind: Kind | undefined): string {
    const text = as('A_Const', node)?.sval?.sval;
    return text !== undefined && kind === 'boolean'
      ? sqliteLiteral(toSqlite({ kind, base: '' }, text))
      : this.operand(node);
  }

  protected cast(cast: Fields<'TypeCast'>): string {
    const [arg, kind] = [cast.arg!, kindOfCast(cast)];
    const [type, from] = [nameIn(cast.typeName!.names), this.tree.kindOf(arg)];
    const text = as('A_Const', arg)?.sval?.sval;
    if (kind === 'interval' || /^(reg|ts(vector|query)|geo)/.test(type)) refuse(`A cast to ${type}`);
    if (text !== undefined && /^(array|boolean|bytes)$/.test(kind)) {
      const element = { kind: kindOfCast({ typeName: { names: cast.typeName!.names } }), base: type };
      return sqliteLiteral(toSqlite({ kind, base: type, element }, text));
    }
    const value = this.sql(arg);
    const scale = constantIn(cast.typeName!.typmods?.[1]);
    if (kind === 'integer' && from !== kind)
      return `CAST(${from === 'decimal' || from === 'float' ? `round(${value})` : value} AS INTEGER)`;
    if (kind === 'decimal' || kind === 'float') return scale ? `round(${value}, ${scale})` : `CAST(${value} AS REAL)`;
    if ((kind === 'date' || kind === 'time') && from !== kind) return `${kind}(${value})`;
    if (kind.startsWith('timestamp') && from === 'date') return `datetime(${value})`;
    // Any other is stored as text already, and a cast would keep SQLite from an index.
    return kind === 'text' && /^(integer|decimal|float)$/.test(from ?? '') ? `CAST(${value} AS TEXT)` : value;
  }

  protected operator(sign: string, left: Node, right: Node, kind: string): string | undefined {
    const [leftKind, rightKind] = [this.tree.kindOf(left), this.tree.kindOf(right)];
    const a = (): string => this.operand(left);
    const b = (): string => this.operand(right);
    const text = constantIn(right);
    if (sign.includes('~~')) return this.like(sign, left, right);
    if (kind === 'AEXPR_OP_ANY' || kind === 'AEXPR_OP_ALL') {
      if (sign !== (kind === 'AEXPR_OP_ANY' ? '=' : '<>')) refuse(`${sign} ${kind.slice(-3)}`);
      const items = as('A_ArrayExpr', as('TypeCast', right)?.arg ?? right)?.elements;
      return `${a()} ${sign === '=' ? 'IN' : 'NOT IN'} (${items ? this.list(items) : `SELECT value FROM json_each(${b()})`})`;
    }
    if (kind !== 'AEXPR_OP') return undefined;
    // SQLite's ->> gives a number or a boolean as one, where PostgreSQL's gives text.
    if (
      /^(=|<>)$/.test(sign) &&
      /^[-#]>>$/.test(nameIn(as('A_Expr', left)?.name)) &&
      /^(true|false|-?\d+)$/.test(text ?? '')
    )
      return `${a()} ${sign === '=' ? 'IN' : 'NOT IN'} (${text}, ${b()})`;
    if (/^[-+]$/.test(sign) && /^(date|timestamp)/.test(leftKind ?? '')) return this.later(left, sign, right);
    if (sign === '-' && leftKind === 'json' && text) return `json_remove(${a()}, ${pathOf([text])})`;
    if (sign === '||' && (leftKind === 'json' || rightKind === 'json')) return `json_patch(${a()}, ${b()})`;
    if (sign === '||' && leftKind === 'array') refuse('Joining arrays');
    // A whole decimal is stored as an integer, whose division would drop the rest.
    if (sign === '/' && [leftKind, rightKind].includes('decimal')) return `${a()} * 1.0 / ${b()}`;
    if (sign === '^') return `pow(${a()}, ${b()})`;
    if (sign.startsWith('#>')) return `${a()} ${sign.replace('#', '-')} ${pathOf(this.keysIn(right))}`;
    if (sign === '?') return `json_type(${a()}, ${text ? pathOf([text]) : `'$.' || ${b()}`}) IS NOT NULL`;
    if (sign === '?|' || sign === '?&')
      return `(${this.keysIn(right)
        .map((key) => `json_type(${a()}, ${pathOf([key])}) IS NOT NULL`)
        .join(sign === '?|' ? ' OR ' : ' AND ')})`;
    if (sign === '@>' || sign === '<@') return sign === '@>' ? this.contains(left, right) : this.contains(right, left);
    if (sign === '&&' && leftKind === 'array')
      return `EXISTS (SELECT 1 FROM json_each(${a()}) held, json_each(${b()}) wanted WHERE held.value = wanted.value)`;
    return undefined;
  }

  protected call(name: string, args: Node[]): string | undefined {
    const at = (index: number): string => this.sql(args[index]!);
    const unit = constantIn(args[0])?.toLowerCase() ?? '';
    switch (name.replace('jsonb', 'json')) {
      case 'now':
      case 'clock_timestamp':
      case 'statement_timestamp':
      case 'transaction_timestamp':
        return NOW;
      case 'gen_random_uuid':
      case 'uuid_generate_v4':
        return UUID;
      case 'random':
        return '(random() / 18446744073709551616.0 + 0.5)';
      case 'timezone':
        return /^(etc\/)?utc$/.test(unit) ? at(1) : refuse('A time zone other than UTC');
      case 'date_trunc':
        if (unit === 'week') return `datetime(${at(1)}, 'start of day', '-6 days', 'weekday 1')`;
        return `strftime('${own(TRUNCATED, unit) ?? refuse(`date_trunc of a ${unit}`)}', ${at(1)})`;
      case 'extract':
      case 'date_part':
        if (unit === 'epoch') return this.epoch(args[1]!);
        return `CAST(strftime('${own(PARTS, unit) ?? refuse(`Extracting a ${unit}`)}', ${at(1)}) AS INTEGER)`;
      case 'to_timestamp':
        return args.length === 1 ? `datetime(${at(0)}, 'unixepoch')` : undefined;
      case 'to_char': {
        const format = constantIn(args[1])?.replace(/YYYY|MM|DD|HH24|MI|SS/g, (part) => TIME_FORMATS[part]!) ?? '';
        return /^(%\w|\W)+$/.test(format) ? `strftime(${quoteText(format)}, ${at(0)})` : refuse('This to_char');
      }
      case 'num_nulls':
      case 'num_nonnulls':
        return `(${args.map((arg) => `(${this.operand(arg)} IS ${name === 'num_nulls' ? '' : 'NOT '}NULL)`).join(' + ')})`;
      case 'json_typeof':
        return `CASE json_type(${at(0)}) ${JSON_TYPES} ELSE json_type(${at(0)}) END`;
      case 'left':
        return `substr(${at(0)}, 1, ${at(1)})`;
      case 'right':
        return `substr(${at(0)}, -${this.operand(args[1]!)})`;
      case 'array_length':
        return `nullif(json_array_length(${at(0)}), 0)`;
      case 'json_set':
        return `json_set(${at(0)}, ${pathOf(this.keysIn(args[1]!))}, json(${at(2)}))`;
      case 'json_extract_path':
      case 'json_extract_path_text':
        return `(${at(0)} ${name.endsWith('text') ? '->>' : '->'} ${pathOf(this.keysIn({ A_ArrayExpr: { elements: args.slice(1) } }))})`;
      default:
        return undefined;
    }
  }

  protected override special(node: Node): string {
    const [clock, extreme, array, collated] = [
      as('SQLValueFunction', node)?.op,
      as('MinMaxExpr', node),
      as('A_ArrayExpr', node),
      as('CollateClause', node),
    ];
    if (clock?.includes('TIMESTAMP')) return NOW;
    if (clock === 'SVFOP_CURRENT_DATE') return "date('now')";
    if (extreme) return `${extreme.op === 'IS_LEAST' ? 'min' : 'max'}(${this.list(extreme.args)})`;
    if (array) return `json_array(${this.list(array.elements)})`;
    return collated && nameIn(collated.collname) === 'C' ? this.sql(collated.arg!) : super.special(node);
  }

  /** SQLite's LIKE ignores case, as ILIKE does. Its GLOB does not. */
  private like(sign: string, left: Node, right: Node): string {
    const escaped = as('FuncCall', right);
    const [pattern = right, escape] = nameIn(escaped?.funcname) === 'like_escape' ? escaped!.args! : [];
    const start = `${this.operand(left)} ${sign.startsWith('!') ? 'NOT ' : ''}`;
    if (sign.endsWith('*') || escape || /^(lower|upper)$/.test(nameIn(as('FuncCall', left)?.funcname)))
      return `${start}LIKE ${this.operand(pattern)} ESCAPE ${escape ? this.sql(escape) : "'\\'"}`;
    const glob = constantIn(pattern)?.replace(/\\.|[%_*?[]/g, (part) => GLOB_PARTS[part] ?? part[1]!);
    return `${start}GLOB ${glob === undefined ? `replace(replace(${this.sql(pattern)}, '%', '*'), '_', '?')` : quoteText(glob)}`;
  }

  private later(time: Node, sign: string, span: Node): string {
    const product = as('A_Expr', span);
    const sides = product && nameIn(product.name) === '*' ? [product.lexpr!, product.rexpr!] : [span];
    const interval = sides.find((side) => this.tree.kindOf(side) === 'interval') ?? span;
    const factor = sides.find((side) => side !== interval);
    const text = constantIn(interval) ?? '';
    const parts = [...text.matchAll(SPAN)];
    if (
      this.tree.kindOf(time) === 'date' &&
      parts.length === 0 &&
      !/^(date|time|interval)/.test(this.tree.kindOf(span) ?? '')
    )
      return `date(${this.sql(time)}, (${sign}${this.operand(span)}) || ' days')`;
    if (!text || parts.map(([part]) => part).join('') !== text) refuse('This arithmetic on times');
    const modifiers = parts.map(([, count, written]) => {
      const unit = written!.toLowerCase();
      const amount = Number(count) * (unit === 'week' ? 7 : 1) * (sign === '-' ? -1 : 1);
      return factor
        ? `(${amount} * ${this.operand(factor)}) || ' ${UNITS[unit] ?? unit}s'`
        : `'${amount} ${UNITS[unit] ?? unit}s'`;
    });
    return `datetime(${this.sql(time)}, ${modifiers.join(', ')}, 'subsec')`;
  }

  private epoch(node: Node): string {
    const { name, lexpr, rexpr } = as('A_Expr', node) ?? {};
    const isDifference = nameIn(name) === '-' && /^timestamp/.test(this.tree.kindOf(rexpr) ?? '');
    return isDifference ? `(${this.epoch(lexpr!)} - ${this.epoch(rexpr!)})` : `unixepoch(${this.sql(node)}, 'subsec')`;
  }

  private keysIn(node: Node): string[] {
    const keys =
      as('A_ArrayExpr', as('TypeCast', node)?.arg ?? node)?.elements?.map(constantIn) ??
      constantIn(node)?.match(/[^{},"\s]+/g);
    return (keys ?? [undefined]).map((key) => key ?? refuse('A path that is not constant'));
  }

  private contains(whole: Node, part: Node): string {
    const tests = (value: unknown, keys: string[]): string[] =>
      typeof value === 'object'
        ? Object.entries(value!).flatMap(([key, member]) => tests(member, [...keys, key]))
        : [
            `${this.operand(whole)} ->> ${pathOf(keys)} = ${typeof value === 'string' ? quoteText(value) : JSON.stringify(value)}`,
          ];
    const text = constantIn(part) ?? '';
    if (/^\{\s*"[^"]*"\s*:/.test(text) && !/\[|null|\{\s*\}/.test(text))
      return `(${tests(JSON.parse(text), []).join(' AND ')})`;
    const isHeld = "held.value IS wanted.value AND (held.key = wanted.key OR typeof(wanted.key) = 'integer')";
    return `NOT EXISTS (SELECT 1 FROM json_each(${this.sql(part)}) wanted WHERE NOT EXISTS (SELECT 1 FROM json_each(${this.sql(whole)}) held WHERE ${isHeld}))`;
  }
}
