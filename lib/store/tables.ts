import type { Generated, Kysely } from 'kysely';

interface TallyColumns {
  day: string;
  repo: string;
  model: string;
  strategy: string;
  counts: string;
}

/** A place is `offered` until the task's workflow has learnt of it. */
export type Place = 'queued' | 'offered' | 'held';

/** Times are ISO text and JSON is text, so that SQLite and PostgreSQL read back alike. */
export interface Tables {
  /** The gates of a task that an account may not approve, for the inbox. */
  own_gates: { task_id: string; stage: string; account: string };
  tasks: {
    id: string;
    /** The repository and issue, while the task is open. Unique, so one task is open for each. */
    open_key: string | null;
    repo: string;
    repo_identity: string;
    /** The connection and the id of its issue, with a space between. */
    ticket: string | null;
    evaluation_id: string | null;
    group_id: string | null;
    part: number | null;
    requester: string;
    setup: string;
    issue_blob: string;
    progress: string;
    version: number;
    stage: string;
    status: string;
    outcome: string | null;
    /** Each name between line breaks. Empty if nobody is named. */
    reviewers: string;
    /** When it began to wait, or else when it was created. */
    waiting_since: string;
    /** Its index in `PRIORITIES`. */
    priority: number;
    /** Null for a task that `limits.tasksInProgress` does not count. */
    place: Place | null;
    search_text: string;
    first_run_id: string | null;
    last_event: number;
    last_revision: number;
    /** Whether `task_tallies` has all of its timeline. */
    is_tallied: Generated<number>;
    work_ms: number;
    created_at: string;
    updated_at: string;
  };
  task_groups: {
    id: string;
    task_id: string;
    /** Its repositories and issue, while it is open. A split has none. */
    open_key: string | null;
    repos: string;
    revision: number | null;
    decisions: string;
    outcome: string | null;
    created_at: string;
  };
  events: {
    task_id: string;
    id: number;
    key: string;
    at: string;
    type: string;
    actor: string;
    verified: number;
    command_id: string | null;
    text: string;
    data: string;
  };
  revisions: {
    task_id: string;
    number: number;
    key: string;
    kind: string;
    author: string;
    summary: string;
    content_blob: string;
    created_at: string;
  };
  commands: { task_id: string; id: string; name: string; actor: string; body_blob: string };
  model_calls: {
    task_id: string;
    id: string;
    key: string;
    step: string;
    model: string;
    input_tokens: number;
    output_tokens: number;
    cost: number | null;
    prompt_blob: string;
    reply_blob: string | null;
    created_at: string;
  };
  evaluations: {
    id: string;
    requester: string;
    subjects_blob: string;
    trials: number;
    limits: string;
    status: string;
    reason: string | null;
    created_at: string;
  };
  trials: {
    evaluation_id: string;
    number: number;
    task_id: string;
    outcome: string;
    reason: string;
    patch_blob: string | null;
  };
  surveys: { task_id: string; respondent: string; content: string; is_answered: number; created_at: string };
  task_tallies: TallyColumns & { task_id: string };
  /** The sums of `task_tallies` for each day, and for each month under its first day. */
  tallies: TallyColumns & { span: 'day' | 'month' };
  recipes: {
    id: string;
    repo: string;
    repo_identity: string;
    status: string;
    keys: string;
    inputs: string;
    /** Its origin, the model's explanation and HULA's verification. */
    report: string;
    created_at: string;
    decided_by: string | null;
    decided_at: string | null;
  };
  lessons: {
    id: Generated<number>;
    repo: string;
    repo_identity: string;
    status: string;
    version: number;
    text: string;
    paths: string;
    task_id: string | null;
    source: string;
    history: string;
  };
  claims: { scope: string; key: string; value: string };
  users: { name: string; role: string; aliases: string };
  tokens: { id: string; user_name: string; hash: string; label: string; created_at: string };
  token_expiries: { token_id: string; expires_at: string };
  model_slots: { number: number; holder: string; expires_at: number };
  model_waiters: { key: string; task_id: string; since: number; expires_at: number };
  /** `is_transcript` is set while nothing but transcripts and uploads needs it. */
  blobs: { hash: string; content: Buffer; is_transcript: number };
  transcripts: { task_id: string; hash: string };
  uploads: { hash: string; created_at: string };
}

export type Database = Kysely<Tables>;
