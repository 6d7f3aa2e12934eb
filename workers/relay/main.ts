// The relay's thread. It never returns to the event loop, so a message to it comes with a write that wakes it.
import { closeSync, readSync } from 'node:fs';
import { parentPort, receiveMessageOnPort, workerData } from 'node:worker_threads';
import { clockMs } from '../../core/base/clock.ts';
import type { FromRelay, ToRelay } from '../../core/contracts/relay.ts';
import { systemCalls, type SystemCalls } from '../runtime/system-calls.ts';
import { Copies } from './copies.ts';
import { CLOSE_ON_EXEC, Epoll, READABLE } from './epoll.ts';
import { Relay } from './relay.ts';

const WAKE = -1;
/** A process cannot end while one of its threads is inside a call. */
const LONGEST_WAIT_MS = 50;
const port = parentPort!;

function run(calls: SystemCalls): void {
  const [epoll, copies] = [new Epoll(calls), new Copies(port, workerData as Int32Array)];
  const relay = new Relay(calls, epoll, copies);
  const wakeDescriptor = calls.createEvent(0, CLOSE_ON_EXEC);
  epoll.watch(wakeDescriptor, READABLE, WAKE);
  port.postMessage({ wakeDescriptor } satisfies FromRelay);

  /** Returns whether to go on. */
  function readMessages(): boolean {
    readSync(wakeDescriptor, Buffer.alloc(8));
    for (let received; (received = receiveMessageOnPort(port));) {
      const message = received.message as ToRelay;
      if (message === 'end') return false;
      if (message === 'stop-copying') copies.isOn = false;
      else relay.add(message);
    }
    return true;
  }

  for (let goesOn = true; goesOn; copies.sendIfDue(goesOn ? clockMs() : Infinity)) {
    for (let index = 0, ready = epoll.wait(LONGEST_WAIT_MS); index < ready; index++) {
      if (epoll.keyAt(index) === WAKE) goesOn = readMessages();
      else relay.serve(epoll.keyAt(index));
    }
  }
  closeSync(epoll.descriptor);
}

const calls = systemCalls();
if (calls) run(calls);
else port.postMessage({ wakeDescriptor: undefined } satisfies FromRelay);
