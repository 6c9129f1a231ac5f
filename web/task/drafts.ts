import { useEffect } from 'react';
import type { Attachment } from '../../contracts/attachments.ts';
import type { Comment } from '../../contracts/commands.ts';
import type { Plan } from '../../contracts/content.ts';
import { latestGate } from '../../contracts/rules.ts';
import type { Gate, Task } from '../../contracts/task.ts';
import { type AttachmentDraft, useAttachmentDraft } from '../attachments/draft.ts';
import { isSame, type Parts } from '../drafts/parts.ts';
import { type SentDraft, sentWhole } from '../drafts/sent.ts';
import { useDraft, writeDraft } from '../drafts/this-tab.ts';
import { readStored, useStored, writeStored } from '../hooks/stored.ts';
import type { StageState } from './stage-state.ts';

/** A comment that is not sent yet, or a sent one whose `resolved` is to change. */
export interface DraftComment extends Comment {
  id: string;
  isNew: boolean;
  quote: string | null;
  /** Of its file. While that is the same, so is the line. */
  fingerprint?: string;
}

export type Answers = Record<string, string>;
type Setter<T> = (value: T | undefined) => void;

const NO_COMMENTS: DraftComment[] = [];
const NO_ANSWERS: Answers = {};

export const DRAFT_KEYS = {
  // By stage, not revision, so that feedback survives another user's decision.
  feedback: (taskId: string, stage: Gate) => `${taskId}:feedback:${stage}`,
  files: (taskId: string, of: Gate | 'hint' | 'issue') => `${taskId}:attachments:${of}`,
  answers: (taskId: string) => `${taskId}:answers`,
  comments: (taskId: string) => `${taskId}:comments`,
  hint: (taskId: string) => `${taskId}:hint`,
  /** Of a revision, or of a stage that is being done by hand. */
  edit: (taskId: string, of: number | Gate) => `${taskId}:edit:${of}`,
};

export function useFeedback(taskId: string, stage: Gate): [string, Setter<string>] {
  return useDraft<string>(DRAFT_KEYS.feedback(taskId, stage), '');
}

export function useFeedbackFiles(taskId: string, stage: Gate): AttachmentDraft {
  return useAttachmentDraft(DRAFT_KEYS.files(taskId, stage));
}

export function useAnswers(taskId: string): [Answers, Setter<Answers>] {
  return useDraft(DRAFT_KEYS.answers(taskId), NO_ANSWERS);
}

export function useDraftComments(taskId: string): [DraftComment[], Setter<DraftComment[]>] {
  return useDraft(DRAFT_KEYS.comments(taskId), NO_COMMENTS);
}

/** Adds a draft, replaces it, or with no comment, removes it. */
export function putDraftComment(taskId: string, id: string, comment?: DraftComment): void {
  const key = DRAFT_KEYS.comments(taskId);
  const drafts = new Map(readStored<DraftComment[]>(key)?.map((draft) => [draft.id, draft]));
  if (comment) drafts.set(id, comment);
  else drafts.delete(id);
  writeDraft(key, [...drafts.values()]);
}

export function dropEmptyDrafts(taskId: string): void {
  const key = DRAFT_KEYS.comments(taskId);
  writeDraft(
    key,
    readStored<DraftComment[]>(key)?.filter(({ text }) => text.trim()),
  );
}

function moveDraft<T extends Parts>(from: string, to: string, join: (there: T, moved: T) => T): void {
  const [moved, there] = [readStored<T>(from), readStored<T>(to)];
  if (!moved) return;
  writeDraft(to, there ? join(there, moved) : moved);
  writeStored(from, undefined);
}

/** Once someone else has resumed the task, a hint that was not sent becomes feedback, where it stays in view. */
export function useUnsentHint({ id, stage, blocked }: Task): void {
  const takesHint = blocked?.code === 'agent-stuck';
  useEffect(() => {
    if (takesHint) return;
    const gate = latestGate(stage);
    moveDraft<string>(DRAFT_KEYS.hint(id), DRAFT_KEYS.feedback(id, gate), (a, b) => `${a}\n\n${b}`);
    moveDraft<Attachment[]>(DRAFT_KEYS.files(id, 'hint'), DRAFT_KEYS.files(id, gate), (a, b) => [...a, ...b]);
  }, [id, stage, takesHint]);
}

/** The stage that the user has begun to do by hand, and has neither saved nor discarded. */
export function useStageByHand(taskId: string): Gate | undefined {
  const [files] = useStored(DRAFT_KEYS.edit(taskId, 'files'), null);
  const [plan] = useStored(DRAFT_KEYS.edit(taskId, 'plan'), null);
  if (files) return 'files';
  return plan ? 'plan' : undefined;
}

function editKey({ task, stage, head }: StageState): string {
  return DRAFT_KEYS.edit(task.id, head?.number ?? stage);
}

/** The user's unsaved edits to a revision. The draft is deleted once it equals the original again. */
export function useEdited<T>(state: StageState, original: T): [T, Setter<T>] {
  const [value, store] = useStored(editKey(state), original);
  return [value, (next) => store(isSame(next, original) ? undefined : next)];
}

function withoutBlankItems({ criteria, assumptions, ...plan }: Plan): Plan {
  const isFilled = (item: string): boolean => item.trim() !== '';
  return { ...plan, criteria: criteria?.filter(isFilled), assumptions: assumptions?.filter(isFilled) };
}

/** The unsaved version of the revision in view, and the numbers of others of its stage that have one. */
export function useUnsaved(state: StageState): {
  content: object | null;
  sent: SentDraft;
  discard(): void;
  elsewhere: number[];
} {
  const { task, stage, head, revisions } = state;
  const [version, store] = useStored<object | null>(editKey(state), null);
  const elsewhere = revisions
    .filter(({ kind, number }) => kind === stage && number !== head?.number)
    .map(({ number }) => number)
    .filter((number) => readStored(DRAFT_KEYS.edit(task.id, number)));
  const content = version && { [stage]: stage === 'plan' ? withoutBlankItems(version as Plan) : version };
  // What is typed during the save becomes an edit of the revision that the save makes.
  const sent = sentWhole(editKey(state), DRAFT_KEYS.edit(task.id, task.revision + 1));
  return { content, sent, discard: () => store(undefined), elsewhere };
}
