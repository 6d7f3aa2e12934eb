import { isInPlace } from '../plan/reach.ts';
import type { Run } from './run.ts';

export const resumeCommand = ({ id, plan }: Pick<Run, 'id' | 'plan'>): string =>
  `kilohertz resume ${id}${isInPlace(plan) ? ' --in-place' : ''}`;
