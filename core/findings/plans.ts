import { groupsOf, sum } from '../base/collections.ts';
import { formatCount, plural } from '../base/format.ts';
import { oneLine } from '../base/text.ts';
import { abridged } from '../queries/shape.ts';
import { whereOf, type Advice, type Rule } from './rule.ts';
import { customPlans } from './offers.ts';

/** PostgreSQL plans this many calls on each connection for their own values. */
const CUSTOM_PLANS = 5;
const WHO_PAYS = 'An application that prepares this statement pays the same, and pgbench by default does not.';
const ADVICE: Advice = {
  nextStep: `${WHO_PAYS} Compare with --vary plan_cache_mode=auto,force_custom_plan, or with --no-prepare.`,
  inWindow: `${WHO_PAYS} Under Advanced, vary plan_cache_mode, or untick Prepare statements.`,
  offer: customPlans,
};

export const genericPlan: Rule = (points, run) => {
  const cases = points.flatMap((point) =>
    (point.series.facts?.statements ?? []).flatMap(({ script, text, genericPlan: plan }, index) => {
      const calls = sum(point.samples.map(({ statements }) => statements[index]?.count ?? 0));
      return plan && calls > CUSTOM_PLANS * point.samples.length ? [{ point, script, text, plan }] : [];
    }),
  );
  return groupsOf(cases, ({ point, script, text }) => `${point.series.workload} ${script} ${text}`).map((group) => {
    const { point, script, text, plan } = group[0];
    const { name } = run.workloads[point.series.workload]!.scripts[script]!;
    const cost = plan.pages
      ? `: ${plural(plan.pages.custom, 'page')} read, against ${formatCount(plan.pages.generic)}`
      : '';
    return {
      code: 'generic-plan',
      where: whereOf([...new Set(group.map((each) => each.point))]),
      evidence: `In ${name}, "${abridged(text, 70)}" switches to a generic plan (${plan.generic}). Planned for ${oneLine(plan.values.join(', '), 60)}, it would use ${plan.custom || 'no scan'}${cost}.`,
      ...ADVICE,
    };
  });
};
