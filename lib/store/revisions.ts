import type { Selectable } from 'kysely';
import type {
  LiveRevisions,
  Revision,
  RevisionContent,
  RevisionHead,
  RevisionKind,
} from '../../contracts/content.ts';
import type { Blobs } from './blobs.ts';
import type { Database, Tables } from './tables.ts';
import { withTaskLocked } from './timeline.ts';

export interface NewRevision {
  /** Saving twice under one key gives the same number. */
  key: string;
  kind: RevisionKind;
  author: string;
  summary: string;
  contentBlob: string;
}

function toHead(row: Selectable<Tables['revisions']>, live: LiveRevisions): RevisionHead {
  const { number, author, summary } = row;
  const kind = row.kind as RevisionKind;
  return { number, kind, author, summary, createdAt: row.created_at, superseded: live[kind] !== number };
}

export class Revisions {
  constructor(
    private readonly database: Database,
    private readonly blobs: Blobs,
  ) {}

  /** Numbers come from here and are never reused, so an old approval cannot fit new content. */
  add(taskId: string, { contentBlob, ...revision }: NewRevision): Promise<number> {
    return withTaskLocked(this.database, taskId, async (transaction, task) => {
      const saved = await this.of(taskId, transaction).where('key', '=', revision.key).executeTakeFirst();
      if (saved) return saved.number;

      const number = task.last_revision + 1;
      await transaction
        .insertInto('revisions')
        .values({
          ...revision,
          task_id: taskId,
          number,
          content_blob: contentBlob,
          created_at: task.updated_at,
        })
        .execute();
      await transaction
        .updateTable('tasks')
        .set({ last_revision: number })
        .where('id', '=', taskId)
        .execute();
      return number;
    });
  }

  async find(taskId: string, number: number, live: LiveRevisions): Promise<Revision | undefined> {
    const row = await this.of(taskId).where('number', '=', number).executeTakeFirst();
    return (
      row && ({ ...toHead(row, live), [row.kind]: await this.blobs.getJson(row.content_blob) } as Revision)
    );
  }

  async list(taskId: string, live: LiveRevisions): Promise<RevisionHead[]> {
    return (await this.of(taskId).orderBy('number').execute()).map((row) => toHead(row, live));
  }

  async live<Kind extends RevisionKind>(
    taskId: string,
    kind: Kind,
    live: LiveRevisions,
  ): Promise<RevisionContent[Kind] | undefined> {
    const number = live[kind];
    if (number === undefined) return undefined;
    const row = await this.of(taskId).where('number', '=', number).executeTakeFirstOrThrow();
    return this.blobs.getJson(row.content_blob);
  }

  async require<Kind extends RevisionKind>(
    taskId: string,
    kind: Kind,
    live: LiveRevisions,
  ): Promise<RevisionContent[Kind]> {
    const content = await this.live(taskId, kind, live);
    if (!content) throw new Error(`The task has no ${kind} revision in force.`);
    return content;
  }

  /** Every one of its kind by number, oldest first. */
  async all<Kind extends RevisionKind>(
    taskId: string,
    kind: Kind,
  ): Promise<Map<number, RevisionContent[Kind]>> {
    const contents = new Map<number, RevisionContent[Kind]>();
    for (const row of await this.of(taskId).where('kind', '=', kind).orderBy('number').execute()) {
      contents.set(row.number, await this.blobs.getJson(row.content_blob));
    }
    return contents;
  }

  /** The newest of its kind, whether superseded or not. */
  async latest<Kind extends RevisionKind>(
    taskId: string,
    kind: Kind,
    upTo = 2 ** 31 - 1,
  ): Promise<{ number: number; content: RevisionContent[Kind] } | undefined> {
    const row = await this.of(taskId)
      .where('kind', '=', kind)
      .where('number', '<=', upTo)
      .orderBy('number', 'desc')
      .limit(1)
      .executeTakeFirst();
    return row && { number: row.number, content: await this.blobs.getJson(row.content_blob) };
  }

  private of(taskId: string, database = this.database) {
    return database.selectFrom('revisions').selectAll().where('task_id', '=', taskId);
  }
}
