import { useEffect, useEffectEvent } from 'react';

export function isTyping({ target }: { target: EventTarget | null }): boolean {
  return (
    target instanceof Element && target.matches('textarea, select, input:not([type=checkbox], [type=radio])')
  );
}

/** Single keys, which do nothing while someone types or a dialog is open. */
export function useShortcuts(actions: Record<string, () => void>): void {
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const isCombined = event.ctrlKey || event.metaKey || event.altKey;
    if (isCombined || isTyping(event) || document.querySelector('dialog[open]')) return;
    if (!Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key]?.();
  });

  useEffect(() => {
    const listener = (event: KeyboardEvent): void => onKeyDown(event);
    document.addEventListener('keydown', listener);
    return () => document.removeEventListener('keydown', listener);
  }, []);
}
