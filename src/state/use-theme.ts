import { useSyncExternalStore } from 'react';

const darkness = matchMedia('(prefers-color-scheme: dark)');

function subscribe(listener: () => void): () => void {
  darkness.addEventListener('change', listener);
  return () => darkness.removeEventListener('change', listener);
}

export const useThemeName = (): 'light' | 'dark' =>
  useSyncExternalStore(subscribe, () => (darkness.matches ? 'dark' : 'light'));
