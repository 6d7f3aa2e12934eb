// The command line and Electron import nothing else of the engine. Whatever loads the machine or runs
// SQL goes through `EngineClient`. The rest is the history, the user's files, and facts about this machine.
export { builtInPresets, builtInWorkloads } from './documents/catalog.ts';
export { exportContents, svgToPng } from './documents/export.ts';
export { checkDestination, makeWritableFolder, readIfThere, readText, writeAtomically } from './documents/files.ts';
export { noteDatabase, noteInput } from './documents/inputs.ts';
export { readSetup } from './documents/named-files.ts';
export { readPlanFile } from './documents/plan-file.ts';
export { readRunFile } from './documents/run-file.ts';
export { Sharing, withDataRestored, type Shared } from './documents/sharing.ts';
export { EngineClient, type User } from './client.ts';
export { History } from './history/history.ts';
export { Library } from './history/library.ts';
export { HOST, VERSION } from './os/machine.ts';
export { removeLeftovers } from './os/scratch.ts';
export { bundlePath, homePath, PACKAGE_ROOT, userPath } from './paths.ts';
export { findPgbench, findPrograms, installAdvice } from './postgres/programs.ts';
export { endThreads } from './sampling/threads.ts';
export { listKeptSeeds } from './stores/kept-seeds.ts';
