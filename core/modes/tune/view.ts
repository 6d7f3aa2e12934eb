import { tuned } from '../../conclusions/tuned.ts';
import type { ModeView } from '../view.ts';

export const tuneView: ModeView = { answer: [tuned] };
