import type { Workload } from '../../../core/plan/workload.ts';
import { namesCreatedBy, relationNamedBy, stepsUnknownSequence } from './effects.ts';
import { readWorkload } from './read-workload.ts';
import { valuesOf, type Reading, type SqlNode } from './sql-reader.ts';
import {
  BUILDS_SQL,
  cannotKnow,
  changeToTheirs,
  isTheirs,
  noteViewOfTheirs,
  schemasSearchedBy,
  shown,
  type Bounds,
  type Finds,
} from './strays.ts';

const LIKE_INCLUDING_DEFAULTS = 0x8;

/** A copy of a serial column's default draws from the original's sequence. */
function copiesTheirSequence(bounds: Bounds, { kind, fields }: SqlNode, finds: Finds): string | false {
  if (kind !== 'TableLikeClause' || !((fields.options as number) & LIKE_INCLUDING_DEFAULTS)) return false;
  const table = relationNamedBy({ kind: 'RangeVar', fields: fields.relation as SqlNode['fields'] })!;
  return (
    isTheirs(bounds, table, finds) &&
    bounds.server.survey.tablesWithWritingDefaults.includes(table.name) &&
    `the defaults of your own ${shown(table)} could step its sequence. Add EXCLUDING DEFAULTS.`
  );
}

/** Returns whether the set-up builds SQL as it runs. */
export async function refuseStraySetup(
  bounds: Bounds,
  workload: Workload,
  variables: Record<string, string>,
): Promise<boolean> {
  const { setup, refuse } = await readWorkload(workload, variables);
  const { mayChangeExisting, hasSequences, schemas } = bounds.server.survey;
  const [created, searched] = [new Set<string>(), new Set<string>()];
  const finds: Finds = (name, isFunction) =>
    searched.has(name) || (bounds.exposed.has(name) && !created.has(isFunction ? `${name}(` : name));
  const objection = ({ nodes, opaqueCode, syntaxError }: Reading): string | undefined | false => {
    const why = syntaxError
      ? `the parser cannot read it (${syntaxError})`
      : opaqueCode.length > 0
        ? BUILDS_SQL
        : nodes.some(stepsUnknownSequence) && 'it works out which sequence to use as it runs';
    const mayStepSequence = why && hasSequences && mayChangeExisting;
    return (
      changeToTheirs(bounds, nodes, finds) ??
      nodes.map((node) => copiesTheirSequence(bounds, node, finds)).find(Boolean) ??
      (mayStepSequence && cannotKnow(bounds, `${why}, and a sequence's step cannot be rolled back`))
    );
  };
  const isTrigger = ({ nodes }: Reading): boolean => nodes[0]?.kind === 'CreateTrigStmt';
  refuse(setup, (reading) => {
    for (const node of reading.nodes) {
      for (const name of namesCreatedBy(node)) created.add(name);
      if (node.kind === 'CreateFunctionStmt') created.add(`${valuesOf(node.fields.funcname, 'sval').at(-1)}(`);
      for (const name of schemasSearchedBy(bounds, node).flatMap((schema) => schemas[schema]!)) searched.add(name);
    }
    noteViewOfTheirs(bounds, reading.nodes, finds);
    return !isTrigger(reading) && objection(reading);
  });
  // A trigger's function may write to tables that are created after it.
  refuse(setup.filter(isTrigger), objection);
  return setup.some(({ opaqueCode }) => opaqueCode.length > 0);
}
