// A fair sample of each kind of transaction, with all of its values. Together the samples keep within one budget.
import { maxBy } from '../../core/base/collections.ts';
import { Random } from '../../core/script/random.ts';
import type { Slot } from '../queries/shapes.ts';

/** The first rows that a statement returned, as text. */
export type Result = (string | null)[][];

/** As a count is. */
export const isOneNumber = (result: Result | undefined): boolean =>
  result?.length === 1 && /^\d+$/.test(result[0]?.join() ?? '');

/** One call of a statement. */
export interface Sent {
  slots: Slot[];
  /** The application's, since the statement before it in its transaction. */
  pauseMs?: number;
  /** A log gives this in its place, and only the whole log shows how much of it is not the application's. */
  gapMs?: number;
  ms?: number;
  /** Returned or changed. */
  rows?: number;
  result?: Result;
}

export interface Occurrence {
  atMs?: number;
  /** Grows through the traffic. A log's times cannot tell which of two in one millisecond came first. */
  order: number;
  /** For each statement of the outline, its calls: one, or one for each pass of its loop. */
  sent: Sent[][];
}

const MOST_OF_A_KIND = 50_000;
const FEWEST_OF_A_KIND = 2;
/** Results take most of the room, and a few show which values came from them. */
const WITH_RESULTS = { first: 100, laterShare: 0.1 };
const MOST_CHARACTERS = 12 * 2 ** 20;

/** As JSON, which is small, and keeps no chunk of the log in memory. */
export class Sample {
  texts: string[] = [];
  seen = 0;
  room = MOST_OF_A_KIND;
  characters = 0;

  read(): Occurrence[] {
    return this.texts.map((text) => JSON.parse(text) as Occurrence);
  }
}

export class Sampler {
  private readonly samples: Sample[] = [];
  private readonly random = new Random(1);
  private characters = 0;
  private budget = MOST_CHARACTERS;

  start(): Sample {
    const sample = new Sample();
    this.samples.push(sample);
    return sample;
  }

  /** `make` is called only for an occurrence that is kept. */
  offer(sample: Sample, make: () => Occurrence): void {
    sample.seen++;
    const at = sample.texts.length < sample.room ? sample.texts.length : this.below(sample.seen);
    if (at >= sample.room) return;
    const occurrence = make();
    if (sample.seen > WITH_RESULTS.first && this.random.fraction() >= WITH_RESULTS.laterShare)
      for (const call of occurrence.sent.flat()) if (!isOneNumber(call.result)) call.result = undefined;
    const text = JSON.stringify(occurrence);
    this.grow(sample, text.length - (sample.texts[at]?.length ?? 0));
    sample.texts[at] = text;
    while (this.characters > this.budget) this.thinLargest();
  }

  private below(count: number): number {
    return Math.floor(this.random.fraction() * count);
  }

  private grow(sample: Sample, characters: number): void {
    sample.characters += characters;
    this.characters += characters;
  }

  /** So that a common kind cannot crowd out a rare one. */
  private thinLargest(): void {
    const largest = maxBy(this.samples, ({ texts, characters }) => (texts.length > FEWEST_OF_A_KIND ? characters : 0));
    if (!largest || largest.texts.length <= FEWEST_OF_A_KIND) return void (this.budget = 1.1 * this.characters);
    const { texts } = largest;
    largest.room = Math.max(FEWEST_OF_A_KIND, Math.floor(0.8 * texts.length));
    const kept = texts
      .map((text) => ({ text, order: this.random.fraction() }))
      .sort((a, b) => a.order - b.order)
      .map(({ text }) => text);
    for (const text of kept.splice(largest.room)) this.grow(largest, -text.length);
    largest.texts = kept;
  }
}
