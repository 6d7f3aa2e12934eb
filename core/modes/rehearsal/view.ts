import type { ModeView } from '../view.ts';
import { gateFailures, rehearsed } from './answer.ts';
import { rehearsalChart } from './chart.ts';
import { rehearsalsOf } from './record.ts';
import { rehearsalSections, stepRows } from './sections.ts';

export const rehearsalView: ModeView = {
  answer: [rehearsed],
  overTime: rehearsalChart,
  sections: rehearsalSections,
  csvRows: stepRows,
  records: (run) => ({ rehearsals: rehearsalsOf(run) }),
  failures: gateFailures,
};
