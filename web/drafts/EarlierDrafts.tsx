import { type ReactNode, useSyncExternalStore } from 'react';
import {
  onStoredChange,
  readStored,
  SHARED_KEYS,
  SHARED_PREFIX,
  useStored,
  writeStored,
} from '../hooks/stored.ts';
import { Notice } from '../ui/Notice.tsx';

/** The keys of drafts that have no owner. One that would replace a draft of the user's waits until that is sent. */
function claimableKeys(): string[] {
  try {
    return Object.keys(localStorage)
      .filter((name) => name.startsWith(SHARED_PREFIX))
      .map((name) => name.slice(SHARED_PREFIX.length))
      .filter((key) => !SHARED_KEYS.includes(key) && Array.isArray(readStored(key) ?? []));
  } catch {
    return [];
  }
}

function claim(): void {
  for (const key of claimableKeys()) {
    const earlier = JSON.parse(localStorage.getItem(SHARED_PREFIX + key) ?? 'null');
    const own = readStored<unknown[]>(key);
    // Removed first, so that a nearly full store has room for it.
    localStorage.removeItem(SHARED_PREFIX + key);
    if (!writeStored(key, own ? [...earlier, ...own] : earlier))
      localStorage.setItem(SHARED_PREFIX + key, JSON.stringify(earlier));
  }
}

/** Earlier versions did not record who wrote a draft, so nobody gets those without saying that they are theirs. */
export function EarlierDrafts(): ReactNode {
  const [isDeclined, setDeclined] = useStored('declined-earlier-drafts', false);
  const hasAny = useSyncExternalStore(onStoredChange, () => !isDeclined && claimableKeys().length > 0);
  if (!hasAny) return null;

  const actions = (
    <span className="row">
      <button type="button" className="quiet" onClick={() => setDeclined(true)}>
        Not mine
      </button>
      <button type="button" onClick={claim}>
        They are mine
      </button>
    </span>
  );
  return (
    <div className="page earlier-drafts">
      <Notice tone="info" action={actions}>
        This browser holds drafts or viewed marks from an earlier version of HULA, which did not record whose
        they are.
      </Notice>
    </div>
  );
}
