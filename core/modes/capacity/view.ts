import { capacitySearch } from '../../chart/search-chart.ts';
import { capacities, goals } from '../../conclusions/goal-text.ts';
import { headroom } from '../../conclusions/headroom.ts';
import { sustained } from '../../conclusions/sustained.ts';
import { ABOUT_POINTS } from '../sweep/view.ts';
import type { ModeView } from '../view.ts';

export const capacityView: ModeView = {
  answer: [sustained, headroom, capacities, goals, ...ABOUT_POINTS],
  charts: { search: capacitySearch },
};
