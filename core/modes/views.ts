import type { Run } from '../run/run.ts';
import { autoView } from './auto/view.ts';
import { capacityView } from './capacity/view.ts';
import { modeOf, type ModeName } from './index.ts';
import { rehearsalView } from './rehearsal/view.ts';
import { sustainedView } from './sustained/view.ts';
import { sweepView } from './sweep/view.ts';
import { tuneView } from './tune/view.ts';
import type { ModeView } from './view.ts';

const VIEWS: Record<ModeName, ModeView> = {
  sweep: sweepView,
  auto: autoView,
  sustained: sustainedView,
  capacity: capacityView,
  tune: tuneView,
  rehearsal: rehearsalView,
};

export const viewOf = ({ plan }: Run): ModeView => VIEWS[modeOf(plan).name];
