import type { Kysely } from 'kysely';

/** Times are ISO text and JSON is text, so that SQLite and PostgreSQL read back alike. */
export interface Tables {
  tasks: {
    id: string;
    /** The repository and issue, while the task is open. Unique, so one task is open for each. */
    open_key: string | null;
    repo: string;
    /** The connection and the id of its issue, with a space between. */
    ticket: string | null;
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
    search_text: string;
    first_run_id: string | null;
    last_event: number;
    last_revision: number;
    work_ms: number;
    created_at: string;
    updated_at: string;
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
  claims: { scope: string; key: string; value: string };
  blobs: { hash: string; content: Buffer };
}

export type Database = Kysely<Tables>;
