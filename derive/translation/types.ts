// The type of an expression, and the type that its place asks for, as far as the rules need to know them.
import type { Node, RangeVar, TypeName } from 'libpg-query';
import {
  allAs,
  as,
  callIn,
  constantIn,
  itemsIn,
  nameIn,
  nodeOf,
  operationIn,
  type Call,
} from '../../engine/sql/nodes.ts';
import type { Fields, Operation } from '../../engine/sql/nodes.ts';
import type { Ancestor } from '../../engine/sql/walk.ts';
import type { Catalog, Column, Kind, ValueType } from '../catalog.ts';
import type { Field, Reference, Tree } from './tree.ts';

/** What is known of one `$n`. */
export interface Parameter {
  type?: ValueType;
  /** As PostgreSQL's text, where it is always the same. */
  constant?: string;
  /** A pattern that starts with no wildcard. */
  isPrefix?: boolean;
}

export interface Typing {
  tree: Tree;
  /** By number less one. */
  parameters?: readonly Parameter[];
}

const byPattern = <T>(table: readonly [RegExp, T][], name: string): T | undefined =>
  table.find(([pattern]) => pattern.test(name))?.[1];
export const plain = (kind: Kind): ValueType => ({ kind, base: '' });
export const isTime = (kind: Kind | undefined): boolean => /^(date|timestamp(tz)?)$/.test(kind ?? '');
export const isFraction = (kind: Kind | undefined): boolean => kind === 'decimal' || kind === 'float';
export const isNumber = (kind: Kind | undefined): boolean => kind === 'integer' || isFraction(kind);
export const isComparison = (sign: string): boolean => /^([<>]=?|=|<>)$/.test(sign);
export const AGGREGATES =
  /^(count|sum|total|avg|min|max|every|bool_(and|or)|group_concat|\w+_agg|jsonb?_group_\w+|stddev\w*|variance)$/;

const KINDS_OF_TYPES: [RegExp, Kind][] = [
  [/^(int[248]?|oid)$/, 'integer'],
  [/^numeric$/, 'decimal'],
  [/^float[48]$/, 'float'],
  [/^bool$/, 'boolean'],
  [/^(text|varchar|bpchar|citext|name)$/, 'text'],
  [/^jsonb?$/, 'json'],
  [/^bytea$/, 'bytes'],
];
const KINDS_OF_FUNCTIONS: [RegExp, Kind][] = [
  [/^(now|date_trunc|timezone|datetime|\w+_timestamp)$/, 'timestamp'],
  [/^(date|to_date)$/, 'date'],
  [/^(make_interval|age)$/, 'interval'],
  [/^(count|\w*length|cardinality|strpos|position|instr|row_number|(dense_)?rank|unixepoch|ascii|unicode)$/, 'integer'],
  [/^(avg|extract)$/, 'decimal'],
  [/^(total|julianday|date_part|sqrt|pow(er)?|exp|ln)$/, 'float'],
  [/^(bool_(and|or)|every|starts_with|json_valid)$/, 'boolean'],
  [/^(make|to)_date$/, 'date'],
  [/^(percentile_cont|stddev\w*|var(iance|_samp|_pop))$/, 'float'],
  [/^(gen_random_uuid|uuid(_generate_)?v\d)$/, 'uuid'],
  [/^(json_extract|\w+_text|jsonb?_type(of)?|strftime|to_char|lower|upper|[blr]?trim|substr(ing)?|replace)$/, 'text'],
  [
    /^(concat(_ws)?|left|right|string_agg|group_concat|array_to_string|split_part|[lr]pad|hex|md5|printf|format|time)$/,
    'text',
  ],
  [/^(jsonb?(_\w+)?|\w*to_jsonb?)$/, 'json'],
];
const AS_THEIR_FIRST =
  /^(min|max|abs|round|floor|ceil(ing)?|trunc|mod|la[gs]t?(_value)?|lead|first_value|array_(append|cat|remove))$/;

