// The one way through a tree: `walk` to look, and `rewrite` to make a changed copy.
import type { Node } from 'libpg-query';
import { nodeOf, type Fields, type NodeKind } from './nodes.ts';

/** A node above another, and the way down from it. */
export interface Ancestor {
  kind: string;
  fields: Record<string, unknown>;
  key: string;
  index: number;
}

const isObject = (value: unknown): value is Ancestor['fields'] => typeof value === 'object' && value !== null;

/** Some nodes come without the wrapper that names their kind. Those that cannot be told are named by their key. */
function unwrapped(
  value: Ancestor['fields'],
  parent: Ancestor | undefined,
): [string, Ancestor['fields'], isWrapped: boolean] {
  const [first = ''] = Object.keys(value);
  if (/^[A-Z]/.test(first)) return [first, value[first] as Ancestor['fields'], true];
  const isArm = parent?.kind === 'SelectStmt' && /^[lr]arg$/.test(parent.key);
  return ['relname' in value ? 'RangeVar' : isArm ? 'SelectStmt' : (parent?.key ?? ''), value, false];
}

/** Parents come before their children. `visit` may return 'skip' to leave those out. */
export function walk(
  value: unknown,
  visit: (kind: string, fields: object, path: Ancestor[]) => unknown,
  path: Ancestor[] = [],
): void {
  if (!isObject(value)) return;
  if (Array.isArray(value)) return value.forEach((each) => walk(each, visit, path));
  const [kind, fields] = unwrapped(value, path.at(-1));
  if (!isObject(fields) || visit(kind, fields, path) === 'skip') return;
  for (const [key, child] of Object.entries(fields))
    if (isObject(child))
      [child].flat().forEach((each, index) => walk(each, visit, [...path, { kind, fields, key, index }]));
}

/** Every node of one kind, at any depth. */
export function findAll<K extends NodeKind>(kind: K, value: unknown): Fields<K>[] {
  const found: Fields<K>[] = [];
  walk(value, (each, fields) => each === kind && found.push(fields as Fields<K>));
  return found;
}

/** Gives what is to stand in a node's place, or undefined to keep it. In a list, several nodes may. */
export type Replacer = (node: Node, path: readonly Ancestor[]) => Node | Node[] | undefined;

/** A copy that shares nothing with `value`. Parents are replaced first, and then the children of what replaced them. */
export function rewrite<T>(value: T, replace: Replacer, path: Ancestor[] = []): T {
  if (!isObject(value)) return value;
  if (Array.isArray(value)) return value.flatMap((each: unknown) => rewrite(each, replace, path)) as T;
  const [kind, fields, isWrapped] = unwrapped(value, path.at(-1));
  const copied = (kind: string, fields: Ancestor['fields']): object =>
    Object.fromEntries(
      Object.entries(fields).map(([key, child]) => {
        const copy = (each: unknown, index = 0): unknown =>
          isObject(each) ? rewrite(each, replace, [...path, { kind, fields, key, index }]) : each;
        return [key, Array.isArray(child) ? child.flatMap(copy) : copy(child)];
      }),
    );
  if (!isWrapped && !/^(RangeVar|SelectStmt)$/.test(kind)) return copied(kind, fields) as T;
  const node = nodeOf(kind, fields);
  const finished = (each: Node): object => {
    const [[itsKind, itsFields]] = Object.entries(each) as [[string, Ancestor['fields']]];
    return isWrapped ? { [itsKind]: copied(itsKind, itsFields) } : copied(itsKind, itsFields);
  };
  const replaced = replace(node, path) ?? node;
  return (Array.isArray(replaced) ? replaced.map(finished) : finished(replaced)) as T;
}
