// The lines by which a script puts the new keys of a batch in the places of its logged ones.
import { numbered, wordOf } from './draws.ts';
import type { Replay } from './replay.ts';
import { textOf } from './shapes.ts';
import type { Mention, Query } from './statements.ts';
import type { Batch } from './variables.ts';

export class PickedKeys {
  /** Where the script made the keys up. */
  readonly opening: string[] = [];
  /** By the INSERT that returns them. They come after it, or after its loop. */
  readonly after = new Map<Query, string[]>();
  /** By the added INSERT that needs them, whose parents may come from a pile. */
  readonly before = new Map<Query, string>();
  private readonly replay: Replay;
  private readonly byExpression = new Map<string, string>();
  private readonly names = new Set<string>();

  constructor(replay: Replay) {
    this.replay = replay;
  }

  /** Gives the variable to use in place of `sent`, which has the mention's logged values. */
  from({ made, keys }: Batch, mention: Mention, depth: number, sent: string, added?: Query): string {
    if (!made.sql) return sent;
    const word = wordOf(mention.column?.name ?? 'key');
    const placeOf = (raw: string, at: number): number | null => keys[at]?.get(textOf(raw) ?? '') ?? null;
    const places = this.replay.addPlaces(`places_of_${word}`, mention, depth, placeOf);
    const expression = `pick(${made.sql.sqlite}, :${places}, :${sent})`;
    const known = !added && this.byExpression.get(expression);
    if (known) return known;
    const name = numbered(`picked_${word}`, this.names);
    const line = `\\set ${name} ${expression}`;
    const giver = typeof made.source === 'object' && made.source.returnedBy;
    if (added) this.before.set(added, line);
    else if (giver) this.after.set(giver, [...(this.after.get(giver) ?? []), line]);
    else this.opening.push(line);
    if (!added) this.byExpression.set(expression, name);
    return name;
  }
}
