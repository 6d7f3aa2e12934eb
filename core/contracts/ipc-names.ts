// Apart from the contract, so that the preload needs no zod. The type checker keeps the two in step.
export const OPERATIONS = [
  'catalog',
  'activity',
  'start',
  'stop',
  'clearQueue',
  'tryOnce',
  'checkPgbench',
  'doctor',
  'listSeeds',
  'clearSeeds',
  'listRuns',
  'runsOn',
  'loadRun',
  'loadPlan',
  'annotateRun',
  'deleteRun',
  'restoreRun',
  'importRuns',
  'exportRuns',
  'rememberPlan',
  'savePreset',
  'deletePreset',
  'saveWorkload',
  'deleteWorkload',
  'derive',
  'record',
  'stopRecording',
  'pinBaseline',
  'savePlanFile',
  'copyCommand',
  'openPlanFile',
  'openSqlFile',
  'choosePath',
  'setPostgresBin',
  'setMachines',
  'testConnection',
  'useConnection',
  'deleteConnection',
  'copyText',
] as const;
export type Operation = (typeof OPERATIONS)[number];
export type MenuCommand =
  | 'new-workload'
  | 'open-plan'
  | 'save-plan'
  | 'import'
  | 'run'
  | 'stop'
  | 'copy-command'
  | 'save-plan-with-data'
  | 'copy-command-with-data'
  | 'doctor';

export const REQUEST_CHANNEL = 'kilohertz:request';
export const EVENT_CHANNEL = 'kilohertz:event';
