// Errors, beside the other small tools that know nothing of benchmarks.
// A mistake in the user's input names its cause and its fix, and keeps its place wherever it is sent.
import { distance } from 'fastest-levenshtein';

/** Where in the user's text something is. */
export interface Place {
  /** The name of a file, a script or a set-up. */
  source: string;
  line: number;
  column?: number;
}

export interface Mistake extends Place {
  reason: string;
  /** The kind of database whose SQL it is in, where that is known. */
  dialect?: string;
}

export const mistakeText = ({ source, line, column, reason }: Mistake): string =>
  `${source}, line ${line}${column === undefined ? '' : `, column ${column}`}: ${reason}`;

/** Something the user gave is wrong. The command line exits 2; the app shows it beside `field`, or at its place. */
export class InputError extends Error {
  readonly field: string | undefined;
  /** The first of `mistakes`. */
  readonly mistake: Mistake | undefined;
  readonly mistakes: Mistake[];

  constructor(what: string | Mistake | Mistake[], field?: string) {
    const mistakes = typeof what === 'string' ? [] : [what].flat();
    super(typeof what === 'string' ? what : [...new Set(mistakes.map(mistakeText))].join('\n'));
    this.name = 'InputError';
    this.field = field;
    this.mistakes = mistakes;
    this.mistake = mistakes[0];
  }
}

/** An error as plain data, which can be sent to another thread, another process or the window. */
export interface Problem {
  message: string;
  isInput: boolean;
  field?: string;
  mistakes?: Mistake[];
}

export function problemOf(error: unknown): Problem {
  if (!(error instanceof InputError)) return { message: messageOf(error), isInput: false };
  return { message: error.message, isInput: true, field: error.field, mistakes: error.mistake && error.mistakes };
}

export const errorOf = ({ message, isInput, field, mistakes }: Problem): Error =>
  isInput ? new InputError(mistakes ?? message, field) : new Error(message);

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}

export function codeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null)?.code;
  return typeof code === 'string' ? code : undefined;
}

/** Runs `action`, and ties any complaint about input to a field of the plan. */
export function inField<T>(field: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw error instanceof InputError && !error.field
      ? new InputError(error.mistake ? error.mistakes : error.message, field)
      : error;
  }
}

const LONGEST_LISTED = 14;

/** The sentence that follows "unknown X": the nearest right word, or else the choices when they are few. */
export function suggest(word: string, choices: readonly string[]): string {
  const typed = word.slice(0, 80).toLowerCase();
  const [best] = choices
    .map((choice) => ({ choice, distance: distance(typed, choice.toLowerCase()) }))
    .sort((a, b) => a.distance - b.distance);
  if (!best) return '';
  if (best.distance <= Math.max(2, typed.length / 3)) return `Did you mean "${best.choice}"?`;
  return choices.length <= LONGEST_LISTED ? `Choose from: ${choices.join(', ')}.` : `The nearest is "${best.choice}".`;
}

export function oneOf<T extends string>(what: string, text: string, choices: readonly T[]): T {
  const found = choices.find((choice) => choice.toLowerCase() === text.trim().toLowerCase());
  if (found === undefined) throw new InputError(`Unknown ${what} "${text}". ${suggest(text, choices)}`);
  return found;
}
