import type { Column } from '../catalog.ts';

const wordsIn = (text: string): string[] => text.toLowerCase().match(/[\p{L}\d_$]+/gu) ?? [];

/** What a schema's triggers and functions may act on. It goes by words, so it may take a column too many. */
export class Code {
  private readonly words: Set<string>;
  private readonly watched: Set<string>;

  constructor(definitions: readonly string[]) {
    this.words = new Set(definitions.flatMap(wordsIn));
    this.watched = new Set(definitions.flatMap((sql) => wordsIn(/\bupdate\s+of\s(.*?)\son\s/is.exec(sql)?.[1] ?? '')));
  }

  names({ name }: { name: string }): boolean {
    return wordsIn(name).every((word) => this.words.has(word));
  }

  /** Setting it fires a trigger, whatever the value. */
  watches({ name }: Column): boolean {
    return wordsIn(name).every((word) => this.watched.has(word));
  }
}
