import { sustained } from '../../conclusions/sustained.ts';
import { sweepView } from '../sweep/view.ts';
import type { ModeView } from '../view.ts';

export const sustainedView: ModeView = { answer: [sustained, ...sweepView.answer] };
