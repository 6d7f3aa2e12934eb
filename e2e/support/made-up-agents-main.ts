// Is a made-up agent to everyone who connects to the socket file that it is given. Each has four busy threads.
import { createServer } from 'node:net';
import { keepInTouch } from '../../engine/agents/heartbeat.ts';
import { offerEngine } from '../../engine/agents/stream.ts';
import { madeUpAgent, resultOf } from './made-up-agents.ts';
import { histogramOf } from './made-up.ts';

// From 0.1 ms to 5 ms, with every bucket between them used.
const latency = histogramOf(...Array.from({ length: 1000 }, (_, step) => [0.1 * 50 ** (step / 1000), 10]));
const result = resultOf(latency, { timeline: { stepMs: 1000 / 30, ops: Array(30).fill(latency.count / 30) } });

let skewMs = 0;
createServer((socket) => {
  offerEngine(undefined, socket, socket, madeUpAgent((skewMs += 1e6), Array(4).fill(result)));
  keepInTouch(socket, socket, () => socket.destroy());
}).listen(process.argv[2], () => console.error('Listening'));
process.stdin.resume().on('close', () => process.exit());