/** An enum or a domain is known by the columns that have it. */
export function typeNamed(name: string, { tables }: Catalog): ValueType {
  if (/^(uuid|date|time|timestamp|timestamptz|interval)$/.test(name)) return { kind: name as Kind, base: name };
  const kind = byPattern(KINDS_OF_TYPES, name);
  if (kind) return { kind, base: name };
  for (const column of tables.flatMap(({ columns }) => columns)) {
    if (column.element?.base === name) return column.element;
    if (column.base === name || column.type.postgres.replaceAll('"', '').split('.').at(-1) === name) return column;
  }
  return { kind: 'other', base: name };
}

export function typeOfName({ names, arrayBounds }: TypeName, catalog: Catalog): ValueType {
  const type = typeNamed(nameIn(names), catalog);
  return arrayBounds ? { kind: 'array', base: '', element: type } : type;
}

/** Quoted text and NULL take their type from the others, and a fraction outranks an integer. */
function commonType(typing: Typing, nodes: readonly (Node | undefined)[]): ValueType | undefined {
  const types = nodes.flatMap((node) => typeOf(typing, node) ?? []);
  const isLiteral = nodes.some((node) => as('A_Const', node)?.sval);
  return (
    types.find(({ kind }) => isFraction(kind)) ??
    types[0] ??
    (isLiteral && typing.tree.catalog.dialect === 'sqlite' ? plain('text') : undefined)
  );
}

function typeOfCall(typing: Typing, { name, args }: Call): ValueType | undefined {
  const first = (): ValueType | undefined => typeOf(typing, args[0]);
  const isSqlite = typing.tree.catalog.dialect === 'sqlite';
  if (name === 'unnest') return first()?.element;
  if (name === 'array_agg') return { ...plain('array'), element: first() ?? plain('text') };
  if (name === 'string_to_array') return { ...plain('array'), element: plain('text') };
  if (name === 'iif') return commonType(typing, args.slice(1));
  if (name === 'random') return plain(isSqlite ? 'integer' : 'float');
  if (name === 'strftime' && constantIn(args[0]) === '%s') return plain('integer');
  if (name === 'round' && isSqlite) return plain('float');
  if (name === 'sum') {
    const type = first();
    // PostgreSQL adds bigints as decimals.
    return type?.kind === 'boolean' ? plain('integer') : !isSqlite && type?.base === 'int8' ? plain('decimal') : type;
  }
  if (AS_THEIR_FIRST.test(name)) return /^m(in|ax)$/.test(name) ? commonType(typing, args) : first();
  const kind = byPattern(KINDS_OF_FUNCTIONS, name);
  return kind && plain(kind);
}

