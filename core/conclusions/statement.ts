// The shape of an answer. Every string is plain text, ready to show.
import type { Plan } from '../plan/plan.ts';
import type { Note, Offer, Sentence } from '../report/note.ts';
import type { Point } from '../run/points.ts';
import type { Run } from '../run/run.ts';

export interface Figure {
  /** With its unit, such as "18.6 kHz" or "3.80×". */
  value: string;
  label: string;
  /** Its interval, or where it was measured. */
  detail?: string;
}

export type { Offer, Sentence };

/** A conclusion in words, and its place in the answer. */
export interface Statement extends Sentence, Pick<Note, 'code'> {
  /** The first that leads is the headline. Any other that leads goes under it. */
  place: 'leads' | 'under' | 'overturns' | 'doubts' | 'qualifies';
  /** Shown only if it is the headline. */
  figures?: Figure[];
  /** What it rests on. Findings that doubt them are then named with it. */
  points?: Point[];
}

export interface Answer {
  /** One line, with no full stop. Empty when nothing has been measured. */
  headline: string;
  /** At most three. */
  figures: Figure[];
  /** Shown under the figures. */
  sentences: Sentence[];
  /** Reasons not to believe the headline, which are always shown. */
  overturning: Note[];
  /** The lesser notes, which the window folds away. */
  qualifications: Note[];
  /** What the answer is about, and so what its chart and table open on. */
  metric: 'khz' | 'p99';
}

export type Kind = (run: Run, points: readonly Point[]) => Statement[];

/** A kind of conclusion: how to find it, as data, and then how to say it. */
export const kind =
  <T>(find: (run: Run, points: readonly Point[]) => T[], say: (found: T, run: Run) => Statement | Statement[]): Kind =>
  (run, points) =>
    find(run, points).flatMap((found) => say(found, run));

export const metricOf = ({ rate, p99Ms }: Plan): Answer['metric'] => ((rate ?? p99Ms) === undefined ? 'khz' : 'p99');

const MOST_FIGURES = 3;

export function arrange(statements: readonly Statement[], metric: Answer['metric']): Answer {
  const lead = statements.find(({ place }) => place === 'leads');
  const placed = (...places: Statement['place'][]): Omit<Note, 'gravity'>[] =>
    statements
      .filter((each) => each !== lead && places.includes(each.place))
      .map(({ text, inWindow, explains, offer, code }) => ({ text, inWindow, explains, offer, code }));
  const noted = (place: Statement['place'], gravity: Note['gravity']): Note[] =>
    placed(place).map((sentence) => ({ ...sentence, gravity }));
  return {
    headline: lead?.text.replace(/\.$/, '').replace(/^run /, 'Run ') ?? '',
    figures: lead?.figures?.slice(0, MOST_FIGURES) ?? [],
    sentences: placed('leads', 'under'),
    overturning: noted('overturns', 'overturns'),
    qualifications: [...noted('doubts', 'doubts'), ...noted('qualifies', 'informs')],
    metric,
  };
}

/** For other programs, without what only the window uses. */
export function answerRecord(answer: Answer): object {
  const plain = (sentences: readonly Sentence[]): Sentence[] => sentences.map(({ text }) => ({ text }));
  const { sentences, overturning, qualifications } = answer;
  return {
    ...answer,
    sentences: plain(sentences),
    overturning: plain(overturning),
    qualifications: plain(qualifications),
  };
}
