import { CircleCheck, CircleHelp, CircleX, Sparkles } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Code } from '../../../contracts/content.ts';
import type { Criterion } from '../../../contracts/evidence.ts';
import {
  accountOf,
  CONCERN_LABELS,
  type Concern,
  CRITERION_LABELS,
  concernsOf,
  describeChecksRun,
  describeFurtherWork,
  describeShowing,
  placeOfConcern,
  SHOWING_CAVEAT,
} from '../../../contracts/summary.ts';
import { diffstat, oneLine, shorten } from '../../../contracts/wording.ts';
import { Disclosure } from '../../ui/Disclosure.tsx';
import { Log } from '../../ui/Log.tsx';
import { Markdown } from '../../ui/Markdown.tsx';
import { withVisibleControls } from '../../ui/text.ts';
import { showInDiff, TONES } from './marks.tsx';
import { Screenshots } from './Screenshots.tsx';

const FIRST_CONCERNS = 5;
const SHOWN_CHARACTERS = 120;

const ICONS = {
  shown: [CircleCheck, 'success'],
  'not-met': [CircleX, 'danger'],
  'not-verified': [CircleHelp, 'muted'],
} as const;

export function Summary({ code }: { code: Code }): ReactNode {
  const { criteria = [], screenshots = [] } = code.evidence ?? {};
  const concerns = concernsOf(code);
  const [label, account] = accountOf(code) ?? [];
  const [showsAll, setShowsAll] = useState(false);
  const shown = showsAll ? concerns : concerns.slice(0, FIRST_CONCERNS);

  return (
    <section aria-label="Summary">
      <dl className="card rows reading summary">
        <div>
          <dt>What changed</dt>
          <dd className="stack tight">
            {account && !code.notes && <small>{label}:</small>}
            {account && (
              <section className="row top account" aria-label="What the model says">
                <Sparkles className="info" aria-label="The model says" />
                <Markdown text={account} />
              </section>
            )}
            <span className={account ? 'muted' : undefined}>{diffstat(code.files)}</span>
          </dd>
        </div>
        {concerns.length > 0 && (
          <div>
            <dt>Look first</dt>
            <dd>
              <ul className="stack tight" aria-label="Where to look first">
                {shown.map((concern) => (
                  <ConcernRow key={placeOfConcern(concern) + concern.text} concern={concern} code={code} />
                ))}
              </ul>
              {shown.length < concerns.length && (
                <button type="button" className="link" onClick={() => setShowsAll(true)}>
                  Show {concerns.length - shown.length} more
                </button>
              )}
            </dd>
          </div>
        )}
        {criteria.length > 0 && (
          <div>
            <dt>Criteria</dt>
            <dd>
              <ul className="stack tight" aria-label="Criteria">
                {criteria.map((criterion) => (
                  <CriterionRow key={criterion.text} criterion={criterion} />
                ))}
              </ul>
              {criteria.some(({ status }) => status === 'shown') && <small>{SHOWING_CAVEAT}</small>}
            </dd>
          </div>
        )}
        <div>
          <dt>What was run</dt>
          <dd>
            {[describeChecksRun(code), ...describeFurtherWork(code)].map((text) => (
              <p key={text}>{withVisibleControls(text)}</p>
            ))}
          </dd>
        </div>
        {screenshots.length > 0 && (
          <div>
            <dt>Screenshots</dt>
            <dd className="stack">
              <Screenshots screenshots={screenshots} />
            </dd>
          </div>
        )}
      </dl>
    </section>
  );
}

function CriterionRow({ criterion }: { criterion: Criterion }): ReactNode {
  const { text, status, note, command, output } = criterion;
  const [Icon, usual] = ICONS[status];
  // Green is for a command that the change makes pass.
  const tone = status === 'shown' && criterion.baseFailure !== 'test' ? 'muted' : usual;
  const [isOpen, setOpen] = useState(false);
  return (
    <li>
      <div className="row top">
        <Icon className={tone} />
        <p className="grow">
          {withVisibleControls(text)} <small className={`status ${tone}`}>{CRITERION_LABELS[status]}</small>
          {status === 'shown' && command && (
            <small>
              <code>{withVisibleControls(shorten(oneLine(command), SHOWN_CHARACTERS))}</code>{' '}
              {describeShowing(criterion)}.
            </small>
          )}
          {status !== 'shown' && note && <small>{withVisibleControls(note)}</small>}
        </p>
        {command && (
          <Disclosure name="How" label={`How this was tried: ${text}`} isOpen={isOpen} onChange={setOpen} />
        )}
      </div>
      {isOpen && command && (
        <div className="stack tight showing">
          <pre className="mono">{withVisibleControls(command)}</pre>
          {status === 'shown' && note && <small>The model says: {withVisibleControls(note)}</small>}
          {output && <Log hash={output} label={`Output of ${command}`} />}
        </div>
      )}
    </li>
  );
}

function ConcernRow({ concern, code }: { concern: Concern; code: Code }): ReactNode {
  const place = withVisibleControls(placeOfConcern(concern));
  return (
    <li>
      <span className={`badge ${TONES[concern.kind]}`}>{CONCERN_LABELS[concern.kind]}</span>{' '}
      {code.files.some(({ path }) => path === concern.path) ? (
        <button type="button" className="link mono" onClick={() => showInDiff(concern)}>
          {place}
        </button>
      ) : (
        <span className="mono">{place}</span>
      )}{' '}
      {withVisibleControls(concern.text)}
    </li>
  );
}
