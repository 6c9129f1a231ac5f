import type { Command } from '../../contracts/commands.ts';
import type { Blobs } from './blobs.ts';
import type { Database } from './tables.ts';

export type RecordedCommand = Command & { id: string; actor: string };

/** Commands that came through the API. The record vouches for their actor, and holds their large fields. */
export class Commands {
  constructor(
    private readonly database: Database,
    private readonly blobs: Blobs,
  ) {}

  /** False if a different command already has this id. */
  async record(taskId: string, command: RecordedCommand): Promise<boolean> {
    const body = await this.blobs.putJson(command);
    await this.database
      .insertInto('commands')
      .values({ task_id: taskId, id: command.id, name: command.name, actor: command.actor, body_blob: body })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
    return (await this.bodyOf(taskId, command.id)) === body;
  }

  async find(taskId: string, id: string): Promise<RecordedCommand | undefined> {
    const body = await this.bodyOf(taskId, id);
    return body === undefined ? undefined : this.blobs.getJson(body);
  }

  private async bodyOf(taskId: string, id: string): Promise<string | undefined> {
    const row = await this.database
      .selectFrom('commands')
      .select('body_blob')
      .where('task_id', '=', taskId)
      .where('id', '=', id)
      .executeTakeFirst();
    return row?.body_blob;
  }
}
