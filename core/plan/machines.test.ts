import { expect, test } from 'vitest';
import { runOf, sampleOf } from '../../e2e/support/made-up.ts';
import { commandFor } from './command.ts';
import { agentCount, parseHost, plansByHost } from './machines.ts';
import { parsePlan } from './plan.ts';

test('a host is taken apart, and each gets a plan with its price', () => {
  expect(parseHost('ssh://me@corp@[::1]:2222?price=40')).toMatchObject({ user: 'me@corp', host: '::1', port: '2222' });
  const plans = plansByHost(parsePlan({ on: ['ssh://a?price=40', 'ssh://b'], monthlyPrice: 5 }));
  expect(plans).toMatchObject([{ monthlyPrice: 40 }, { on: ['ssh://b'], monthlyPrice: 5 }]);
  expect(agentCount(parsePlan({ loadFrom: ['ssh://a', 'ssh://a', 'kubernetes://load?pods=3'] }))).toBe(5);
});

test.each([
  [{ on: 'db1' }, /ssh:\/\/\[USER@\]HOST/],
  [{ on: 'ssh://-oProxyCommand=x' }, /ssh:\/\/\[USER@\]HOST/],
  [{ on: 'ssh://me:secret@db1' }, /^(?!.*secret).*no password/],
  [{ on: 'ssh://db1:70000' }, /ssh:\/\/\[USER@\]HOST/],
  [{ on: 'ssh://db1?prize=4' }, /Did you mean "price"/],
  [{ on: 'kubernetes://load' }, /ssh:\/\/\[USER@\]HOST/],
  [{ loadFrom: 'kubernetes://--all' }, /NAMESPACE/],
  [{ loadFrom: 'kubernetes://load?pods=0' }, /from 1 to 256/],
  [{ loadFrom: 'kubernetes://load?cpu=lots' }, /cpu=500m/],
  [{ loadFrom: ['kubernetes://a?pods=200', 'kubernetes://b?pods=200'], http: true }, /256 agents/],
  [{ loadFrom: 'ssh://a' }, /SQLite file can be opened only on its own machine.*--http/],
  [{ loadFrom: 'ssh://a', databases: ['postgres'] }, /throwaway.*postgres:\/\/ URL/],
  [{ listen: '0.0.0.0' }, /address at which the agents reach/],
])('%j is refused', (plan, message) => expect(() => runOf({ plan })).toThrow(message));

test('a host may have more cores than this machine', () => {
  expect(runOf({ plan: { on: 'ssh://big', cores: 64 } }).series[0].cores).toBe(64);
});

test('a copied command names its machines in flags, which is consent to them', () => {
  const workloads = [{ name: 'own', scripts: [{ name: 's', sql: 'SELECT 1' }] }];
  expect(commandFor(parsePlan({ workloads, on: 'ssh://a?price=4' }))).toMatch(
    /^kilohertz run - --on 'ssh:\/\/a\?price=4' <</,
  );
});

test('client-bound names the agent that was full', () => {
  const agent = (name, cores) => ({
    ...{ name, clients: 1, threads: 1, ops: 500, roundTripMs: 1, beganMs: 0, clockErrorMs: 0 },
    cpu: { clients: cores, machine: cores, available: 4 },
  });
  const findings = (cores) =>
    runOf({
      plan: { databases: ['postgres://db/app'], loadFrom: ['ssh://a', 'ssh://b'] },
      samples: [sampleOf({ clients: 2, threads: 2, agents: [agent('ssh://a', 0.2), agent('ssh://b', cores)] })],
    }).findings.filter(({ code }) => code === 'client-bound');
  expect(findings(0.5)).toEqual([]);
  expect(findings(0.97)).toMatchObject([{ evidence: "On ssh://b, Kilohertz's 1 thread ran at 97 % of a core each." }]);
});
