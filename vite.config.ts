import { join } from 'node:path';
import react from '@vitejs/plugin-react';
import { defineConfig } from 'vitest/config';
import { UNIT_TESTS } from './scripts/tools.ts';

export default defineConfig({
  root: join(import.meta.dirname, 'src'),
  base: './',
  plugins: [react()],
  build: {
    outDir: '../dist/window',
    emptyOutDir: true,
    target: 'chrome140',
    chunkSizeWarningLimit: 2000,
    assetsInlineLimit: 0,
  },
  test: {
    root: import.meta.dirname,
    include: [UNIT_TESTS],
    maxWorkers: '100%',
    // Loading the modules again for each file takes as long as the tests do.
    isolate: false,
    unstubEnvs: true,
    testTimeout: 120_000,
    hookTimeout: 60_000,
  },
});
