import { FileQuestion } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { Link } from 'wouter';
import { currentWork } from '../../contracts/events.ts';
import { type Gate, isGate, isQuestion, type Task } from '../../contracts/task.ts';
import { hasCode, taskPath, withQuery } from '../data/client.ts';
import { type LiveTask, useLiveTask } from '../data/live-task.ts';
import { canWrite } from '../data/queries.ts';
import { useTitle } from '../hooks/title.ts';
import { numberIn, setParameters, useParameters } from '../hooks/url.ts';
import { TaskLessons, useLessonProposals } from '../lessons/TaskLessons.tsx';
import { WaitingRecipe } from '../recipes/WaitingRecipe.tsx';
import { Empty } from '../ui/Empty.tsx';
import { Loaded } from '../ui/Loaded.tsx';
import { Notice, Offline } from '../ui/Notice.tsx';
import { Blocked } from './Blocked.tsx';
import { ChangedIssue } from './ChangedIssue.tsx';
import { useFeedback, useStageByHand, useUnsentHint } from './drafts.ts';
import { Header } from './Header.tsx';
import { IssueView } from './IssueView.tsx';
import { Question } from './Question.tsx';
import { Result } from './Result.tsx';
import { StageView } from './StageView.tsx';
import { Stepper, type View } from './Stepper.tsx';
import { SurveyCard } from './SurveyCard.tsx';
import { stageStateOf } from './stage-state.ts';
import { Timeline } from './Timeline.tsx';
import { UpdateNotice } from './UpdateNotice.tsx';
import { Working } from './Working.tsx';

export function TaskPage({ id }: { id: string }): ReactNode {
  const query = useLiveTask(id);
  useTitle(query.data?.task.title ?? 'Task');

  if (hasCode(query.error, 'task-not-found')) return <Missing title="There is no such task" back="/" />;
  return (
    <>
      <Loaded query={query}>{(live) => <TaskScreen live={live} />}</Loaded>
      {query.data && (query.isRefetchError || query.failureCount > 0) && <Offline />}
    </>
  );
}

/**
 * With no revision in the URL, the page follows the task's progress. When a gate opens, its revision is
 * pinned in the URL, so that later updates do not navigate away from it. Nor does it leave a stage that the user
 * is doing by hand, or is typing a hint for.
 */
function TaskScreen({ live }: { live: LiveTask }): ReactNode {
  const { task, revisions } = live;
  useLessonProposals(live);
  const parameters = useParameters();
  // The original issue is revision 0.
  const requested = parameters.get('revision') === '0' ? 0 : numberIn(parameters, 'revision');
  const side = (['issue', 'publish', 'timeline'] as const).find((name) => name === parameters.get('view'));

  useUnsentHint(task);
  const isFollowing = !side && requested === undefined && task.status !== 'done';
  const stageByHand = useStageByHand(task.id);
  const [hintStage, setHintStage] = useState<Gate>();
  const [hint] = useFeedback(task.id, hintStage ?? 'files');
  if (hintStage && (!hint || !isFollowing)) setHintStage(undefined);
  const held = isFollowing ? (stageByHand ?? hintStage) : undefined;

  const isAtGate = task.status === 'review' && isGate(task.stage);
  const number = side ? undefined : (requested ?? (isAtGate && !held ? task.revision : undefined));
  const head = revisions.find((revision) => revision.number === number);
  const pinned = head?.number;
  useEffect(() => {
    if (pinned !== undefined && requested === undefined) setParameters({ revision: pinned });
  }, [pinned, requested]);

  const followed = isGate(task.stage) && task.status !== 'done' ? task.stage : 'publish';
  const view: View = side ?? held ?? (head ? (isGate(head.kind) ? head.kind : 'issue') : followed);

  function content(): ReactNode {
    if (view === 'timeline') return <Timeline events={live.events} />;
    if (view === 'issue') return <IssueView live={live} number={head?.number} />;
    if (requested !== undefined && !head)
      return <Missing title={`There is no revision ${requested}`} back={taskPath(task.id)} />;
    if (held && stageByHand)
      return <StageView key={held} state={{ ...stageStateOf(live, held, undefined), canEdit: canWrite() }} />;
    if (!head && (held || task.status === 'working' || isAtGate))
      return <Working live={live} hintStage={held} onHint={setHintStage} />;
    if (!head && isQuestion(task.blocked)) return <Timeline events={currentWork(live.events).recent} />;
    if (view === 'publish') return <Result live={live} />;
    return task.base && <StageView key={pinned ?? view} state={stageStateOf(live, view, head)} />;
  }

  return (
    <div className="task stack">
      <Header task={task} />
      <Stepper live={live} view={view} />
      {head && <UpdateNotice key={`news ${head.number}`} live={live} />}
      {task.blocked &&
        (isQuestion(task.blocked) ? (
          <Question key={task.waitingSince} task={task} question={task.blocked} />
        ) : (
          <Blocked key={task.waitingSince} task={task} blocked={task.blocked} />
        ))}
      {!canWrite() && (isAtGate || task.blocked) && (
        <Notice tone="info">
          This task waits for a reviewer. As a viewer, you can read it and not decide.
        </Notice>
      )}
      {task.changedIssue && task.status !== 'done' && <ChangedIssue live={live} issue={task.changedIssue} />}
      {task.status !== 'done' && <WaitingRecipe task={task} />}
      {held && <MovedOn task={task} stage={held} isByHand={!!stageByHand} />}
      {content()}
      {view === 'publish' && task.status === 'done' && <TaskLessons taskId={task.id} />}
      {view === 'publish' &&
        task.status === 'done' &&
        task.revision > 0 &&
        task.review.length > 0 &&
        canWrite() && <SurveyCard taskId={task.id} />}
    </div>
  );
}

/** Says where the task is, while the page stays with what the user is writing. */
function MovedOn({ task, stage, isByHand }: { task: Task; stage: Gate; isByHand: boolean }): ReactNode {
  const isAtGate = task.status === 'review' && isGate(task.stage);
  if (task.stage === stage && !isAtGate && (!isByHand || task.status === 'blocked')) return null;
  const review = isAtGate && (
    <Link href={withQuery(taskPath(task.id), { revision: task.revision })} className="button">
      Review revision {task.revision}
    </Link>
  );
  return (
    <div role="status">
      <Notice tone="info" action={review}>
        The task has gone on. What you are writing is kept
        {isByHand && task.status === 'working' && ', and can be saved when the task next waits'}.
      </Notice>
    </div>
  );
}

function Missing({ title, back }: { title: string; back: string }): ReactNode {
  return (
    <Empty icon={FileQuestion} title={title}>
      <Link href={back} className="button">
        {back === '/' ? 'Go to the inbox' : 'Go to the latest'}
      </Link>
    </Empty>
  );
}
