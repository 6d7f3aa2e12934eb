// A rule gives what is to stand in one node's place, or undefined where it has nothing to say.
//
// Rules are applied from the root down, so each sees the source's own tree beneath it, with its names and types. What
// a rule writes with `sqlite` or `postgres`, or marks as `final`, is left alone. All else meets the rules again.
import type { Node } from 'libpg-query';
import { as, column, constantIn, isStar, target, uncast } from '../../engine/sql/nodes.ts';
import { templateFor } from '../../engine/sql/template.ts';
import { rewrite, type Ancestor } from '../../engine/sql/walk.ts';
import type { Reference, Source, Tree } from './tree.ts';
import type { Parameter, Typing } from './types.ts';

/** A query that would use an index on this column, if the index had it in another form. */
export interface IndexWish extends Reference {
  form: 'rank of its label' | 'lower case, for patterns' | 'NULLs at the other end';
}

export interface Context extends Typing {
  wishes: IndexWish[];
}

export type Rule = (node: Node, context: Context, path: readonly Ancestor[]) => Node | Node[] | undefined;

const FINAL = new WeakSet<object>();
const fieldsOf = (node: Node): object => Object.values(node)[0] as object;

export const sqlite = templateFor('sqlite', FINAL);
export const postgres = templateFor('postgres', FINAL);
/** For a rule that says PostgreSQL's SQL in simpler SQL of PostgreSQL, for other rules to translate. */
export const simpler = templateFor('postgres');

export function final(node: Node): Node {
  FINAL.add(fieldsOf(node));
  return node;
}

export const isInFinal = (path: readonly Ancestor[]): boolean =>
  FINAL.has(path.findLast(({ kind }) => kind !== 'List')?.fields ?? {});

export function applied(rules: readonly Rule[], context: Context): Node {
  const settled = (node: Node, path: readonly Ancestor[]): Node | Node[] => {
    for (const rule of FINAL.has(fieldsOf(node)) ? [] : rules) {
      const next = rule(node, context, path);
      if (next) return Array.isArray(next) ? next.flatMap((each) => settled(each, path)) : settled(next, path);
    }
    return node;
  };
  return rewrite(context.tree.root, settled);
}

export function parameterIn({ parameters }: Typing, node: Node): Parameter | undefined {
  return parameters?.[(as('ParamRef', uncast(node))?.number ?? 0) - 1];
}

/** The text of a constant, or of a parameter that is always the same. */
export const knownText = (typing: Typing, node: Node): string | undefined =>
  constantIn(node) ?? parameterIn(typing, node)?.constant;

/** A rule for sources that are going away. `valuesOf` gives the expression for each field of such a source. */
export function inlining(valuesOf: (source: Source, context: Context) => Node[] | undefined): Rule {
  return (node, context, path) => {
    const { tree } = context;
    const { name, val } = as('ResTarget', node) ?? {};
    if (val && isStar(val)) {
      const sources = tree.starredBy(val, path.findLast(({ kind }) => kind.endsWith('Stmt'))!.fields);
      if (!sources.some((source) => valuesOf(source, context))) return undefined;
      return sources.flatMap(
        (source) =>
          valuesOf(source, context)?.map((value, at) => target(value, source.fields[at]!.name)) ??
          target(column(source.alias, '*')),
      );
    }
    const { source, field } = tree.bindingOf(val ? uncast(val) : node);
    const value = source && field && valuesOf(source, context)?.[source.fields.indexOf(field)];
    return val ? value && (name ? undefined : target(val, field!.name)) : value;
  };
}

/** The results of a query, with each star written out. */
export function withoutStars(tree: Tree, targets: readonly Node[], scope: object): Node[] {
  return targets.flatMap((each) => {
    const { val } = as('ResTarget', each)!;
    if (!isStar(val)) return each;
    return tree
      .starredBy(val!, scope)
      .flatMap(({ alias, fields }) => fields.map(({ name }) => target(column(alias, name))));
  });
}
