import { useEffect, useEffectEvent } from 'react';

export function isTyping({ target }: { target: EventTarget | null }): boolean {
  return (
    target instanceof Element && target.matches('textarea, select, input:not([type=checkbox], [type=radio])')
  );
}

/** Ctrl-Enter, or ⌘-Enter on a Mac. On a link it is the browser's. */
export const SUBMIT_KEY = 'Ctrl-Enter';

function nameOf({ key, ctrlKey, metaKey, altKey, repeat, target }: KeyboardEvent): string {
  if (!ctrlKey && !metaKey && !altKey) return key;
  const isOnLink = target instanceof Element && target.matches('a');
  return key === 'Enter' && !altKey && !repeat && !isOnLink ? SUBMIT_KEY : '';
}

/** Single keys and `SUBMIT_KEY`, which do nothing while someone types or a dialog is open. */
export function useShortcuts(actions: Record<string, () => void>): void {
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const name = nameOf(event);
    if (isTyping(event) || document.querySelector('dialog[open]') || !Object.hasOwn(actions, name)) return;
    event.preventDefault();
    actions[name]?.();
  });

  useEffect(() => {
    const listener = (event: KeyboardEvent): void => onKeyDown(event);
    document.addEventListener('keydown', listener);
    return () => document.removeEventListener('keydown', listener);
  }, []);
}
