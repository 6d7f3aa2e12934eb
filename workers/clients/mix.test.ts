import { expect, test } from 'vitest';
import { compile } from '../../core/script/program.ts';
import { Scope, Slots } from '../../core/script/scope.ts';
import { SET } from '../../core/script/steps.ts';
import { Mix } from './mix.ts';

/** The scripts that each of two clients runs first. */
function firstPicks(texts, weights, { isSetting = true, length = 5 } = {}) {
  const sources = texts.map((text, at) => ({ name: String(at), text: `${text}\nSELECT 1` }));
  const program = compile(sources, { dialect: 'sqlite', variables: {} });
  const mix = new Mix(weights, program);
  const [first, second] = [0, 1].map((client) => {
    const scope = new Scope(program.slots, {}, { seed: 1, stream: [], sequenceStart: 0 }, client, 2);
    return Array.from({ length }, () => {
      const script = mix.pick(scope);
      for (const { kind, slot } of program.scripts[script]) if (kind === SET && isSetting) scope.variables[slot] = 1;
      return script;
    }).join('');
  });
  expect(second).toBe(first);
  return first;
}

test.each([1, 2, 3, 4, 5])(
  'two scripts of one weight keep step among others, and each gets its share: seed %i',
  (seed) => {
    const weights = [200, 7 * seed, 200, 1];
    const mix = new Mix(weights);
    const scope = new Scope(new Slots(), {}, { seed, stream: [], sequenceStart: 0 });
    const counts = weights.map(() => 0);
    let widestGap = 0;
    for (let pick = 0; pick < 100 * (401 + 7 * seed); pick++) {
      counts[mix.pick(scope)]++;
      widestGap = Math.max(widestGap, Math.abs(counts[0] - counts[2]));
    }
    expect(widestGap).toBeLessThan(10);
    for (const [at, weight] of weights.entries()) expect(Math.abs(counts[at] - 100 * weight)).toBeLessThan(6);
  },
);

test('clients that run one operation each are spread by the weights too', () => {
  const mix = new Mix([3, 1]);
  const seeding = { seed: 1, stream: [], sequenceStart: 0 };
  const picks = Array.from({ length: 2000 }, (_, client) => mix.pick(new Scope(new Slots(), {}, seeding, client)));
  expect(picks.filter(Boolean).length / 2000).toBeCloseTo(0.25, 1);
});

const CHAIN = ['\\needs line', '\\needs cart\n\\set line 1', '\\set cart 1'];

test('a client first runs what sets the variables that a script needs, from the start of the chain', () => {
  expect(firstPicks(CHAIN, [1e9, 1, 1])).toBe('21000');
});

test('a query can set the variable', () => {
  const texts = ['\\needs made_id', 'SELECT 1 AS other \\gset made_', 'SELECT 1 AS id \\gset made_'];
  expect(firstPicks(texts, [1e9, 2, 1])).toMatch(/^2/);
});

test('a script that is not in the mix is not run for another', () => {
  expect(firstPicks(CHAIN, [1e9, 0, 1])).toBe('00000');
});

test('a script that never sets its variable gives way', () => {
  expect(firstPicks(['\\needs a', '\\set a 1'], [1e9, 1], { isSetting: false, length: 12 })).toBe('111111111100');
});

test('scripts that need each other do not hang', () => {
  expect(firstPicks(['\\needs a\n\\set b 1', '\\needs b\n\\set a 1'], [1e9, 1])).toBe('00000');
});
