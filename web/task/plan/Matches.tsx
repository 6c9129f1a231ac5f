import type { ReactNode } from 'react';
import type { PlanStep } from '../../../contracts/content.ts';
import { describeMatches } from '../../../contracts/wording.ts';
import { Path } from '../../ui/Path.tsx';
import { withVisibleControls } from '../../ui/text.ts';

/** The files that a step's pattern matches, if it has one. */
export function Matches({ step, written }: { step: PlanStep; written?: Set<string> }): ReactNode {
  if (!step.files?.length) return null;
  return (
    <details className="matches">
      <summary>{withVisibleControls(describeMatches(step))}</summary>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard has to reach it */}
      <ul className="log" aria-label={`Files that match ${step.path}`} tabIndex={0}>
        {step.files.map((path) => (
          <li key={path}>
            <Path path={path} /> {written?.has(path) && <span className="success">written</span>}
          </li>
        ))}
      </ul>
    </details>
  );
}
