import { InputError } from '../base/errors.ts';
import { positionIn } from '../base/text.ts';

export interface Source {
  name: string;
  text: string;
  /** For a piece of a file. */
  linesBefore?: number;
  /** The occurrences that its `\replay` draws from. */
  logged?: string;
}

/** A mistake that the parser found in a script. */
export class ScriptError extends InputError {
  readonly offset: number;

  constructor(reason: string, source: Source, offset: number) {
    const { line, column } = positionIn(source.text, offset);
    super({ source: source.name, line: line + (source.linesBefore ?? 0), column, reason }, 'workloads');
    this.offset = offset;
  }
}
