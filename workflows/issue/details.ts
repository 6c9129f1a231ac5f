import { workflowInfo } from '@temporalio/workflow';
import { codeBlock, codeSpan, inlineText } from '../../contracts/markdown.ts';
import type { TaskState } from '../../contracts/state.ts';
import { isGate, isQuestion } from '../../contracts/task.ts';
import { count, describeApprovedAnswer } from '../../contracts/wording.ts';

/** The "current details" in the Temporal UI: what awaits a person, and the exact signal that answers it. */
export function describeState(state: TaskState): string {
  return [...describeStatus(state), `[Open this task in HULA](${state.installation.pageUrl})`].join('\n\n');
}

function describeStatus(state: TaskState): string[] {
  const { stage, status, revision, blocked, pullRequest, branch } = state;
  const links = [
    ...(branch ? [`Branch: ${codeSpan(branch)}`] : []),
    ...(pullRequest ? [`Pull request: <${pullRequest.url}>`] : []),
  ];

  if (status === 'done') return [`### Done: ${state.outcome}`, ...links];
  if (state.isQueued) return ['### Queued until a task in progress makes room'];
  if (status === 'working') return [`### Working on the ${stage} stage`, ...links];
  if (blocked && isQuestion(blocked)) {
    return [
      `### The agent has a question at the ${stage} stage`,
      ...blocked.reason.split(/\n+/).map(inlineText),
      ...(blocked.options ?? []).map((option) => `- ${inlineText(option)}`),
      'To answer, or to let the agent decide:',
      codeBlock(signalCommand(state, 'resume', { feedback: 'Your answer' })),
      codeBlock(signalCommand(state, 'resume', {})),
    ];
  }
  if (blocked) {
    const input = { budget: blocked.suggestedBudget };
    return [
      `### Blocked at the ${stage} stage`,
      inlineText(blocked.reason),
      inlineText(blocked.advice),
      codeBlock(signalCommand(state, 'resume', input)),
    ];
  }
  if (!isGate(stage)) return ['### Waiting for the pull request to be merged or closed', ...links];

  const isAnswer = stage === 'plan' && state.hasAnswer;
  return [
    `### Review the ${isAnswer ? 'answer' : stage} (revision ${revision})`,
    ...(state.pendingFiles
      ? [`Approving stands for these files too (revision ${state.pendingFiles}):`, state.filesPreview ?? '']
      : []),
    state.preview,
    ...(isAnswer ? [describeApprovedAnswer(state.setup.ticket && {})] : []),
    ...(stage === 'plan' && state.split ? ['Approving starts a task for each part in its turn.'] : []),
    ...(state.baseBehind ? [`The base is ${count(state.baseBehind, 'commit')} behind its branch.`] : []),
    'To approve, or to ask for changes:',
    codeBlock(signalCommand(state, 'approve', { revision, filesRevision: state.pendingFiles })),
    codeBlock(signalCommand(state, 'revise', { revision, feedback: 'What to change' })),
  ];
}

function signalCommand({ id, installation }: TaskState, name: string, input: object): string {
  const { namespace } = workflowInfo();
  const server = [
    ...(/^(127\.0\.0\.1|localhost):7233$/.test(installation.temporalAddress)
      ? []
      : [`--address ${installation.temporalAddress}`]),
    ...(namespace === 'default' ? [] : [`--namespace ${namespace}`]),
  ];
  const lines = [
    ['temporal workflow signal', ...server].join(' '),
    `-w ${id} --name ${name}`,
    `--input '${JSON.stringify(input)}'`,
  ];
  return lines.join(' \\\n  ');
}
