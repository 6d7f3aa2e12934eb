import type { PlanInput } from '../plan/plan.ts';

/** A button in the window, which applies `changes` with `editPlan` and runs again. */
export interface Offer {
  label: string;
  changes: PlanInput;
}

export interface Sentence {
  /** With its full stop. */
  text: string;
  /** For the window, where `text` names a flag. */
  inWindow?: string;
  /** It says why. With no room above the chart, the window puts it below, and does not fold it. */
  explains?: boolean;
  offer?: Offer;
}

/** The gravest first. What overturns an answer is always beside it, and what doubts it is on the first screen. */
export const GRAVITIES = ['overturns', 'doubts', 'informs'] as const;

/** Whatever a reader should know besides the answer: a finding, a notice, an omission, or a limit of a comparison. */
export interface Note extends Sentence {
  gravity: (typeof GRAVITIES)[number];
  /** Its kind, for programs and for looking it up. */
  code?: string;
  /** The points that it is about, where that is not the whole run. */
  where?: string;
  /** What to do about it, or what follows from it. */
  next?: Sentence;
}

export const gravestFirst = (notes: readonly Note[]): Note[] =>
  GRAVITIES.flatMap((gravity) => notes.filter((note) => note.gravity === gravity));

export const noteText = ({ code, where, text, next }: Note): string =>
  [code && where && `${code} (${where}):`, text, next?.text].filter(Boolean).join(' ');
