// The lines by which a step of a row's life takes it from the pile of one stage, and puts it on that of the next.
import { changedBy } from './conditions.ts';
import { wordOf } from './draws.ts';
import type { LifeStep } from './lives.ts';
import { onBoth, type Texts } from './literals.ts';
import { pileAt, variablesToPut } from './pile-lines.ts';
import type { Pile } from './piles.ts';
import type { Settlement } from './settle.ts';
import { isEnd } from './stages.ts';

/** Gives the lines that end the script. */
export function addLifeStep({ kind, updates }: LifeStep, pile: Pile, settlement: Settlement): Texts[] {
  const [{ query, key = [] } = {}] = updates;
  if (!query || !key.every((mention) => settlement.variableOf(mention))) return [];
  for (const { column } of key)
    settlement.setApart(
      updates.flatMap((each) => each.key.filter((mention) => mention.column === column)),
      query,
    );
  const names = pile.columns.map((column) => {
    const mention = key.find((each) => each.column === column);
    return (mention && settlement.variableOf(mention)) ?? `${pile.name}_${wordOf(column.name)}`;
  });
  const moves = pile.moves.filter((move) => move.kind === kind);
  const turn = moves.length > 1 && settlement.freeName(`${wordOf(pile.table.id)}_move`);
  if (turn) settlement.replay.drawEvenly(turn, moves);
  // A DELETE may name the row's state or version too, which must then be the new one.
  const changer = (pile.takers.length > 0 ? updates : []).findLast((each) =>
    changedBy(each.query).some((column) => pile.columns.includes(column)),
  );
  const changed = changer ? variablesToPut(changer.query, pile, kind, settlement) : names.join(' ');
  // Where the newest row is the only one, it gets the step early, and no logged row is left in that state. But it
  // stays on its pile, whose values must stay true.
  const commands = changer ? ['take'] : ['peek', 'take'];
  const closing: string[] = [];
  for (const [at, { from, to }] of moves.entries()) {
    const source = pileAt(from, pile);
    const lines = commands.map((command) => `\\${command} ${source} ${names.join(' ')}`);
    settlement.lines.push(...(turn ? [`\\${at === 0 ? 'if' : 'elif'} :${turn} = ${at}`, ...lines] : lines).map(onBoth));
    const test = turn ? `:${turn} = ${at} AND :${source}` : `:${source}`;
    if (pile.isDeletedLast || pile.reserves.includes(to) || !isEnd(to, pile.moves))
      closing.push(`\\if ${test}`, `\\put ${pileAt(to, pile)} ${changed}`, '\\endif');
  }
  if (turn) settlement.lines.push(onBoth('\\endif'));
  query.remarks.push('It goes on with a row that this client inserted, which would otherwise stay as it was made.');
  return closing.map(onBoth);
}
