import { latestGate } from '../../contracts/rules.ts';
import { GATES, isGate, isQuestion, onlyPlans, type Task } from '../../contracts/task.ts';
import { shellWord } from '../../lib/system/shell.ts';
import { colour, columns, command, plain } from '../terminal.ts';

type Suggestion = [command: string, purpose: string];

/** The commands that make sense now, ready to type. */
export function renderNext(task: Task): string {
  const group: Suggestion[] = task.group ? [[command(`group show ${task.group}`), 'see all the parts']] : [];
  const rows = [...suggest(task), ...group].map(([words, purpose]) => [
    plain(words),
    colour.dim(`# ${purpose}`),
  ]);
  return [colour.bold('Next'), ...columns(rows).map((line) => `  ${line}`)].join('\n');
}

function suggest(task: Task): Suggestion[] {
  const { id, status, stage, branch } = task;
  const hula = (name: string, flags = ''): string => command(`${name} ${id} ${flags}`.trim());

  if (task.queuePosition)
    return [
      [hula('show', '--follow'), 'wait for its turn'],
      [hula('assign', '--priority urgent'), 'move it up'],
    ];
  if (status === 'working') return [[hula('show', '--follow'), 'watch it work']];
  if (isQuestion(task.blocked)) return waysToAnswer(task, hula);
  if (status === 'blocked') return [...waysOutOfBlock(task, hula), [hula('cancel'), 'give up']];
  if (status === 'review' && isGate(stage)) return choicesAtGate(task, hula);
  if (status === 'review')
    return [
      [hula('wake'), 'look at the pull request now'],
      [hula('revise', '"what to change"'), 'add a commit to it'],
    ];

  const timeline: Suggestion = [hula('log'), 'read the timeline'];
  if (branch && task.outcome === 'branched') {
    const fetch = task.repo.startsWith('/') ? '' : 'git fetch && ';
    const raise: Suggestion[] =
      task.forge && !task.pullRequest ? [[hula('pull-request'), 'once the branch is finished']] : [];
    return [
      [`${fetch}git switch ${shellWord(branch)}`, 'in your copy of the repository'],
      ...raise,
      timeline,
    ];
  }
  return task.code && !branch
    ? [[`${hula('diff')} | git apply`, 'take the change by hand'], timeline]
    : [timeline];
}

function choicesAtGate(task: Task, hula: (name: string, flags?: string) => string): Suggestion[] {
  const { stage, revision, checks, hasAnswer, pendingFiles } = task;
  const subject = hasAnswer ? 'answer' : stage;
  const earlier = onlyPlans(task) ? undefined : GATES[GATES.indexOf(latestGate(stage)) - 1];
  const failed = checks.find(({ status, log }) => status !== 'passed' && log);

  const choices: (Suggestion | undefined)[] = [
    [
      hula('approve', `--revision ${revision}${pendingFiles ? ` --files-revision ${pendingFiles}` : ''}`),
      effectOfApproval(task),
    ],
    [hula('revise', '"what to change"'), `have the ${subject} done again`],
    [hula('edit'), `change the ${subject} yourself, in $EDITOR`],
    stage === 'code' ? [hula('checkout'), 'finish it in your own clone'] : undefined,
    task.changedIssue
      ? [hula('edit', '--refresh'), 'the issue was edited in the tracker: take its new text']
      : undefined,
    earlier && [hula('revise', `--stage ${earlier} "why"`), 'go back'],
    failed && [hula('log', `--check ${shellWord(failed.name)}`), 'read its output'],
  ];
  return choices.filter((choice) => choice !== undefined);
}

function effectOfApproval({ stage, hasAnswer, ticket, startsParts }: Task): string {
  if (startsParts) return 'start the parts';
  if (hasAnswer) return ticket ? 'post the answer, and end the task' : 'end the task with this answer';
  return stage === 'code' ? 'publish this' : 'go on';
}

function waysToAnswer({ blocked }: Task, hula: (name: string, flags?: string) => string): Suggestion[] {
  const option: Suggestion[] = blocked?.options?.length ? [[hula('answer', '1'), 'choose an option']] : [];
  return [
    ...option,
    [hula('answer', '"your answer"'), 'answer in your own words'],
    [hula('resume'), 'let the agent decide'],
  ];
}

function waysOutOfBlock({ blocked }: Task, hula: (name: string, flags?: string) => string): Suggestion[] {
  const limits = Object.entries(blocked?.suggestedBudget ?? {}).map(([name, limit]) => `--${name} ${limit}`);
  if (limits.length > 0) return [[hula('resume', limits.join(' ')), 'double the limit']];

  const resume: Suggestion = [hula('resume'), 'once that is done'];
  if (blocked?.code === 'base-not-found')
    return [[hula('edit', '--base BRANCH'), 'choose another base'], resume];
  if (blocked?.code === 'files-not-found') return [[hula('edit', '--add PATH'), 'name the right files']];
  if (blocked?.code === 'plan-unusable')
    return [[hula('revise', '--stage plan "what to change"'), 'go back']];
  return [resume];
}
