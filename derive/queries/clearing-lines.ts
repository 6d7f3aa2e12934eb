// The lines by which a write sends its rows to be cleared, and by which a DELETE keeps its owner.
import { formatShare } from '../../core/base/format.ts';
import type { Clearing } from './clearings.ts';
import { onBoth, type Texts } from './literals.ts';
import type { Settlement } from './settle.ts';
import type { Query } from './statements.ts';

const CHANCES = 1000;

/** Afterwards each clearing's name tells whether the write's rows go to it. */
export function addFilling(write: Query, clearings: readonly Clearing[], settlement: Settlement): void {
  const add = (...lines: string[]): unknown => settlement.lines.push(...lines.map(onBoth));
  const lot = clearings.length > 0 && settlement.freeName('lot');
  if (lot) add(`\\set ${lot} random(1, ${CHANCES})`);
  let highest = 0;
  for (const { name, fillers, share, longAgo } of clearings) {
    const [mention, lowest] = [fillers.get(write), highest];
    if (!mention) continue;
    highest += Math.round(CHANCES * share);
    add(`\\set ${name} :${lot} > ${lowest} AND :${lot} <= ${highest}`);
    settlement.setApart([mention], write, (usual) =>
      longAgo ? `CASE WHEN :${name} THEN ${longAgo.row} ELSE ${usual} END` : usual,
    );
    if (!longAgo) add(`\\if :${name}`, `\\peek ${name} ${settlement.variableOf(mention)}`, '\\endif');
    const way = longAgo ? 'are dated long ago' : 'go to the owner that this client cleared';
    write.remarks.push(`Of its rows, ${formatShare(share)} ${way}, for a DELETE to take.`);
  }
}

/** Gives the lines that end the script, if the DELETE names an owner, which it then makes only once. */
export function addClearing(removal: Query, { name, clearers }: Clearing, settlement: Settlement): Texts[] {
  const { owner } = clearers.find((each) => each.removal === removal) ?? {};
  const variable = owner && settlement.variableOf(owner);
  removal.remarks.push('It takes the rows that other scripts insert for it.');
  if (!variable) return [];
  settlement.lines.push(onBoth(`\\peek ${name} ${variable}`));
  return unless([name], [onBoth(`\\put ${name} ${variable}`)]);
}

export const unless = (variables: readonly string[], lines: Texts[]): Texts[] =>
  variables.length > 0 && lines.length > 0
    ? [onBoth(`\\if ${variables.map((name) => `NOT :${name}`).join(' AND ')}`), ...lines, onBoth('\\endif')]
    : lines;
