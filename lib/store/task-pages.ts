import { type RawBuilder, type Selectable, sql } from 'kysely';
import { z } from 'zod';
import { accountOf } from '../../contracts/events.ts';
import { QUESTION, type TaskFilter } from '../../contracts/task.ts';
import { asRepoIdentity } from '../config/repositories.ts';
import { InputError } from '../system/errors.ts';
import type { Database, Tables } from './tables.ts';

const ORDERS = {
  newest: { column: 'created_at', direction: 'desc', later: '<' },
  'longest-wait': { column: 'waiting_since', direction: 'asc', later: '>' },
} as const;

/** Within a JSON string the quotes would be escaped, so no title or reason can match this. */
export const HAS_QUESTION = sql<boolean>`(status = 'blocked' and progress like ${sql.lit(`%"code":"${QUESTION}"%`)})`;

const cursorSchema = z.tuple([z.iso.datetime(), z.string().regex(/^[\w.-]+$/)]);

function readCursor(cursor: string): [string, string] {
  const parsed = cursorSchema.safeParse(Buffer.from(cursor, 'base64url').toString().split(' '));
  if (!parsed.success) throw new InputError('cursor: is not one that an earlier page gave');
  return parsed.data;
}

function holds(column: keyof Tables['tasks'], text: string): RawBuilder<boolean> {
  const pattern = `%${text.toLowerCase().replace(/[!%_]/g, '!$&')}%`;
  return sql`lower(${sql.ref(column)}) like ${pattern} escape '!'`;
}

/** One page of the tasks that a filter lets through. `user` is whose turn `mine` means. */
export async function readPage(
  database: Database,
  filter: TaskFilter,
  user: string,
): Promise<{ rows: Selectable<Tables['tasks']>[]; nextCursor: string | null }> {
  const { column, direction, later } = ORDERS[filter.order ?? 'newest'];
  let query = database.selectFrom('tasks').selectAll().orderBy(column, direction).orderBy('id', direction);

  for (const name of ['status', 'stage', 'outcome', 'requester'] as const) {
    const wanted = filter[name];
    if (wanted) query = query.where(name, '=', wanted);
  }
  query = query.where('evaluation_id', filter.evaluation ? '=' : 'is', filter.evaluation ?? null);
  if (filter.repo) query = query.where('repo_identity', '=', asRepoIdentity(filter.repo));
  if (filter.search) query = query.where(holds('search_text', filter.search));
  if (filter.question)
    query = query.where(filter.question === 'true' ? HAS_QUESTION : sql<boolean>`not ${HAS_QUESTION}`);
  if (filter.turn) {
    const isOwnGate = sql`exists (select 1 from own_gates where task_id = tasks.id and own_gates.stage = tasks.stage and account = ${accountOf(user)})`;
    // An answer approves nothing, so the requester may give it at any stage.
    const mayDecide = sql`(${HAS_QUESTION} or (stage <> 'pull-request' and not ${isOwnGate}))`;
    const isMine = sql<boolean>`(${mayDecide} and (reviewers = '' or ${holds('reviewers', `\n${user}\n`)}))`;
    query = query
      .where('status', 'in', ['review', 'blocked'])
      .where(sql<boolean>`(status = 'review' or ${HAS_QUESTION})`)
      .where(filter.turn === 'mine' ? isMine : sql<boolean>`not ${isMine}`);
  }
  if (filter.cursor) {
    const [time, id] = readCursor(filter.cursor);
    query = query.where(sql<boolean>`(${sql.ref(column)}, id) ${sql.raw(later)} (${time}, ${id})`);
  }

  const rows = await query.limit(filter.limit + 1).execute();
  const last = rows.length > filter.limit ? rows[filter.limit - 1] : undefined;
  return {
    rows: rows.slice(0, filter.limit),
    nextCursor: last ? Buffer.from(`${last[column]} ${last.id}`).toString('base64url') : null,
  };
}
