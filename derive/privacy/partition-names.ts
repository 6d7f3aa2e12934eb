// A partition is often named after its bound, as events_acme is, and its indexes after it.
import type { Definition } from '../schema/definition.ts';
import type { Keeper } from './keeper.ts';
import { literalsOf, WORDS, wordsIn } from './literals.ts';
import { sqlOf } from './reach.ts';

const SHORTEST_TELLING_WORD = 3;

/** Gives a function that renames, in any text, the partitions whose names hold a bound that was replaced. */
export function partitionRenamer(definitions: readonly Definition[], keeper: Keeper): (text: string) => string {
  const names = new Map<string, string>();
  for (const definition of definitions.filter(({ kind }) => kind === 'Table')) {
    const [, bounds] = / PARTITION OF .+? FOR VALUES (.*)/s.exec(sqlOf(definition)) ?? [];
    const replaced = literalsOf(bounds ?? '', 'postgres').filter(
      (text) => (keeper.inSchema.get(text) ?? text) !== text,
    );
    const name = definition.name.match(WORDS)?.at(-1) ?? '';
    const words = replaced.flatMap((text) => wordsIn(text.replaceAll('_', ' ')));
    if (words.some((word) => word.length >= SHORTEST_TELLING_WORD && name.toLowerCase().includes(word)))
      names.set(name, `partition_${names.size + 1}`);
  }
  const renamed = (word: string): string => {
    for (let end = word.length; end > 0; end = word.lastIndexOf('_', end - 1))
      if (names.has(word.slice(0, end))) return names.get(word.slice(0, end))! + word.slice(end);
    return word;
  };
  return (text) => (names.size > 0 ? text.replace(WORDS, renamed) : text);
}
