/** What last had the focus, and then each of its ancestors. */
let trail: HTMLElement[] = [];
/** What holds the focus in its place. */
let holder: HTMLElement | undefined;

function trailOf(element: HTMLElement | null): HTMLElement[] {
  return element && element !== document.body ? [element, ...trailOf(element.parentElement)] : [];
}

/** The nearest thing to what had the focus: itself, or else an ancestor, or what has replaced one under its label. */
function findSuccessor(): HTMLElement | undefined {
  const survivor = trail.find((element) => element.isConnected);
  for (const element of trail) {
    const label = element.getAttribute('aria-label');
    const selector = `${element.localName}[aria-label="${CSS.escape(label ?? '')}"]`;
    const found = element.isConnected ? element : label && survivor?.querySelector<HTMLElement>(selector);
    if (found && !found.matches(':disabled') && found.checkVisibility()) return found;
  }
  return undefined;
}

function restore(): void {
  const active = document.activeElement;
  const isLost = active === document.body || active === holder || active?.matches(':disabled');
  const successor = isLost ? findSuccessor() : undefined;
  if (!successor || successor === active) return;

  if (successor.tabIndex < 0 && !successor.hasAttribute('tabindex')) {
    successor.tabIndex = -1;
    successor.toggleAttribute('data-holds-focus', true);
  }
  holder = successor;
  successor.focus({ preventScroll: true });
}

/** When what has the focus is removed or disabled, a browser sends a keyboard user back to the top. This keeps their place. */
export function keepFocus(): void {
  document.addEventListener('focusin', ({ target }) => {
    if (target === holder) return;
    trail = trailOf(target as HTMLElement);
    holder = undefined;
  });
  document.addEventListener('focusout', ({ target }) => {
    if (!(target instanceof HTMLElement) || !target.hasAttribute('data-holds-focus') || !document.hasFocus())
      return;
    target.removeAttribute('data-holds-focus');
    target.removeAttribute('tabindex');
  });
  // A click beside everything gives up the focus on purpose.
  document.addEventListener('pointerdown', ({ target }) => {
    if (!trail[0]?.contains(target as Node)) trail = [];
    holder = undefined;
  });
  new MutationObserver(restore).observe(document.body, {
    childList: true,
    subtree: true,
    attributeFilter: ['disabled'],
  });
}
