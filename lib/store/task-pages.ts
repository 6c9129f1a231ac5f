import { type RawBuilder, type Selectable, sql } from 'kysely';
import { z } from 'zod';
import { PRIORITIES } from '../../contracts/priority.ts';
import { QUESTION, type TaskFilter } from '../../contracts/task.ts';
import { asRepoIdentity } from '../config/repositories.ts';
import { InputError } from '../system/errors.ts';
import type { Database, Tables } from './tables.ts';

const ORDERS = {
  newest: { columns: ['created_at', 'id'], direction: 'desc', later: '<' },
  'longest-wait': { columns: ['waiting_since', 'id'], direction: 'asc', later: '>' },
  priority: { columns: ['priority', 'waiting_since', 'id'], direction: 'asc', later: '>' },
} as const;

const CURSOR_PARTS = {
  priority: z.string().regex(/^\d$/).transform(Number),
  created_at: z.iso.datetime(),
  waiting_since: z.iso.datetime(),
  id: z.string().regex(/^[\w.-]+$/),
};

/** Within a JSON string the quotes would be escaped, so no title or reason can match these. */
export const HAS_QUESTION = sql<boolean>`(status = 'blocked' and progress like ${sql.lit(`%"code":"${QUESTION}"%`)})`;
const HAS_PENDING_FILES = sql`progress like '%"pendingFiles":%'`;

/** Whose turn `mine` means. */
export interface Reader {
  /** Their name and their aliases, in lower case. */
  accounts: string[];
  mayDecide: boolean;
}

function readCursor(cursor: string, columns: readonly (keyof typeof CURSOR_PARTS)[]): unknown[] {
  const parts = Buffer.from(cursor, 'base64url').toString().split(' ');
  const values = columns.map((column, index) => CURSOR_PARTS[column].safeParse(parts[index]).data);
  if (parts.length !== columns.length || values.includes(undefined))
    throw new InputError('cursor: is not one that an earlier page gave');
  return values;
}

function holds(column: keyof Tables['tasks'], text: string): RawBuilder<boolean> {
  const pattern = `%${text.toLowerCase().replace(/[!%_]/g, '!$&')}%`;
  return sql`lower(${sql.ref(column)}) like ${pattern} escape '!'`;
}

function isTurnOf(reader: Reader | undefined): RawBuilder<boolean> {
  if (!reader?.mayDecide) return sql`(1 = 0)`;
  const isAwaited = sql`(own_gates.stage = tasks.stage or (own_gates.stage = 'files' and ${HAS_PENDING_FILES}))`;
  const isOwnGate = sql`exists (select 1 from own_gates where task_id = tasks.id and ${isAwaited} and account in (${sql.join(reader.accounts)}))`;
  // An answer approves nothing, so the requester may give it at any stage.
  const mayDecide = sql`(${HAS_QUESTION} or (stage <> 'pull-request' and not ${isOwnGate}))`;
  const isNamed = sql.join(
    reader.accounts.map((account) => holds('reviewers', `\n${account}\n`)),
    sql` or `,
  );
  return sql`(${mayDecide} and (reviewers = '' or ${isNamed}))`;
}

/** One page of the tasks that a filter lets through. */
export async function readPage(
  database: Database,
  filter: TaskFilter,
  reader: Reader | undefined,
): Promise<{ rows: Selectable<Tables['tasks']>[]; nextCursor: string | null }> {
  const { columns, direction, later } = ORDERS[filter.order ?? 'newest'];
  let query = database.selectFrom('tasks').selectAll();
  for (const name of ['status', 'stage', 'outcome', 'requester'] as const) {
    const wanted = filter[name];
    if (wanted) query = query.where(name, '=', wanted);
  }
  query = query.where('evaluation_id', filter.evaluation ? '=' : 'is', filter.evaluation ?? null);
  if (filter.repo) query = query.where('repo_identity', '=', asRepoIdentity(filter.repo));
  if (filter.priority) query = query.where('priority', '=', PRIORITIES.indexOf(filter.priority));
  for (const word of filter.search?.split(/\s+/) ?? []) query = query.where(holds('search_text', word));
  if (filter.queued === 'true') query = query.where('place', '=', 'queued');
  if (filter.queued === 'false') query = query.where(sql<boolean>`coalesce(place, '') <> 'queued'`);
  if (filter.question)
    query = query.where(filter.question === 'true' ? HAS_QUESTION : sql<boolean>`not ${HAS_QUESTION}`);
  if (filter.cursor) {
    const [names, values] = [columns.map(sql.ref), readCursor(filter.cursor, columns)];
    query = query.where(sql<boolean>`(${sql.join(names)}) ${sql.raw(later)} (${sql.join(values)})`);
  }
  if (filter.turn) {
    const isMine = isTurnOf(reader);
    const ofTurn = query.where(filter.turn === 'mine' ? isMine : sql<boolean>`not ${isMine}`);
    // An index holds each status in order. With an `or` of the two, SQLite reads every task.
    query = ofTurn.where('status', '=', 'review').unionAll(ofTurn.where(HAS_QUESTION));
  }
  for (const column of columns) query = query.orderBy(column, direction);

  const rows = await query.limit(filter.limit + 1).execute();
  const last = rows.length > filter.limit ? rows[filter.limit - 1] : undefined;
  const cursor = last && columns.map((column) => last[column]).join(' ');
  return {
    rows: rows.slice(0, filter.limit),
    nextCursor: cursor ? Buffer.from(cursor).toString('base64url') : null,
  };
}
