import { GitCompare } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { actorLabel, SYSTEM_ACTOR } from '../../contracts/events.ts';
import { withQuery } from '../data/client.ts';
import { readStored, writeStored } from '../hooks/stored.ts';
import { setParameters } from '../hooks/url.ts';
import { Time } from '../ui/Time.tsx';
import type { StageState } from './stage-state.ts';

export function RevisionBar({ state, from }: { state: StageState; from: number | undefined }): ReactNode {
  const { task, stage, head, revisions, events } = state;
  if (!head) return null;
  const ofStage = revisions.filter(({ kind }) => kind === stage).reverse();
  const others = ofStage.filter(({ number }) => number !== head.number);
  const approval = events.findLast(({ type, data }) => type === 'approved' && data.revision === head.number);

  return (
    <div className="row wrap revision-bar">
      {others.length === 0 ? (
        <h2>Revision {head.number}</h2>
      ) : (
        <>
          <select
            aria-label="Revision"
            value={head.number}
            onChange={({ target }) => navigate(withQuery(location.pathname, { revision: target.value }))}
          >
            {ofStage.map(({ number }) => (
              <option key={number} value={number}>{`Revision ${number}`}</option>
            ))}
          </select>
          <select
            aria-label="Compare with"
            value={from ?? ''}
            onChange={({ target }) => setParameters({ from: target.value, attempt: undefined })}
          >
            <option value="">{stage === 'code' ? 'against the base' : 'on its own'}</option>
            {others.map(({ number }) => (
              <option key={number} value={number}>{`against revision ${number}`}</option>
            ))}
          </select>
        </>
      )}
      {head.superseded && <span className="badge warning">Superseded</span>}
      {approval && <span className="badge success">Approved by {actorLabel(approval)}</span>}
      <small>
        by {head.author === SYSTEM_ACTOR ? 'HULA' : head.author}, <Time at={head.createdAt} />
      </small>
      {from === undefined && (
        <SinceLastViewed storageKey={`${task.id}:looked:${stage}`} number={head.number} />
      )}
    </div>
  );
}

/** Offers the comparison with the newest earlier revision that this browser has shown. */
function SinceLastViewed({ storageKey, number }: { storageKey: string; number: number }): ReactNode {
  const [lastViewed] = useState(() => readStored<number[]>(storageKey)?.findLast((seen) => seen < number));
  useEffect(() => {
    writeStored(
      storageKey,
      [...new Set(readStored<number[]>(storageKey)).add(number)].sort((a, b) => a - b),
    );
  }, [storageKey, number]);

  if (!lastViewed) return null;
  return (
    <button
      type="button"
      className="small offer"
      onClick={() => setParameters({ from: lastViewed, attempt: undefined })}
    >
      <GitCompare /> Show what changed since you saw revision {lastViewed}
    </button>
  );
}
