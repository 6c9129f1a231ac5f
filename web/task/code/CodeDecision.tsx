import type { ReactNode } from 'react';
import type { Code } from '../../../contracts/content.ts';
import type { PublishMode } from '../../../contracts/task.ts';
import { count, describeCounts, shorten } from '../../../contracts/wording.ts';
import { useStored } from '../../hooks/stored.ts';
import { withVisibleControls } from '../../ui/text.ts';
import { DecisionBar } from '../DecisionBar.tsx';
import type { StageState } from '../stage-state.ts';
import { CheckMark } from './CheckRow.tsx';

/** Beside the button: how this revision did in its checks, and what approving it will publish. */
export function CodeDecision({ state, code }: { state: StageState; code: Code }): ReactNode {
  const { task } = state;
  const canOpen = task.forge !== null && !!task.base?.branch;
  const [publish, setPublish] = useStored<PublishMode>(
    task.pullRequest ? `${task.id}:publish:${task.revision}` : `${task.id}:publish`,
    task.publish === 'pull-request' && !canOpen ? 'branch' : task.publish,
  );
  const commands = code.checks.filter(({ command, status }) => command !== null || status === 'failed');
  const secrets = [
    ...new Set(code.evidence?.flags.flatMap(({ kind, path }) => (kind === 'secret' ? path : []))),
  ];
  const files = count(code.files.length, 'file');

  const first = canOpen
    ? `opens a pull request of ${files} to ${task.base?.branch}`
    : 'opens a pull request (needs a forge)';
  const opening = task.pullRequest ? `adds a commit to pull request ${task.pullRequest.number}` : first;

  return (
    <DecisionBar state={state} publish={publish}>
      {secrets.length > 0 && publish !== 'none' && (
        <p className="danger">
          Approving publishes what looks like a secret, in{' '}
          {withVisibleControls(shorten(secrets.join(', '), 200))}.
        </p>
      )}
      <div className="row wrap consequences">
        <ul className="row wrap grow" aria-label="Results">
          {commands.map(({ name, status, command, tests, preexisting }) => (
            <li key={name} className="row">
              <CheckMark status={status} />
              <code className="one-line">{withVisibleControls(command ?? name)}</code> {status}
              {tests && ` (${describeCounts(tests)})`}
              {status === 'passed' && !!preexisting?.length && ', with the failures that the base has too'}
            </li>
          ))}
          {commands.length === 0 && (
            <li className="warning">No tests ran: none were detected, and .hula.yml names none.</li>
          )}
        </ul>
        <label className="row">
          Approving
          <select value={publish} onChange={({ target }) => setPublish(target.value as PublishMode)}>
            <option value="pull-request" disabled={!canOpen}>
              {opening}
            </option>
            {!task.pullRequest && <option value="branch">{`pushes ${files} to a new branch`}</option>}
            <option value="none">{task.pullRequest ? 'drops this revision' : 'publishes nothing'}</option>
          </select>
        </label>
      </div>
    </DecisionBar>
  );
}
