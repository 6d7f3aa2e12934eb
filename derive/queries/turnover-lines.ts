// All the lines by which a script hands its rows on to later operations, and gets theirs.
import { addClearing, addFilling, unless } from './clearing-lines.ts';
import { stepOf, type Kind } from './kinds.ts';
import { addLifeStep } from './life-lines.ts';
import { onBoth, type Texts } from './literals.ts';
import { addPeek, addTake, pileAt, variablesToPut } from './pile-lines.ts';
import type { Repeatable } from './repeatable.ts';
import type { Settlement } from './settle.ts';
import { MADE } from './stages.ts';
import type { Query } from './statements.ts';
import type { Turnover } from './turnover.ts';

interface Handover {
  /** They end the script. */
  closing: Texts[];
  /** For an added INSERT that is needed only when a pile is empty, that pile. */
  unlessTaken: Map<Query, string>;
}

function giveRows(write: Query, kind: Kind, turnover: Turnover, settlement: Settlement): Texts[] {
  const [pile, filled] = [turnover.givenBy(write), turnover.filledBy(write)];
  addFilling(write, filled, settlement);
  if (!pile) return [];
  const variables = variablesToPut(write, pile, kind, settlement);
  const own = pile.takers.length + pile.steps.length > 0 ? [pileAt(MADE, pile)] : [];
  const others = pile.soleChildren.flatMap(({ name, givers }) => (givers.includes(write) ? name : []));
  const put = [...own, ...others].map((name) => onBoth(`\\put ${name} ${variables}`));
  const goneAtOnce = filled.filter(({ testsState }) => !testsState);
  const lines = unless(
    goneAtOnce.map(({ name }) => name),
    put,
  );
  const capture = settlement.captures.get(write);
  // Each pass of a loop overwrites what the last one returned.
  if (!capture || !stepOf(kind, write)?.loop || capture.ending.includes('\\collect')) return lines;
  capture.after = lines;
  return [];
}

/** A table whose pile cannot be taken from joins those that are `growing`. */
export function addHandover(kind: Kind, repeatable: Repeatable, turnover: Turnover, settlement: Settlement): Handover {
  const { added, takings, addedFor, growing } = repeatable;
  const closing = turnover.stepsIn(kind).flatMap(({ step, pile }) => addLifeStep(step, pile, settlement));
  const unlessTaken = new Map<Query, string>();
  for (const query of kind.queries) {
    closing.push(...giveRows(query, kind, turnover, settlement));
    const [cleared, attended] = [turnover.clearedBy(query), turnover.attendedBy(query)];
    const keeping = cleared ? addClearing(query, cleared, settlement) : [];
    closing.push(...keeping);
    if (cleared && keeping.length > 0)
      for (const each of addedFor.get(query) ?? []) unlessTaken.set(each, cleared.name);
    if (attended) addPeek(query, attended, settlement);
    for (const { pile, name, key, mention } of turnover.parentsFor(query)) {
      const variable = settlement.variableOf(mention);
      const parent = addedFor.get(query)?.findLast(({ tree }) => tree.target?.relation === pile.table);
      if (!variable || !parent) continue;
      const names = pile.columns.map((column) => (column === key ? variable : 'unused'));
      settlement.lines.push(onBoth(`\\take ${name} ${names.join(' ')}`));
      unlessTaken.set(parent, name);
    }
  }
  /** Its key is that of a parent which is added in any case. */
  const namesAddedRow = (write: Query): boolean =>
    write.mentions.some((mention) => {
      const { source } = settlement.variables.of(mention);
      return (
        typeof source === 'object' &&
        added.includes(source.returnedBy) &&
        !takings.some((it) => it.spared.includes(source.returnedBy))
      );
    });
  for (const taking of takings)
    if (!namesAddedRow(taking.write) && addTake(taking, kind, settlement))
      for (const query of taking.spared) unlessTaken.set(query, taking.pile.name);
    else growing.push(taking.pile.table);
  return { closing, unlessTaken };
}
