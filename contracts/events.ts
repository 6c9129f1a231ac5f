import { z } from 'zod';
import { attachmentSchema } from './attachments.ts';
import { commentSchema } from './commands.ts';
import { GATES } from './task.ts';

export const EVENT_TYPES = [
  'created',
  'base-pinned',
  'step',
  'model-call',
  'tool-call',
  'note',
  'revision',
  'review-requested',
  'approved',
  'revised',
  'edited',
  'asked',
  'explained',
  'issue-changed',
  'refused',
  'reminder',
  'blocked',
  'resumed',
  'pushed',
  'pull-request-opened',
  'done',
] as const;
export type EventType = (typeof EVENT_TYPES)[number];

export const SYSTEM_ACTOR = 'hula';
export const POLICY_ACTOR = 'policy';
export const UNNAMED_ACTOR = 'unknown';

export const eventSchema = z.object({
  id: z.int().describe('Counts up from 1 within the task'),
  at: z.string(),
  type: z.enum(EVENT_TYPES),
  actor: z.string(),
  verified: z.boolean().describe('False where the actor is only what a direct signal claimed'),
  commandId: z.string().nullable().describe('The `id` of the command that caused it'),
  text: z.string(),
  data: z.record(z.string(), z.unknown()),
});
export type TaskEvent = z.infer<typeof eventSchema>;

/** The `data` of an `approved` or `revised` event, from which the steps read a reviewer's feedback. Limits apply only on the way in. */
export const decisionSchema = z.object({
  stage: z.enum(GATES),
  revision: z.int(),
  feedback: z.string(),
  comments: z.array(
    commentSchema.extend({
      id: z.string().optional(),
      path: z.string(),
      line: z.number().optional(),
      text: z.string(),
    }),
  ),
  attachments: z.array(attachmentSchema).optional(),
});
export type Decision = z.infer<typeof decisionSchema>;

/** The `data` of a `resumed` event that follows a question, or that has feedback. */
export const resumptionSchema = decisionSchema
  .pick({ stage: true, revision: true, attachments: true })
  .extend({ feedback: z.string().default(''), question: z.string().optional() });
export type Resumption = z.infer<typeof resumptionSchema>;

/** Who sent a command, as far as the workflow can tell. The store decides whether that is verified. */
export interface Sender {
  actor: string;
  command: string;
  commandId: string | null;
}

export function senderOf(command: string, { id, actor }: { id?: string; actor?: string }): Sender {
  return { command, actor: actor ?? UNNAMED_ACTOR, commandId: id ?? null };
}

export interface NewEvent {
  /** A second event with the same key is dropped, which makes retries harmless. */
  key: string;
  type: EventType;
  text: string;
  data?: Record<string, unknown>;
  /** A plain name is an actor that HULA itself vouches for. */
  sender?: Sender | string;
}

/** What actors are compared by: `Jane Doe [5b10ac] (jira)` is `5b10ac (jira)`. */
export function accountOf(actor: string): string {
  return actor.replace(/^.* \[(.*)\](?= \([\w-]+\)$)/, '$1').toLowerCase();
}

export function actorLabel({ actor, verified }: Pick<TaskEvent, 'actor' | 'verified'>): string {
  return verified ? actor : `${actor} (unverified)`;
}

/** Code that the model has written, before its checks have made it a revision. */
export interface Written {
  paths: string[];
  patch: string;
}

/** What has been written since the last revision or decision, if anything. */
export function latestWritten(events: TaskEvent[]): Written | undefined {
  const last = events.findLast(
    ({ type, data }) => data.written || ['revision', 'revised', 'edited'].includes(type),
  );
  return last?.data.written as Written | undefined;
}

/** The code revision that was pushed last, or before any push, approved last. A round that was dropped is neither. */
export function publishedRevisionIn(events: TaskEvent[]): number | undefined {
  const push = events.findLast(({ type }) => type === 'pushed')?.id ?? Infinity;
  const approval = events.findLast(
    ({ id, type, data }) => id < push && type === 'approved' && data.stage === 'code',
  );
  return approval && Number(approval.data.revision);
}

const STARTS_WORK: EventType[] = ['created', 'approved', 'revised', 'edited', 'resumed'];

/** The events since a task last began to work, and what it is doing now. */
export function currentWork(events: TaskEvent[]): { recent: TaskEvent[]; doing: string } {
  const start = events.findLastIndex(({ type }) => STARTS_WORK.includes(type));
  const recent = events.slice(Math.max(0, start));
  // A set-up, or a wait for one, is over once a call has followed it.
  const lastCall = recent.findLastIndex(({ type }) => type === 'tool-call' || type === 'model-call');
  const step = recent.findLast(
    ({ type, data }, index) => type === 'step' && (!data.isPreparation || index > lastCall),
  );
  return { recent, doing: step?.text ?? 'Getting started' };
}

/** The notes that whoever reviews a revision has to see: those marked as warnings, since the gate or the base before it. */
export function warningsAt(events: TaskEvent[], revision: number): string[] {
  const made = events.find(({ type, data }) => type === 'revision' && data.revision === revision)?.id ?? 0;
  const from =
    events.findLast(
      ({ id, type, data }) => id < made && (type === 'review-requested' || data.field === 'base'),
    )?.id ?? 0;
  const to =
    events.find(({ id, type }) => id > made && ['approved', 'revised', 'edited'].includes(type))?.id ??
    Infinity;
  const passedOn = events.findLast(passesOnRemarks)?.id ?? 0;
  const warnings = events.filter(
    ({ id, data }) => data.isWarning && id > (data.isRemark ? Math.max(from, passedOn) : from) && id < to,
  );
  return [...new Set(warnings.map(({ text }) => text))];
}

/** The id prefix of commands from comments, so that a refusal is posted as a reply. */
export const FROM_COMMENT = 'comment:';
export const FROM_PULL_REQUEST = `${FROM_COMMENT}pull:`;

/** A decision in a comment takes the ordinary comments before it to the model. */
export function passesOnRemarks({ type, commandId }: TaskEvent): boolean {
  return ['approved', 'revised', 'resumed', 'edited'].includes(type) && !!commandId?.startsWith(FROM_COMMENT);
}

/** The events that trackers, pull requests and webhooks are notified of. */
export const NOTIFIED_EVENTS: EventType[] = [
  'created',
  'review-requested',
  'explained',
  'issue-changed',
  'refused',
  'reminder',
  'blocked',
  'pushed',
  'pull-request-opened',
  'done',
];
