import { Random } from './random.ts';
import { fromVariableText, type Value } from './value.ts';

export const AUTOMATIC_VARIABLES = ['client_id', 'default_seed', 'random_seed', 'scale'];
const DEFAULT_SEED_SLOT = AUTOMATIC_VARIABLES.indexOf('default_seed');

/** Gives each variable a place in an array, so that running a script looks up no names. */
export class Slots {
  readonly names = [...AUTOMATIC_VARIABLES];
  private readonly places = new Map(this.names.map((name, slot) => [name, slot]));

  find(name: string): number | undefined {
    return this.places.get(name);
  }

  of(name: string): number {
    if (!this.places.has(name)) this.places.set(name, this.names.push(name) - 1);
    return this.places.get(name)!;
  }
}

export interface Seeding {
  seed: number;
  /** Tells samples apart, so that data left in place does not meet the same UUIDs again. */
  stream: number[];
  /** The last value that sequence() has already given. */
  sequenceStart: number;
  /** Where this machine has only some of a sample's clients: the number of its first, and how many there are in all. */
  part?: { firstClient: number; clients: number };
}

/** Steps of this size round a circle leave the smallest gaps. */
const GOLDEN_STEP = (Math.sqrt(5) - 1) / 2;

/** One client's variables and random numbers. */
export class Scope {
  readonly variables: (Value | undefined)[];
  readonly random: Random;
  /** The highest value that this client has taken from sequence(). */
  sequenceEnd: number;
  private sequenceNext: number;
  private evenFraction = -1;
  private readonly clients: number;

  constructor(slots: Slots, given: Record<string, string>, seeding: Seeding, clientHere = 0, clients = 1) {
    const clientId = clientHere + (seeding.part?.firstClient ?? 0);
    const values = new Map<string, Value>([
      ['client_id', clientId],
      ['default_seed', seeding.seed],
      ['random_seed', seeding.seed],
      ['scale', 1],
      ...Object.entries(given).map(([name, text]) => [name, fromVariableText(text)] as const),
    ]);
    this.variables = slots.names.map((name) => values.get(name));
    this.random = new Random(seeding.seed, ...seeding.stream, clientId);
    this.sequenceEnd = seeding.sequenceStart;
    this.sequenceNext = seeding.sequenceStart + 1 + clientId;
    this.clients = seeding.part?.clients ?? clients;
  }

  defaultSeed(): Value {
    return this.variables[DEFAULT_SEED_SLOT] ?? null;
  }

  /** In [0, 1). The first is random, and the rest fill any part of that range in its proportion, give or take a few. */
  nextEvenFraction(): number {
    const next = this.evenFraction < 0 ? this.random.fraction() : this.evenFraction + GOLDEN_STEP;
    return (this.evenFraction = next < 1 ? next : next - 1);
  }

  /** Clients stride past each other, so values are unique and repeatable with no shared counter. */
  nextInSequence(): number {
    this.sequenceEnd = this.sequenceNext;
    this.sequenceNext += this.clients;
    return this.sequenceEnd;
  }
}
