import { tuned } from '../../conclusions/tuned.ts';
import { tuningSections } from '../../tuning/text.ts';
import type { ModeView } from '../view.ts';

export const tuneView: ModeView = { answer: [tuned], sections: tuningSections };
