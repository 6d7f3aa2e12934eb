import type { Dialect } from '../../core/databases/index.ts';
import type { Code } from '../data/code.ts';
import type { Felt } from '../data/felt.ts';
import type { Crowds } from './crowds.ts';
import type { LoggedValues } from './logged-values.ts';
import type { NewParents } from './new-parents.ts';
import type { Scratch } from './scratch.ts';
import type { CarriedSettings } from './settings.ts';
import type { Supply } from './supply.ts';
import type { Turnover } from './turnover.ts';

/** What is known of the whole workload while one of its scripts is made. */
export interface Workshop {
  scratch: Scratch;
  supply: Supply;
  logged: LoggedValues;
  parents: NewParents;
  turnover: Turnover;
  crowds: Crowds;
  settings: CarriedSettings;
  felt: Felt;
  code: Code;
  /** Those that the folder is for. */
  dialects: readonly Dialect[];
}
