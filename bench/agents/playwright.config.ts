import { defineConfig } from '@playwright/test';
import accuracy from '../accuracy/playwright.config.ts';

export default defineConfig({ ...accuracy, outputDir: '../../test-results/agents' });
