#!/usr/bin/env node
import { fileURLToPath } from 'node:url';
import { continueAs } from './runtime.mjs';

continueAs(fileURLToPath(new URL('../dist/cli.js', import.meta.url)), process.argv.slice(2));
