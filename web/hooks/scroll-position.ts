import { useEffect } from 'react';
import { keepScrolled } from '../ui/scroll.ts';

const KEY = 'hula:place';

/** False once the user has followed a link. A reload or the back button restores the scroll position. */
let isReturn = true;

/** A browser does this by itself only for a page that it loads. */
export function startPagesAtTop(): void {
  let path = location.pathname;
  window.addEventListener('popstate', () => {
    isReturn = true;
    path = location.pathname;
  });
  // The router sends this.
  window.addEventListener('pushState', () => {
    isReturn = false;
    if (location.pathname !== path) window.scrollTo({ top: 0 });
    path = location.pathname;
  });
}

function readPosition(): number {
  try {
    const { address, top } = JSON.parse(sessionStorage.getItem(KEY) ?? '{}');
    return address === location.href ? top : 0;
  } catch {
    return 0;
  }
}

function writePosition(): void {
  try {
    sessionStorage.setItem(KEY, JSON.stringify({ address: location.href, top: window.scrollY }));
  } catch {
    // Without storage, the page opens at its top.
  }
}

/** Returns to where the user was on this page. The browser tries that before the page has its content. */
export function useScrollRestoration(hasContent: boolean): void {
  useEffect(() => {
    if (!hasContent) return;
    const { pathname } = location;
    const top = isReturn ? readPosition() : 0;
    const stop = top > 0 ? keepScrolled(() => window.scrollTo({ top })) : undefined;

    const listening = new AbortController();
    // A click comes before the link that it follows.
    for (const type of ['scroll', 'click', 'keydown', 'pagehide'])
      window.addEventListener(type, () => location.pathname === pathname && writePosition(), {
        capture: true,
        passive: true,
        signal: listening.signal,
      });
    return () => {
      stop?.();
      listening.abort();
    };
  }, [hasContent]);
}
