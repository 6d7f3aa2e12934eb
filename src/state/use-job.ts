import { useState } from 'react';
import { problemOf, type Problem } from '../../core/base/errors.ts';

export interface Job<T> {
  isBusy: boolean;
  result?: T;
  problem?: Problem;
  /** `input` is what it works on. */
  start(work: () => Promise<T>, input?: unknown): void;
  /** False once the input has been edited, when its problem no longer applies. */
  isAbout(input: unknown): boolean;
}

/** Something slow that a button starts, with its outcome. */
export function useJob<T>(): Job<T> {
  const [state, setState] = useState<Omit<Job<T>, 'start' | 'isAbout'>>({ isBusy: false });
  const [started, setStarted] = useState<unknown>();
  const start = (work: () => Promise<T>, input?: unknown): void => {
    setStarted(input);
    setState({ isBusy: true });
    Promise.try(work).then(
      (result) => setState({ isBusy: false, result }),
      (error: unknown) => setState({ isBusy: false, problem: problemOf(error) }),
    );
  };
  return { ...state, start, isAbout: (input) => input === started };
}

/** A password has a box here, where the terminal has variables and files. */
export const inWindowWords = ({ field, message }: Pick<Problem, 'field' | 'message'>): string =>
  field === 'password' ? message.replace(/Give the right one.*/, 'Type it in the Password box.') : message;
