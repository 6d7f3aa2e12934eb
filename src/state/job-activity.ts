import { onAppEvent } from '../api.ts';
import { Store } from './store.ts';

/** What a job that a dialog started, such as "Try once", is doing now. */
export const jobActivityStore = new Store('');

onAppEvent('job', ({ activity }) => jobActivityStore.set(activity));