function typeOfOperation(typing: Typing, { kind, sign, left, right }: Operation): ValueType | undefined {
  if (kind === 'AEXPR_NULLIF') return typeOf(typing, left);
  if (kind !== 'AEXPR_OP' || isComparison(sign) || /^(!?~+\*?|[A-Z]+|@[>@]|<@|&&|\?.?)$/.test(sign))
    return plain('boolean');
  if (/^[-#]>>?$/.test(sign)) return plain(sign.endsWith('>>') ? 'text' : 'json');
  const types = [typeOf(typing, left), typeOf(typing, right)];
  const [a, b] = types.map((type) => type?.kind);
  const having = (...kinds: Kind[]): ValueType | undefined => types.find((type) => type && kinds.includes(type.kind));
  if (typing.tree.catalog.dialect === 'sqlite')
    return sign === '||' ? plain('text') : (/^[-+*/]$/.test(sign) && having('float', 'decimal')) || plain('integer');
  if (sign === '||')
    return having('array') ?? (having('text') ? plain('text') : (having('json', 'other') ?? plain('text')));
  if (sign === '-' && isTime(a) && isTime(b)) return plain(a === 'date' && b === 'date' ? 'integer' : 'interval');
  if (having('date')) return plain(having('interval') ? 'timestamp' : 'date');
  if (sign === '^') return plain('float');
  return (
    having('timestamp', 'timestamptz', 'json') ??
    having('interval') ??
    having('float') ??
    having('decimal') ??
    having('integer')
  );
}

export function typeOfField(typing: Typing, { reference, node, isElement, name }: Field): ValueType | undefined {
  const type = reference?.column ?? typeOf(typing, node);
  if (isElement ?? type ?? node) return isElement ? type?.element : type;
  // The members of SQLite's json_each come to PostgreSQL as text.
  if (name === 'value' && typing.tree.catalog.dialect === 'sqlite') return plain('text');
  return name === 'ordinality' ? plain('integer') : undefined;
}

export const resultsOfCase = ({ args, defresult }: Fields<'CaseExpr'>): (Node | undefined)[] => [
  ...allAs('CaseWhen', args).map(({ result }) => result),
  defresult,
];

/** Undefined for quoted text and NULL, which take the type of their place, and for what is not known. */
export function typeOf(typing: Typing, node: Node | undefined): ValueType | undefined {
  if (!node) return undefined;
  const { tree, parameters } = typing;
  const [call, operation] = [callIn(node), operationIn(node)];
  if (call) return typeOfCall(typing, call);
  if (operation) return typeOfOperation(typing, operation);
  if ('ColumnRef' in node) {
    const { field } = tree.bindingOf(node);
    return field && typeOfField(typing, field);
  }
  if ('TypeCast' in node) return typeOfName(node.TypeCast.typeName!, tree.catalog);
  if ('ParamRef' in node) return parameters?.[node.ParamRef.number! - 1]?.type;
  if ('A_Const' in node) {
    const { ival, fval, boolval, bsval } = node.A_Const;
    if (fval) return plain(/^-?\d+$/.test(fval.fval!) ? 'integer' : 'decimal');
    return ival ? plain('integer') : boolval ? plain('boolean') : bsval && plain('bytes');
  }
  if ('A_Expr' in node) return typeOf(typing, node.A_Expr.rexpr);
  if ('CollateClause' in node) return typeOf(typing, node.CollateClause.arg);
  if ('CoalesceExpr' in node) return commonType(typing, node.CoalesceExpr.args!);
  if ('MinMaxExpr' in node) return commonType(typing, node.MinMaxExpr.args!);
  if ('CaseExpr' in node) return commonType(typing, resultsOfCase(node.CaseExpr));
  if ('A_ArrayExpr' in node)
    return { ...plain('array'), element: commonType(typing, node.A_ArrayExpr.elements ?? []) ?? plain('text') };
  if ('SQLValueFunction' in node) {
    const { op = '' } = node.SQLValueFunction;
    return plain(op.endsWith('DATE') ? 'date' : op.includes('TIMESTAMP') ? 'timestamp' : 'text');
  }
  if ('A_Indirection' in node) {
    const whole = typeOf(typing, node.A_Indirection.arg);
    return as('A_Indices', node.A_Indirection.indirection?.[0])?.is_slice ? whole : (whole?.element ?? whole);
  }
  if ('SubLink' in node && /^(EXPR|ARRAY)_/.test(node.SubLink.subLinkType!)) {
    const [field] = tree.resultsOf(as('SelectStmt', node.SubLink.subselect));
    const type = field && typeOfField(typing, field);
    return node.SubLink.subLinkType === 'EXPR_SUBLINK' ? type : { ...plain('array'), element: type ?? plain('text') };
  }
  return ['SubLink', 'BoolExpr', 'NullTest', 'BooleanTest'].some((kind) => kind in node) ? plain('boolean') : undefined;
}

export const kindOf = (typing: Typing, node: Node | undefined): Kind | undefined => typeOf(typing, node)?.kind;

export function mayBeNull(tree: Tree, node: Node | undefined): boolean {
  const { field } = tree.bindingOf(node);
  if (field)
    return field.isOptional ?? field.reference?.column.isNullable ?? (!!field.isElement || mayBeNull(tree, field.node));
  const [constant, call] = [as('A_Const', node), callIn(node)];
  if (constant) return constant.isnull === true;
  if (call && /^(lower|upper|length)$/.test(call.name)) return mayBeNull(tree, call.args[0]);
  if (call) return !/^(count|row_number|(dense_)?rank|random|now)$/.test(call.name);
  const inner = as('TypeCast', node)?.arg ?? as('CollateClause', node)?.arg;
  if (inner) return mayBeNull(tree, inner);
  return as('CoalesceExpr', node)?.args?.every((arg) => mayBeNull(tree, arg)) ?? !as('NullTest', node);
}

const CLAUSES_THAT_FILTER = /^(whereClause|havingClause|quals|agg_filter)$/;

export function isCondition(path: readonly Ancestor[]): boolean {
  const { kind = '', key = '' } = path.at(-1) ?? {};
  const isWhen = kind === 'CaseWhen' && key === 'expr' && !path.at(-2)?.fields.arg;
  return isWhen || kind === 'BoolExpr' || kind === 'BooleanTest' || CLAUSES_THAT_FILTER.test(key);
}

/** There NULL and false come to the same. */
export const isFilter = (path: readonly Ancestor[]): boolean =>
  CLAUSES_THAT_FILTER.test(path.findLast(({ fields }) => !/^(AND|OR)_EXPR$/.test(fields.boolop as string))?.key ?? '');

/** The column that an INSERT or an UPDATE writes the value at `path` to. */
export function writtenAt(tree: Tree, path: readonly Ancestor[]): Reference | undefined {
  const depth = path.findLastIndex(({ fields }) => fields.relation);
  const { relation, cols } = (path[depth]?.fields ?? {}) as { relation?: RangeVar; cols?: Node[] };
  const use = tree.useOf(relation);
  if (!use) return undefined;
  const steps = path.slice(depth).filter(({ key }) => key !== 'onConflictClause');
  const route = steps.map(({ key }) => key).join(' ');
  const nameAt = (targets: unknown, at: number): string => allAs('ResTarget', targets as Node[])[at]?.name ?? '';
  let column: Column | undefined;
  if (/^selectStmt (valuesLists items|targetList val)$/.test(route)) {
    const { index } = steps[route.endsWith('val') ? 1 : 2]!;
    column = cols ? tree.columnIn(use.relation, nameAt(cols, index)) : use.relation.columns[index];
  } else if (/^targetList val( source args)?$/.test(route)) {
    const shift = steps[3] ? steps[3].index + 1 - (steps[2]!.fields.colno as number) : 0;
    column = tree.columnIn(use.relation, nameAt(steps[0]!.fields.targetList, steps[0]!.index + shift));
  }
  return column && { use, column };
}

/** The type of what the value at `path` is compared with, written to, or is an alternative to. */
export function typeBeside(typing: Typing, path: readonly Ancestor[]): ValueType | undefined {
  const written = writtenAt(typing.tree, path);
  const [step, above] = [path.at(-1), path.slice(0, -1)];
  if (written ?? !step) return written?.column;
  const { kind, fields, key } = step!;
  if (kind === 'List') return typeBeside(typing, above);
  if (kind === 'CaseWhen')
    return key === 'result' ? typeBeside(typing, above) : typeOf(typing, above.at(-1)!.fields.arg as Node);
  if (/^(Coalesce|MinMax|Case)Expr$/.test(kind) && key !== 'arg')
    return typeBeside(typing, above) ?? typeOf(typing, nodeOf(kind, fields));
  if (kind === 'ResTarget') return typeOf(typing, path.at(-3)?.fields.testexpr as Node | undefined);
  const operation = operationIn(nodeOf(kind, fields));
  if (!operation || (operation.kind === 'AEXPR_OP' && !/^([<>]=?|=|<>|@>|<@|&&)$/.test(operation.sign)))
    return undefined;
  if (operation.kind.endsWith('LIKE')) return plain('text');
  const other = key === 'lexpr' ? (itemsIn(operation.right)[0] ?? operation.right) : operation.left;
  const type = typeOf(typing, other);
  if (!/_(ANY|ALL)$/.test(operation.kind)) return type;
  return key === 'lexpr' ? type?.element : { ...plain('array'), element: type ?? plain('text') };
}
