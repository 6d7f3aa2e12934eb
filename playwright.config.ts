import { join } from 'node:path';
import { defineConfig } from '@playwright/test';

// The tests start the command line hundreds of times, and compiling it is a fifth of a short run.
process.env.NODE_COMPILE_CACHE = join(import.meta.dirname, 'test-results', 'compile-cache');

export default defineConfig({
  testDir: 'e2e',
  outputDir: 'test-results/playwright',
  // No test asserts a speed, and many spend their time waiting, so they outnumber two cores.
  workers: 6,
  fullyParallel: true,
  // Node strips the source's types itself, in a fraction of Babel's time.
  build: { external: [join(import.meta.dirname, '{core,workers,engine,derive,record,cli,electron,scripts}/**')] },
  timeout: 180_000,
  expect: { timeout: 30_000 },
  forbidOnly: true,
  snapshotPathTemplate: '{testDir}/golden/{arg}{ext}',
  updateSnapshots: process.env.UPDATE_GOLDEN ? 'changed' : 'none',
  reporter: [['list'], ['json', { outputFile: 'test-results/playwright.json' }]],
});
