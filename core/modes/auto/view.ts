import { verdictRecords } from '../../conclusions/verdict-records.ts';
import { sweepView } from '../sweep/view.ts';
import type { ModeView } from '../view.ts';

export const autoView: ModeView = { ...sweepView, records: (run) => ({ verdicts: verdictRecords(run) }) };
