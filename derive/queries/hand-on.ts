// The lines by which a script hands its new row on as a parent, and by which another script's rows go to it.
import { quoteText, type Column } from '../catalog.ts';
import { stepOf, type Kind } from './kinds.ts';
import { onBoth, type Texts } from './literals.ts';
import type { Follower, KeyPart } from './new-parents.ts';
import { isInKeyOf, type Parent } from './references.ts';
import type { Settlement } from './settle.ts';
import { textOf } from './shapes.ts';
import { isEverNull, type Mention, type Query } from './statements.ts';
import { isUpsert, updatesOnConflict, type Variable } from './variables.ts';

const settledOf = ({ mentions }: KeyPart, settlement: Settlement): string | undefined =>
  mentions.flatMap((each) => settlement.settledOf(each) ?? [])[0]?.sqlite;

/** The test that a part of a key is the latest parent's. A replayed one is also drawn so as to pass it. */
function agreementOf(part: KeyPart, settlement: Settlement): string {
  const settled = settledOf(part, settlement);
  if (settled) settlement.replay.pin(settled.replace(/^:/, ''), part.latest);
  const [{ constant = "''", column } = {}] = part.mentions;
  const text = textOf(constant) ?? '';
  // One database returns 1 where the other returns true.
  if (!settled && (column?.kind === 'boolean' || /^(true|false)$/i.test(constant)))
    return `${/^[t1]/i.test(text) ? '' : 'NOT '}:${part.latest}`;
  return `${settled ?? quoteText(text)} = :${part.latest}`;
}

/** The settled value serves where the client can make no parent, and wherever it is NULL. */
export function follow({ moving, shared }: Follower, settlement: Settlement): void {
  const agreeing = shared.map((part) => `:{?${part.latest}} AND ${agreementOf(part, settlement)}`);
  for (const [at, part] of moving.entries()) {
    const { latest, mentions } = part;
    const usual = settledOf(part, settlement);
    if (!usual) continue;
    if (at === 0) settlement.needs.push(latest);
    const applies = [`:{?${latest}}`, ...agreeing, ...(mentions.some(isEverNull) ? [`${usual} IS NOT NULL`] : [])];
    const choice = `CASE WHEN ${applies.join(' AND ')} THEN :${latest} ELSE ${usual} END`;
    settlement.set(settlement.variables.split(mentions), latest.replace('latest_', ''), choice);
  }
}

/** The variable that holds a column of the row, which the INSERT is made to return if none does yet. */
function writtenBy(insert: Query, column: Column, mayBeSkipped: boolean, settlement: Settlement): string | undefined {
  const { variables } = settlement;
  const isSure = !mayBeSkipped && (!isUpsert(insert) || updatesOnConflict(insert));
  const holdsIt = (mention: Mention): boolean =>
    mention.column === column && variables.of(mention).source === 'new' && isSure && !settlement.isList(mention);
  const known = settlement.returnedBy(insert, column) ?? insert.mentions.find(holdsIt);
  if (known) return settlement.isList(known) ? undefined : variables.of(known).sql?.sqlite;
  const variable: Variable = { mentions: [] };
  settlement.feed(variable, { returnedBy: insert, column });
  return variable.sql?.sqlite;
}

/** Gives the lines that end the script, so that only a committed row is handed on. */
export function handOn(insert: Query, parent: Parent, kind: Kind, settlement: Settlement): Texts[] {
  const { key } = parent;
  const mayBeNull = insert.mentions.some((each) => isInKeyOf(parent, each) && isEverNull(each));
  const mayBeSkipped =
    mayBeNull || !!stepOf(kind, insert)?.loop || [...settlement.captures.values()].some(({ found }) => found);
  const made = key.flatMap(({ column }) => writtenBy(insert, column, mayBeSkipped, settlement) ?? []);
  const lines = key.map(({ latest }, at) => `\\set ${latest} ${made[at]}`);
  if (made.length < key.length) return [];
  if (!mayBeSkipped) return lines.map(onBoth);
  settlement.lines.unshift(onBoth(`\\set ${made[0]?.slice(1)} NULL`));
  return [`\\if ${made[0]} IS NOT NULL`, ...lines, '\\endif'].map(onBoth);
}
