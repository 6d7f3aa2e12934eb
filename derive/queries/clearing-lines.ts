// The lines by which an INSERT sends its rows to be cleared, and by which a DELETE keeps its owner.
import { formatShare } from '../../core/base/format.ts';
import type { Clearing } from './clearings.ts';
import { onBoth, type Texts } from './literals.ts';
import type { Settlement } from './settle.ts';
import type { Query } from './statements.ts';

/** Afterwards the clearing's name tells whether the INSERT's rows are to be cleared. */
export function addFilling(insert: Query, { name, fillers, share, longAgo }: Clearing, settlement: Settlement): void {
  const mention = fillers.get(insert);
  if (!mention) return;
  settlement.lines.push(
    onBoth(`\\set ${name} ${share < 1 ? `random(1, 1000) <= ${Math.round(1000 * share)}` : 'true'}`),
  );
  settlement.setApart([mention], insert, (usual) =>
    longAgo ? `CASE WHEN :${name} THEN ${longAgo.row} ELSE ${usual} END` : usual,
  );
  if (!longAgo)
    settlement.lines.push(
      ...[`\\if :${name}`, `\\peek ${name} ${settlement.variableOf(mention)}`, '\\endif'].map(onBoth),
    );
  const way = longAgo ? 'are dated long ago' : 'go to the owner that this client cleared';
  insert.remarks.push(`Of its rows, ${formatShare(share)} ${way}, since a DELETE took as many.`);
}

/** Gives the lines that end the script, if the DELETE names an owner, which it then makes only once. */
export function addClearing(removal: Query, { name, clearers }: Clearing, settlement: Settlement): Texts[] {
  const { owner } = clearers.find((each) => each.removal === removal) ?? {};
  const variable = owner && settlement.variableOf(owner);
  removal.remarks.push('It takes the rows that other scripts insert for it.');
  if (!variable) return [];
  settlement.lines.push(onBoth(`\\peek ${name} ${variable}`));
  return unless(name, onBoth(`\\put ${name} ${variable}`));
}

export const unless = (variable: string, line: Texts): Texts[] => [
  onBoth(`\\if NOT :${variable}`),
  line,
  onBoth('\\endif'),
];
