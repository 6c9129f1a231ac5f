const SETTLED_MS = 2_000;
const USER_EVENTS = ['wheel', 'touchstart', 'pointerdown', 'keydown'];

let keeping: AbortController | undefined;

/**
 * Scrolls, and again while the page is rendered and changes its height. It lets go once the page has settled, the
 * user does anything, or the function that it returns is called.
 */
export function keepScrolled(scroll: () => void): () => void {
  keeping?.abort();
  const controller = new AbortController();
  keeping = controller;
  const stop = (): void => controller.abort();

  let timer: number | undefined;
  const observer = new ResizeObserver(() => {
    scroll();
    clearTimeout(timer);
    timer = window.setTimeout(stop, SETTLED_MS);
  });
  scroll();
  observer.observe(document.body);
  controller.signal.addEventListener('abort', () => observer.disconnect());
  for (const type of USER_EVENTS)
    window.addEventListener(type, stop, { capture: true, passive: true, signal: controller.signal });
  return stop;
}

export function keepInView(element: Element | null | undefined, block: ScrollLogicalPosition): void {
  if (element) keepScrolled(() => element.scrollIntoView({ block }));
}

/** Scrolls no further than it takes to show the element. */
export function reveal(element: Element | null): void {
  element?.scrollIntoView({ block: 'nearest' });
}

/** A ref for a bar that sticks to the bottom of the window, so that nothing is scrolled to behind it. */
export function reserveBottom(bar: HTMLElement): () => void {
  const { style } = document.documentElement;
  const observer = new ResizeObserver(() => {
    const isStuck = getComputedStyle(bar).position === 'sticky';
    style.setProperty('--reserved-bottom', `${isStuck ? bar.offsetHeight : 0}px`);
  });
  observer.observe(bar);
  return () => {
    observer.disconnect();
    style.removeProperty('--reserved-bottom');
  };
}
