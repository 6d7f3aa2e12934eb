import type { ReactNode } from 'react';
import { unique } from '../../core/base/collections.ts';
import { DATABASES, DIALECTS } from '../../core/databases/index.ts';
import type { Catalog } from '../../core/contracts/ipc.ts';
import { experimentsOf, type Experiment, type Plan } from '../../core/plan/plan.ts';
import { findWorkload } from '../../core/plan/series.ts';
import { targetKind, targetName } from '../../core/databases/target.ts';
import type { Sql } from '../../core/plan/workload.ts';
import { Dialog } from '../controls/Dialog.tsx';

function targetLines({ databases, inPlace, readOnly, http, settings, variables, vary }: Experiment): string[] {
  const onServer = inPlace
    ? `on its existing tables. ${readOnly ? 'The server is told to refuse writes.' : 'Whatever the scripts write stays written.'}`
    : 'in a scratch database or schema.';
  const where = {
    scratch: 'in a scratch file.',
    local: 'on a throwaway local server.',
    file: 'on a copy of the file.',
    server: onServer,
  };
  return [
    ...(typeof http === 'string'
      ? [`HTTP load goes to ${http}.`]
      : databases.map((target) => `${targetName(target)}, ${where[targetKind(target)]}`)),
    ...Object.entries({ ...settings, ...variables }).map(([name, value]) => `${name} = ${value}`),
    ...vary.map(({ name, values }) => `${name} = ${values.join(', ')}`),
  ];
}

const sqlText = (sql: Sql): string =>
  typeof sql === 'string'
    ? sql
    : DIALECTS.flatMap((dialect) => (sql[dialect] ? `-- ${DATABASES[dialect].name}\n${sql[dialect]}` : [])).join('\n');

interface Props {
  plan: Plan;
  isForeign: boolean;
  catalog: Catalog;
  onAgree(changes?: Partial<Plan>): void;
  onClose(): void;
}

export function ReviewDialog({ plan, isForeign, catalog, onAgree, onClose }: Props): ReactNode {
  const experiments = experimentsOf(plan);
  const mayWriteInPlace = experiments.some(({ inPlace, readOnly }) => inPlace && !readOnly);
  const agree = (changes?: Partial<Plan>) => () => {
    onClose();
    onAgree(changes);
  };
  const actions = (
    <>
      {mayWriteInPlace && (
        <button
          onClick={agree({ readOnly: true, alongside: plan.alongside?.map((each) => ({ ...each, readOnly: true })) })}
        >
          Run read-only
        </button>
      )}
      <button className={mayWriteInPlace ? 'main stop' : 'main'} onClick={agree()}>
        {mayWriteInPlace ? 'Run, allowing writes' : 'Run it'}
      </button>
    </>
  );
  const workloads = unique(
    experiments.flatMap((each) => each.workloads.map((named) => findWorkload(named, catalog.workloads))),
  );
  const places = [
    plan.on && `It runs on ${plan.on.join(', ')}, entered with your ssh keys.`,
    plan.loadFrom && `Load comes from ${plan.loadFrom.join(', ')}, entered with your keys or kubeconfig.`,
    plan.sshConfig && `ssh reads ${plan.sshConfig}, which can run commands on this machine.`,
    plan.rehearsal?.command && `It runs this command, with your rights: ${plan.rehearsal.command}`,
    plan.image && `Pods run the image ${plan.image}.`,
    plan.listen && `An HTTP server listens on ${plan.listen}.`,
    plan.dir && `Scratch files go in ${plan.dir}.`,
    plan.keep && `Databases are left in ${plan.keep}.`,
  ].filter(Boolean);
  return (
    <Dialog
      title={isForeign ? 'Read this plan before it runs' : 'Run on your own tables?'}
      size="wide"
      onClose={onClose}
      actions={actions}
    >
      <ul>
        {unique([...experiments.flatMap(targetLines), ...places]).map((line) => (
          <li key={line}>{line}</li>
        ))}
      </ul>
      {workloads.flatMap(({ name, setup, scripts, check, settings, variables }, index) => {
        const values = [
          ...Object.entries(settings),
          ...Object.entries(variables).map(([key, variable]) => [key, variable.default]),
        ]
          .map((pair) => pair.join(' = '))
          .join('\n');
        const parts: [string, Sql | undefined][] = [
          ['settings and variables', values],
          ['set-up', setup],
          ...scripts.map((script): [string, Sql] => [script.name, script.sql]),
          ['check', check],
          ['migration', plan.rehearsal?.migration],
          ...experiments.flatMap(({ variants = [] }) =>
            variants.map((each): [string, Sql] => [`change ${each.name}`, each.sql]),
          ),
        ];
        return parts.map(
          ([title, sql], at) =>
            sql && (
              <section key={`${index} ${at}`}>
                <h3>
                  {name}: {title}
                </h3>
                <pre tabIndex={0}>{sqlText(sql)}</pre>
              </section>
            ),
        );
      })}
    </Dialog>
  );
}
