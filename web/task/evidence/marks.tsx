import type { ReactNode } from 'react';
import { CONCERN_LABELS, type Concern } from '../../../contracts/summary.ts';
import { setParameters } from '../../hooks/url.ts';
import { withVisibleControls } from '../../ui/text.ts';

export const TONES: Record<Concern['kind'], string> = {
  check: 'danger',
  flag: 'warning',
  finding: 'info',
  earlier: 'info',
  plan: 'warning',
  untested: 'warning',
  undecided: '',
};

/** Links to the line, which the file's card then brings into view. */
export function showInDiff({ path = '', line, side }: Concern): void {
  setParameters({ file: path, line, side: side === 'old' ? side : undefined });
  document.querySelector(`[data-path="${CSS.escape(path)}"]`)?.scrollIntoView();
}

/** A concern as it stands on the diff, below its line. */
export function Mark({ concern: { kind, text } }: { concern: Concern }): ReactNode {
  return (
    <p className="line-mark" role="note">
      <span className={`badge ${TONES[kind]}`}>{CONCERN_LABELS[kind]}</span> {withVisibleControls(text)}
    </p>
  );
}
