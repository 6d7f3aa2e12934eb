// A value may be selected in a subquery, or come in an array, and only then meet a column.
import type { Node } from 'libpg-query';
import { allAs, as, callIn, isStar, uncast, type Fields } from '../../engine/sql/nodes.ts';
import { walk, type Ancestor } from '../../engine/sql/walk.ts';
import type { Reference, Tree } from '../translation/tree.ts';

/** What a value, or each element of an array, is in the end written to or compared with. */
export interface Flow extends Reference {
  isWritten: boolean;
}

type FlowAt = (path: readonly Ancestor[]) => Flow | undefined;

const parameterIn = (node: Node | undefined): object | undefined => {
  const bare = node && uncast(node);
  const call = callIn(bare);
  return call?.name === 'unnest' ? parameterIn(call.args[0]) : as('ParamRef', bare);
};

/** By the fields of each `$1` that has one. `flowAt` tells what a value would meet in some place. */
export function flowsIn(tree: Tree, flowAt: FlowAt): Map<object, Flow> {
  const flows = new Map<object, Flow>();
  const origin = (node: Node | undefined): object | undefined => {
    const passed = node && tree.bindingOf(uncast(node)).field?.node;
    return passed && passed !== node ? origin(passed) : parameterIn(node);
  };
  const note = (node: Node | undefined, flowOf: () => Flow | undefined): void => {
    const parameter = origin(node);
    const flow = parameter && !flows.has(parameter) && flowOf();
    if (flow) flows.set(parameter, flow);
  };
  /** In `INSERT … SELECT *`, no column is named. */
  const noteStarred = ({ relation, cols, selectStmt }: Fields<'InsertStmt'>): void => {
    const [use, select] = [tree.useOf(relation), as('SelectStmt', selectStmt)];
    if (!use || !allAs('ResTarget', select?.targetList).some(({ val }) => isStar(val))) return;
    const columns = cols
      ? allAs('ResTarget', cols).map(({ name = '' }) => tree.columnIn(use.relation, name))
      : use.relation.columns;
    for (const [at, { node }] of tree.resultsOf(select).entries()) {
      const column = columns[at];
      note(node, () => column && { use, column, isWritten: true });
    }
  };
  walk(tree.root, (kind, fields, path) => {
    if (kind === 'ColumnRef') note({ ColumnRef: fields }, () => flowAt(path));
    else if (kind === 'FuncCall') note({ FuncCall: fields }, () => flowAt(path));
    else if (kind === 'InsertStmt') noteStarred(fields as Fields<'InsertStmt'>);
    if (kind !== 'SubLink') return;
    const { testexpr, subselect } = as('SubLink', { SubLink: fields }) ?? {};
    const tested = tree.referenceOf(testexpr);
    note(tree.resultsOf(as('SelectStmt', subselect))[0]?.node, () => tested && { ...tested, isWritten: false });
  });
  return flows;
}
