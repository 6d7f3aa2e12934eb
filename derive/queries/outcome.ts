import type { Kind, Step } from './kinds.ts';
import type { Proof } from './proof.ts';
import type { Script } from './script.ts';

/** What became of one kind of transaction. */
export interface Outcome extends Omit<Proof, 'failed'> {
  name: string;
  weight: number;
  kind: Kind;
  script: Script;
  /** The logged occurrences that it replays. */
  kept: number[];
  /** A call of each write, where it ran often enough together with the other scripts. */
  rowsAmongOthers: Map<Step, number>;
}
