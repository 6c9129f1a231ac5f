function isControl(target: EventTarget | null): boolean {
  return target instanceof Element && target.closest('button:not([data-repeats]), a[href]') !== null;
}

function drop(event: Event): void {
  event.preventDefault();
  event.stopPropagation();
}

/**
 * The second click of a double-click, like a held Enter, would act again, or on whatever has taken the first
 * control's place. A button that is meant to be clicked in quick succession has `data-repeats`.
 */
export function ignoreRepeats(): void {
  window.addEventListener(
    'click',
    (event) => event.detail > 1 && isControl(event.target) && drop(event),
    true,
  );
  window.addEventListener(
    'keydown',
    (event) => event.repeat && event.key === 'Enter' && isControl(event.target) && drop(event),
    true,
  );
}
